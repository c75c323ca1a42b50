package io.penstock.broker.group;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.penstock.broker.metadata.ClusterImage;
import io.penstock.broker.metadata.MetadataService;
import java.lang.reflect.Proxy;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.kafka.common.errors.CoordinatorNotAvailableException;
import org.junit.jupiter.api.Test;

/** An Error must not leave a broker that leads the offsets topic with nobody to coordinate. */
class CoordinatorErrorsTest {
  @Test
  void anErrorInAnEventFailsItsReplyAndLoadsTheGroupsAgain() {
    Scenario scenario = new Scenario();

    CompletableFuture<Boolean> failed =
        scenario.run(
            (_, _) -> {
              throw new StackOverflowError("as the test asked");
            });
    scenario.pass(ShardRunner.LOAD_PATIENCE_MS);

    assertThatThrownBy(failed::join).hasCauseInstanceOf(CoordinatorNotAvailableException.class);
    assertThat(scenario.run((_, _) -> {})).isCompletedWithValue(true);
  }

  @Test
  void theThreadOutlivesAnError() {
    AtomicInteger calls = new AtomicInteger();
    var metadata =
        (MetadataService)
            Proxy.newProxyInstance(
                getClass().getClassLoader(),
                new Class<?>[] {MetadataService.class},
                (_, _, _) -> {
                  if (calls.incrementAndGet() == 1) {
                    throw new StackOverflowError("as the test asked");
                  }
                  return ClusterImage.EMPTY;
                });
    CoordinatorThread.Logs none =
        (_, _) -> {
          throw new UnsupportedOperationException();
        };
    var limits = new GroupLimits(1000, 100_000, 0, 100, 100, 16, 1_000_000, 1000);
    try (var thread = new CoordinatorThread(metadata, none, limits, 1000)) {
      thread.start();

      await().until(() -> calls.get() > 1);
      assertThat(thread.askEachShard(false, GroupShard::groupCount).join()).isEmpty();
    }
  }
}
