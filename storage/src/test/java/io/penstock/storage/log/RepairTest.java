package io.penstock.storage.log;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import io.penstock.protocol.record.Batch;
import io.penstock.protocol.record.Compression;
import io.penstock.storage.Excerpt;
import io.penstock.storage.LogDamagedException;
import io.penstock.storage.checkpoint.Checkpoint;
import io.penstock.storage.recovery.ClosedLog;
import io.penstock.storage.segment.Segment;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** A damaged log and a second replica of it. */
class RepairTest extends LogFixture {
  @TempDir Path otherFolder;
  private SegmentedLog other;

  @AfterEach
  void closeOther() {
    if (other != null) {
      other.abandon();
    }
  }

  /** Base offset, length, epoch, magic, CRC, last offset, record count and a record. */
  @ParameterizedTest
  @ValueSource(ints = {0, 7, 8, 10, 11, 12, 15, 16, 17, 26, 60, 100})
  void aFlipInAnyFieldIsRepairedInANewFile(int field) throws IOException {
    fill(9);
    replicate();
    List<String> records = contents(log);
    for (long offset : new long[] {0, 4, 8}) {
      Path file = fileOf(offset);
      flipBit(file, log.locate(offset).position() + field);
      long generation = log.generation();
      try (RandomAccessFile held = new RandomAccessFile(file.toFile(), "r")) {
        byte[] handedOut = Files.readAllBytes(file);

        assertThat(repair(offset)).isTrue();

        byte[] now = new byte[handedOut.length];
        held.readFully(now);
        assertThat(now).isEqualTo(handedOut);
      }
      assertThat(file).doesNotExist();
      assertThat(log.generation()).isGreaterThan(generation);
    }
    assertWhole(records);
  }

  @ParameterizedTest
  @ValueSource(ints = {0, 23})
  void aBatchThatClaimsToLieBeyondTheLogFailsAFetchInsteadOfStallingIt(int field)
      throws IOException {
    fill(3);
    flipBit(fileOf(1), log.locate(1).position() + field);

    assertThatThrownBy(() -> log.read(1, 3, 1000, true)).isInstanceOf(LogDamagedException.class);
    assertThat(log.damage()).map(LogDamagedException::offset).containsExactly(1L);
  }

  /** Where offsets may skip, only the segment's end shows that its last batch has moved. */
  @ParameterizedTest
  @CsvSource({"7, true", "6, true", "6, false"})
  void theLastBatchOfACompactedSegmentIsPutBackAtItsOffset(int field, boolean open)
      throws IOException {
    configure(SMALL.withCompaction(0, 0));
    append("a=1");
    append("a=2");
    log.roll(nowMs);
    append("b=1");
    maintain();
    replicate();
    Files.createFile(folder.resolve(Checkpoint.GAPS_FILE));
    flipBit(fileOf(1), field);

    if (open) {
      log.check(0);
      assertThat(log.repair(log.damage().getFirst().offset(), List.of(other::excerpt), nowMs))
          .isTrue();
    } else {
      var damage = catchThrowableOfType(LogDamagedException.class, this::crashAndReopen);
      assertThat(closed().repair(damage, List.of(other::excerpt), nowMs)).isTrue();
    }

    assertWhole(List.of("1:a=2", "2:b=1"));
  }

  @Test
  void twoReplicasThatAreDamagedInNeighbouringBatchesRepairEachOther() throws IOException {
    fill(3);
    replicate();
    fill(3);
    List<String> records = contents(log);
    int second = log.locate(1).position();
    flipBit(fileOf(0), second + 100);
    Segment theirs = other.retainSegment(0);
    theirs.release();
    flipBit(theirs.path(), 10);
    other.check(0);
    other.roll(nowMs);

    assertThat(repair(1)).isTrue();
    assertThat(other.repair(0, List.of(log::excerpt), nowMs)).isTrue();

    assertThat(contents(other)).isEqualTo(records.subList(0, 3));
    assertWhole(records);
  }

  @Test
  void aDonorOnAnotherCourseOrWithTheSameDamageIsRefused() throws IOException {
    fill(1);
    replicate();
    other.appendAsLeader(batch(Compression.NONE, nowMs, "k=" + "w".repeat(200)), 0, 1, nowMs);
    epoch = 2;
    fill(2);
    Path file = fileOf(1);
    flipBit(file, log.locate(1).position() + 100);

    assertThat(repair(1)).isFalse();
    assertThat(log.repair(1, List.of(log::excerpt), nowMs)).isFalse();

    assertThat(fileOf(1)).isEqualTo(file);
    assertThat(log.endOffset()).isEqualTo(3);
    assertThat(log.damage()).hasSize(1);
  }

