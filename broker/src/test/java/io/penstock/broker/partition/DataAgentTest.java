package io.penstock.broker.partition;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class DataAgentTest {
  @Test
  void runsMoreTasksThanItsQueueHoldsInOrderAndAllBeforeItStops() {
    List<Integer> ran = new ArrayList<>();
    DataAgent agent = DataAgent.start(0, Duration.ZERO);

    IntStream.range(0, 50_000).forEach(number -> agent.execute(() -> ran.add(number)));
    agent.close();

    assertThat(ran).hasSize(50_000).isSorted();
    assertThatThrownBy(() -> agent.execute(() -> {}))
        .isInstanceOf(RejectedExecutionException.class);
  }

  @Test
  void outlivesATaskThatThrows() {
    try (DataAgent agent = DataAgent.start(0, Duration.ZERO)) {
      agent.execute(
          () -> {
            throw new IllegalStateException("as the test asked");
          });
      agent.execute(
          () -> {
            throw new UnsatisfiedLinkError("as the test asked");
          });

      assertThat(CompletableFuture.supplyAsync(agent::inAgentThread, agent).join()).isTrue();
    }
  }

  @Test
  void parksOnlyOnceEveryDutyAgrees() {
    AtomicInteger refusalsLeft = new AtomicInteger(1000);
    try (DataAgent agent = DataAgent.start(0, Duration.ZERO)) {
      Thread thread = CompletableFuture.supplyAsync(Thread::currentThread, agent).join();
      agent.add(
          new Duty() {
            @Override
            public int doWork(long nowNs) {
              return 0;
            }

            @Override
            public boolean prepareToSleep() {
              return refusalsLeft.getAndDecrement() <= 0;
            }

            @Override
            public void awake() {}
          });

      // Had it slept for a tick after each refusal, this would take 100 seconds.
      await()
          .until(() -> refusalsLeft.get() < 0 && thread.getState() == Thread.State.TIMED_WAITING);
    }
  }
}
