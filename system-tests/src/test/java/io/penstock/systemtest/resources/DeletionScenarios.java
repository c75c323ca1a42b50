package io.penstock.systemtest.resources;

import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.client.PenstockClient;
import io.penstock.client.Transport;
import io.penstock.systemtest.harness.Child;
import io.penstock.systemtest.harness.Machine;
import io.penstock.systemtest.harness.Threads;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.locks.LockSupport;
import org.apache.kafka.clients.admin.RecordsToDelete;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.api.Test;

/**
 * A log that goes away under a reader gives it an error, and the disk its space back once the
 * reader lets go.
 */
interface DeletionScenarios {
  String DELETED = "UnknownTopicOrPartitionException: ";
  String TRUNCATED = "OffsetOutOfRangeException: ";

  Site site();

  @Test
  default void runningReaderOfALogThatGoesGetsAnError() throws Exception {
    Logs logs = Logs.create(site(), "running");
    PenstockClient client = site().client(Site.ADMIN);
    List<DoomedReader> readers =
        List.of(
            new DoomedReader(client, logs.deleted().topic()),
            new DoomedReader(client, logs.truncated().topic()));
    readers.forEach(reader -> reader.readOne(() -> {}));

    long freeBytes = site().freeBytes();
    // Each reader races the removal for a while, and then sits on its window.
    var gone = new CompletableFuture<Void>();
    var threads = new Threads();
    List<Future<String>> outcomes = new ArrayList<>();
    for (DoomedReader reader : readers) {
      Runnable dawdle =
          () -> {
            LockSupport.parkNanos(1_000_000);
            if (reader.nextOffset() == DoomedReader.RECORDS / 4) {
              gone.join();
            }
          };
      outcomes.add(threads.submit(() -> reader.readToError(dawdle)));
    }
    try (threads) {
      try {
        logs.remove();
        logs.awaitSpace(freeBytes, site().transport == Transport.SHM ? 4 : 0);
      } finally {
        gone.complete(null);
      }
    }

    assertThat(outcomes.get(0).get()).startsWith(DELETED).contains("running-deleted");
    assertThat(outcomes.get(1).get()).startsWith(TRUNCATED).contains("running-truncated");
    logs.awaitSpace(freeBytes, 0);
  }

  @Test
  default void stoppedReaderHoldsOnlyWhatItMappedAndGetsAnErrorWhenItWakes() throws Exception {
    Logs logs = Logs.create(site(), "stopped");
    Child readers =
        site()
            .child(DoomedReader.class)
            .arguments(logs.deleted().topic(), logs.truncated().topic())
            .pipedInput()
            .start()
            .awaitStdout("paused");
    readers.freeze();

    long freeBytes = site().freeBytes();
    logs.remove();

    if (site().transport == Transport.SHM) {
      // Each log's first segment, and its second if that was asked for ahead.
      logs.awaitSpace(freeBytes, 4);
      Machine.await("the four readers to be listed after their sessions have ended")
          .untilAsserted(
              () ->
                  assertThat(site().connections("--deleted").lines().skip(1))
                      .hasSize(4)
                      .allMatch(
                          row ->
                              row.matches(
                                  ".*shm +User:admin +doomed +\\S+ +\\d{6,7} +(no|false)")));
      assertThat(site().metrics())
          .containsPattern("penstock_deleted_held_bytes\\{client_id=\"doomed\"} [1-9]");
    } else {
      logs.awaitSpace(freeBytes, 0);
    }

    readers.thaw();
    readers.input().write('\n');
    readers.input().flush();
    assertThat(
            readers
                .awaitSuccess()
                .stdout()
                .lines()
                .skip(1)
                .map(line -> line.substring(0, line.indexOf(' ') + 1)))
        .as(readers::stdout)
        .containsExactly(DELETED, DELETED, TRUNCATED, TRUNCATED);
    logs.awaitSpace(freeBytes, 0);
    Machine.await("nobody to be listed").until(() -> !site().metrics().contains("doomed"));
  }

  /** Two logs of four segments each. */
  record Logs(Site site, TopicPartition deleted, TopicPartition truncated) {
    static Logs create(Site site, String name) throws Exception {
      return new Logs(
          site,
          site.topic(name + "-deleted", DoomedReader.RECORDS, DoomedReader.RECORD_BYTES),
          site.topic(name + "-truncated", DoomedReader.RECORDS, DoomedReader.RECORD_BYTES));
    }

    void remove() throws Exception {
      var allButOne = RecordsToDelete.beforeOffset(DoomedReader.RECORDS - 1);
      site.admin.deleteRecords(Map.of(truncated, allButOne)).all().get();
      site.admin.deleteTopics(List.of(deleted.topic())).all().get();
    }

    void awaitSpace(long freeBytes, int heldSegments) {
      // All but the last segment of the truncated log. One more that stayed would be noticed.
      long goneBytes =
          2L * DoomedReader.RECORDS * DoomedReader.RECORD_BYTES - (1L + heldSegments) * Site.MIB;
      Machine.await("the space to be freed")
          .untilAsserted(
              () ->
                  assertThat(site.freeBytes() - freeBytes).isGreaterThan(goneBytes - Site.MIB / 4));
    }
  }
}
