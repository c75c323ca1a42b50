package io.penstock.storage.log;

import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.storage.EpochEnd;
import io.penstock.storage.LogDamagedException;
import io.penstock.storage.recovery.ClosedLog;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * No CRC covers a batch's base offset or its epoch. Whoever comes to a wrong one first, the log
 * must end up as its twin, which had no damage.
 */
class HeaderDamageTest extends LogFixture {
  private static final int MOST_REPAIRS = 3;

  enum Finder {
    SCRUB,
    COMPACTION,
    RECOVERY
  }

  enum Flip {
    OFFSET_FAR_UP(2, 1),
    OFFSET_UP(7, 8),
    OFFSET_DOWN(7, 4),
    EPOCH_NEGATIVE(12, 0x80),
    EPOCH_UP(15, 0x40),
    EPOCH_DOWN(15, 0x04);

    final int position;
    final int mask;

    Flip(int position, int mask) {
      this.position = position;
      this.mask = mask;
    }
  }

  @TempDir Path twinFolder;
  private SegmentedLog twin;

  /**
   * Three batches fill a segment. Offsets 4 to 6 are in the middle, at the end and at the start.
   */
  static List<Arguments> cases() {
    List<Arguments> cases = new ArrayList<>();
    for (Finder finder : Finder.values()) {
      for (Flip flip : Flip.values()) {
        IntStream.of(4, 5, 6).forEach(offset -> cases.add(Arguments.of(finder, flip, offset)));
      }
    }
    return cases;
  }

  @BeforeEach
  void writeBoth() {
    configure(SMALL.withCompaction(0, 0));
    twin = LogRecovery.open(twinFolder, disk, config, false, false);
    for (int offset = 0; offset < 13; offset++) {
      epoch = offset < 1 ? 2 : offset < 3 ? 3 : offset < 9 ? 5 : 6;
      append("key" + offset % 6 + "=" + offset + "v".repeat(200));
    }
    while (twin.endOffset() < log.endOffset()) {
      ByteBuffer batches = log.excerpt(twin.endOffset()).batches();
      twin.appendAsFollower(batches, 0, batches.limit(), nowMs);
    }
  }

  @AfterEach
  void closeTwin() {
    twin.abandon();
  }

  @ParameterizedTest
  @MethodSource("cases")
  void itIsRepaired(Finder finder, Flip flip, int offset) throws IOException {
    try (var file = new RandomAccessFile(fileOf(offset).toFile(), "rw")) {
      int position = log.locate(offset).position() + flip.position;
      file.seek(position);
      int old = file.read();
      file.seek(position);
      file.write(old ^ flip.mask);
    }
    switch (finder) {
      case SCRUB -> {}
      case COMPACTION -> compactUnlessDamaged();
      case RECOVERY -> recover();
    }
    scrubAndRepair();
    verify();
    maintain();
    twin.advanceHighWatermark(twin.endOffset());
    twin.maintain(nowMs);
    assertThat(contents(log)).isEqualTo(contents(twin));
    assertThat(epochEnds(log)).isEqualTo(epochEnds(twin));
  }

  private void compactUnlessDamaged() {
    try {
      maintain();
    } catch (LogDamagedException noticed) {
      assertThat(log.damage()).isNotEmpty();
    }
  }

  private void recover() {
    crash();
    try {
      open();
    } catch (LogDamagedException damage) {
      assertThat(new ClosedLog(folder, disk, config).repair(damage, List.of(twin::excerpt), nowMs))
          .as("the repair of %s", damage.getMessage())
          .isTrue();
      open();
    }
  }

  private void scrubAndRepair() {
    log.scrub(nowMs, 0);
    for (int left = MOST_REPAIRS; left > 0 && !log.damage().isEmpty(); left--) {
      log.repair(log.damage().getFirst().offset(), List.of(twin::excerpt), nowMs);
    }
  }

  private static List<EpochEnd> epochEnds(Log source) {
    return IntStream.range(0, 8).mapToObj(source::endOffsetFor).toList();
  }
}
