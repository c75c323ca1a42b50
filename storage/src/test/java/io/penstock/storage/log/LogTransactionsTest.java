package io.penstock.storage.log;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.penstock.protocol.record.Marker;
import io.penstock.storage.AbortListing;
import io.penstock.storage.AbortedRange;
import io.penstock.storage.LogConfig;
import io.penstock.storage.Origin;
import io.penstock.storage.ProducerState;
import io.penstock.storage.disk.Disk;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.apache.kafka.common.errors.InvalidProducerEpochException;
import org.apache.kafka.common.errors.InvalidTxnStateException;
import org.apache.kafka.common.errors.OutOfOrderSequenceException;
import org.apache.kafka.common.errors.TransactionCoordinatorFencedException;
import org.junit.jupiter.api.Test;

class LogTransactionsTest extends TransactionFixture {
  @Test
  void anOpenTransactionHoldsTheStableOffsetUntilItsMarkerIsReplicated() {
    append("a=1");
    write(1, 0, "b=1");
    write(2, 0, "c=1");
    commit(2, 0);
    assertThat(replicate()).isEqualTo(1);

    commit(1, 0);
    log.checkpoint();
    crashAndReopen();
    assertThat(log.lastStableOffset()).isEqualTo(1);
    assertThat(replicate()).isEqualTo(5);
  }

  @Test
  void anAbortedRangeEndsAtItsMarker() {
    write(1, 0, "a=aborted");
    abort(1, 0);
    write(1, 0, "a=committed");
    commit(1, 0);
    replicate();

    assertThat(log.aborts(0, 4).ranges()).containsExactly(new AbortedRange(1, 0, 1));
    assertThat(log.aborts(2, 4).ranges()).isEmpty();
    assertThat(committed()).containsExactly("2:a=committed");
  }

  @Test
  void aLateMarkerEndsNothingOfTheNextTransaction() {
    write(1, 0, "a=1");
    var abort = new Marker(1, (short) 1, 0, false);
    end(abort, Origin.BUMPING_COORDINATOR);
    end(abort, Origin.BUMPING_COORDINATOR);
    long next = write(1, 1, "a=2");

    assertThatThrownBy(() -> end(abort, Origin.BUMPING_COORDINATOR))
        .isInstanceOf(InvalidProducerEpochException.class);
    assertThatThrownBy(() -> commit(1, 0)).isInstanceOf(InvalidProducerEpochException.class);
    assertThat(replicate()).isEqualTo(next);
  }

  @Test
  void aMarkerFencesItsProducersOldEpochAndAnOldCoordinator() {
    end(new Marker(1, (short) 3, 5, false), Origin.COORDINATOR);
    log.checkpoint();
    crashAndReopen();

    assertThatThrownBy(() -> write(1, 2, "a=1")).isInstanceOf(InvalidProducerEpochException.class);
    assertThatThrownBy(() -> end(new Marker(1, (short) 3, 4, true), Origin.COORDINATOR))
        .isInstanceOf(TransactionCoordinatorFencedException.class);
    assertThatThrownBy(() -> log.appendAsLeader(transactional(1, 3, 1, "a=1"), 0, epoch, nowMs))
        .isInstanceOf(OutOfOrderSequenceException.class);
    write(1, 3, "a=1", "b=1");
    assertThat(log.producers())
        .containsExactly(new ProducerState(1, (short) 3, 1, nowMs + 1, 5, 1));
  }

  @Test
  void nothingJoinsAnOpenTransactionThatIsNoPartOfIt() {
    write(7, 0, "a=1");
    assertThatThrownBy(() -> appendSequenced(0, 1)).isInstanceOf(InvalidTxnStateException.class);
    assertThatThrownBy(() -> write(7, 1, "a=2")).isInstanceOf(InvalidTxnStateException.class);
  }

  @Test
  void aProducerWithAnOpenTransactionOutlivesExpiryAndRetention() {
    configure(SMALL.withRetention(1000, -1));
    write(1, 0, "a=1");
    fill(6);
    nowMs += 2 * config.producerIdExpirationMs();
    maintain();
    write(1, 0, "a=2");

    assertThat(log.startOffset()).isEqualTo(7);
    assertThat(replicate()).isEqualTo(7);
    abort(1, 0);
    assertThat(replicate()).isEqualTo(9);
    assertThat(committed()).isEmpty();
  }

  @Test
  void compactionStopsAtTheStableOffset() {
    configure(SMALL.withCompaction(0, 0));
    append("a=1");
    log.roll(nowMs);
    write(1, 0, "a=open");
    append("b=1", "b=2");
    log.roll(nowMs);
    maintain();

    assertThat(contents(log)).containsExactly("0:a=1", "1:a=open", "2:b=1", "3:b=2");
  }

  @Test
  void anAbortedValueSupersedesNothing() {
    configure(SMALL.withCompaction(0, 0));
    write(1, 0, "a=committed");
    commit(1, 0);
    write(1, 0, "a=aborted");
    log.roll(nowMs);
    abort(1, 0);
    maintain();

    assertThat(contents(log).subList(0, 1)).containsExactly("0:a=committed");
    assertThat(contents(log)).doesNotContain("2:a=aborted");
  }

  @Test
  void aMarkerOutlivesItsRecordsByDeleteRetention() {
    configure(SMALL.withCompaction(500, 0));
    write(1, 0, "a=1");
    long committed = commit(1, 0);
    write(1, 0, "b=1");
    long aborted = abort(1, 0);
    write(1, 0, "c=1");
    long latest = commit(1, 0);
    compactAfter(0, "x=1");
    compactAfter(499, "x=2");
    assertThat(markers()).containsExactly(committed, aborted, latest);

    compactAfter(1, "a=2", "c=2");
    assertThat(markers()).containsExactly(committed, latest);
    compactAfter(500, "x=3");
    // The producer's last marker holds its epoch.
    assertThat(markers()).containsExactly(latest);
  }

  @Test
  void aLongListingComesInParts() {
    configure(LogConfig.DEFAULT);
    log.roll(nowMs);
    for (int i = 0; i < 5000; i++) {
      write(1, 0, "a=1");
      abort(1, 0);
    }
    replicate();

    AbortListing first = log.aborts(0, Long.MAX_VALUE);
    AbortListing rest = log.aborts(first.throughOffset(), Long.MAX_VALUE);
    assertThat(List.of(first.ranges().size(), rest.ranges().size())).containsExactly(4096, 904);
    assertThat(List.of(first.abortCount(), rest.abortCount())).containsExactly(-1L, 5000L);
  }

  @Test
  void filesKeepTheFirstVersionUntilATransactionIsWritten() throws IOException {
    appendSequenced(0, 0);
    assertThat(versions()).containsExactly(1, 1, 1);
    write(1, 0, "a=1");
    assertThat(versions()).filteredOn(version -> version == 2).hasSize(3);
  }

  /** Of the checkpoint, the indexes and the producers' snapshots, after a roll. */
  private List<Integer> versions() throws IOException {
    log.roll(nowMs);
    log.checkpoint();
    List<Integer> versions = new ArrayList<>();
    for (Path file : Disk.list(folder)) {
      if (!file.toString().endsWith(".log")) {
        versions.add(ByteBuffer.wrap(Files.readAllBytes(file)).getInt(Integer.BYTES));
      }
    }
    return versions;
  }

  private void compactAfter(long elapsedMs, String... records) {
    nowMs += elapsedMs;
    append(records);
    log.roll(nowMs);
    maintain();
  }
}
