package io.penstock.broker.onesided;

import static org.awaitility.Awaitility.await;

import io.penstock.rdma.Poller;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.Test;

class SessionAgentTest {
  @Test
  void outlivesAnError() {
    AtomicBoolean ran = new AtomicBoolean();
    SessionAgent agent = new SessionAgent(Poller.open());
    agent.start(_ -> TimeUnit.SECONDS.toNanos(1), () -> {});
    try {
      agent.execute(
          () -> {
            throw new UnsatisfiedLinkError("as the test asked");
          });
      agent.execute(() -> ran.set(true));

      await().untilTrue(ran);
    } finally {
      agent.stop();
    }
  }
}