  @Test
  void aDonorThatHasCompactedTheBatchAwayRepairsIt() throws IOException {
    configure(SMALL.withCompaction(0, 0));
    append("a=1");
    append("b=1");
    log.roll(nowMs);
    append("b=2");
    replicate();
    other.advanceHighWatermark(3);
    other.roll(nowMs);
    other.maintain(nowMs);
    log.advanceHighWatermark(3);
    flipBit(fileOf(1), log.locate(1).position() + 62);

    assertThat(repair(1)).isTrue();

    assertWhole(List.of("0:a=1", "2:b=2"));
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aLogThatCannotOpenGivesAndTakesBatchesAndKeepsItsTail(boolean flushed) throws IOException {
    for (epoch = 0; epoch < 9; epoch++) {
      fill(1);
    }
    replicate();
    fill(3);
    List<String> records = contents(log);
    if (flushed) {
      log.checkpoint();
    }
    flipBit(fileOf(1), log.locate(1).position() + 11);
    Files.delete(fileOf(4));
    Files.deleteIfExists(Path.of(fileOf(1).toString().replace(".log", ".index")));
    crash();

    assertThat(closed().excerpt(1).batches().limit()).isZero();
    assertThat(Batch.baseOffset(closed().excerpt(2).batches(), 0)).isEqualTo(2);
    for (long offset : new long[] {1, 3}) {
      LogDamagedException damage = catchThrowableOfType(LogDamagedException.class, this::open);
      assertThat(damage.offset()).isEqualTo(offset);
      assertThat(closed().repair(damage, List.of(), nowMs)).isFalse();
      assertThat(closed().repair(damage, List.of(other::excerpt), nowMs)).isTrue();
    }
    assertWhole(records);
  }

  @Test
  void aCutIsCoveredOnlyByALeaderThatHasEveryCommittedRecordIntact() throws IOException {
    fill(6);
    replicate();
    fill(1);
    log.advanceHighWatermark(7);
    log.checkpoint();
    assertThat(closed().isCoveredFrom(1, other::excerpt)).isFalse();

    replicate();
    assertThat(closed().isCoveredFrom(1, other::excerpt)).isTrue();

    Segment theirs = other.retainSegment(4);
    theirs.release();
    flipBit(theirs.path(), 100);
    assertThat(closed().isCoveredFrom(1, other::excerpt)).isFalse();
  }

  @Test
  void theScrubGoesOnWhereItStoppedAndRestsUntilItsInterval() throws IOException {
    configure(SMALL.withSegments(1 << 20, Long.MAX_VALUE));
    for (int i = 0; i < 30; i++) {
      append("k=" + "v".repeat(100_000));
    }
    long readBytes = 0;
    for (int restarts = 0; restarts < 5; restarts++) {
      long bytes = log.scrub(nowMs, 1000);
      assertThat(bytes).isLessThan(1_200_000);
      readBytes += bytes;
      log.close();
      open();
    }
    assertThat(readBytes).isBetween(log.sizeBytes(), log.sizeBytes() + 10);

    flipBit(fileOf(3), log.locate(3).position() + 100);
    assertThat(log.scrub(nowMs + 999, 1000)).isZero();
    while (log.scrub(nowMs + 1000, 1000) > 0) {}
    assertThat(log.damage()).map(LogDamagedException::offset).containsExactly(3L);

    crashAndReopen();
    assertThat(log.scrub(nowMs + 1001, 1000)).isPositive();
    assertThat(log.damage()).map(LogDamagedException::offset).containsExactly(3L);
  }

  private void replicate() {
    if (other == null) {
      other = LogRecovery.open(otherFolder, disk, config, false, false);
    }
    while (other.endOffset() < log.endOffset()) {
      ByteBuffer batches = log.excerpt(other.endOffset()).batches();
      other.appendAsFollower(batches, 0, batches.limit(), nowMs);
    }
  }

  private boolean repair(long offset) {
    log.check(offset);
    assertThat(log.damage()).map(LogDamagedException::offset).containsExactly(offset);
    log.roll(nowMs);
    return log.repair(offset, List.of(_ -> Excerpt.NONE, other::excerpt), nowMs);
  }

  private ClosedLog closed() {
    return new ClosedLog(folder, disk, config);
  }

  private void assertWhole(List<String> records) {
    crashAndReopen();
    verify();
    assertThat(contents(log)).isEqualTo(records);
  }
}
