package io.penstock.broker.partition;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import org.apache.kafka.common.Uuid;
import org.junit.jupiter.api.Test;

class LogWorkersTest {
  private static final Uuid LARGE = new Uuid(7, 1);
  private static final Uuid SMALL = new Uuid(7, 2);

  private final List<String> events = new CopyOnWriteArrayList<>();
  private final CompletableFuture<Void> disk = new CompletableFuture<>();

  @Test
  void aSmallTopicDoesNotWaitForALargeOne() {
    try (LogWorkers workers = new LogWorkers(1, () -> events.add("recorded"))) {
      workers.submit(new ReplicaKey(LARGE, 0), disk::join);
      for (int index = 1; index < 1000; index++) {
        workers.submit(new ReplicaKey(LARGE, index), () -> events.add("large"));
      }
      workers.submit(new ReplicaKey(SMALL, 0), () -> events.add("small"));
      var _ = workers.whenDone(SMALL).thenRun(() -> events.add("small is done"));
      disk.complete(null);
    }

    assertThat(events.subList(0, 2)).contains("small");
    assertThat(events).endsWith("large", "recorded").filteredOn("recorded"::equals).hasSize(4);
    assertThat(events.indexOf("small is done")).isEqualTo(events.indexOf("recorded") + 1);
  }

  @Test
  void aReplicasJobsKeepTheirOrderWhileOthersOvertake() {
    try (LogWorkers workers = new LogWorkers(2, () -> {})) {
      workers.submit(new ReplicaKey(LARGE, 0), disk::join);
      workers.submit(new ReplicaKey(LARGE, 0), () -> events.add("opened again"));
      workers.submit(new ReplicaKey(SMALL, 0), () -> events.add("other"));

      workers.whenDone(SMALL).join();
      boolean doneEarly = workers.whenDone(LARGE).isDone();
      disk.complete(null);
      workers.whenDone(LARGE).join();

      assertThat(doneEarly).isFalse();
      assertThat(events).containsExactly("other", "opened again");
    }
  }
}
