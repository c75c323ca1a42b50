package io.penstock.storage.log;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.penstock.storage.WriteRefusedException;
import io.penstock.storage.segment.Segment;
import java.io.IOException;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class RunwayTest extends LogFixture {
  /** No multiple of a stretch, so the last one has to stop short. */
  private static final int SEGMENT_BYTES = 400_000;

  @BeforeEach
  void widen() {
    configure(SMALL.withSegments(SEGMENT_BYTES, Long.MAX_VALUE));
    log.roll(nowMs);
  }

  @Test
  void onlyALongRunOfSmallBatchesHasZerosWrittenAhead() {
    fillTo(Runway.MIN_RUN_BYTES);
    assertThat(disk.writtenBytes).isEqualTo(log.endBytePosition());

    fill(2);
    assertThat(disk.furthestWrittenEnd).isEqualTo(3 * Runway.STRETCH_BYTES);

    fillTo(4 * Runway.STRETCH_BYTES + 1);
    assertThat(disk.furthestWrittenEnd).isEqualTo(5 * Runway.STRETCH_BYTES);
  }

  @Test
  void smallBatchesAmongLargeOnesAreWrittenOnce() {
    while (log.endBytePosition() < 5 * Runway.STRETCH_BYTES) {
      append("large=" + "v".repeat(Runway.MAX_APPEND_BYTES));
      fill(10);
    }
    assertThat(disk.writtenBytes).isEqualTo(log.endBytePosition());
  }

  @Test
  void noRecordIsOverwrittenAndNoFileGrows() throws IOException {
    var random = new Random(1);
    List<String> expected = new ArrayList<>();
    for (int turn = 1; turn <= 9000; turn++) {
      String record = turn + "=" + "v".repeat(turn % 1500 == 0 ? 9000 : random.nextInt(700));
      expected.add(append(record) + ":" + record);
      if (turn % 3700 == 0) {
        expected.subList(expected.size() - 50, expected.size()).clear();
        log.truncateTo(expected.size());
      } else if (turn % 2900 == 0) {
        crashAndReopen();
      }
    }
    crashAndReopen();

    verify();
    assertThat(contents(log)).isEqualTo(expected);
    assertThat(Files.size(fileOf(0))).isEqualTo(Segment.capacityFor(SEGMENT_BYTES));
  }

  @Test
  void diskThatFillsUnderTheZerosRefusesTheAppendAndLosesNothing() {
    fillTo(Runway.MIN_RUN_BYTES);
    List<String> before = contents(log);
    disk.freeBytes = 1000;
    assertThatThrownBy(() -> fill(1)).isInstanceOf(WriteRefusedException.class);
    assertThat(contents(log)).isEqualTo(before);

    disk.freeBytes = Long.MAX_VALUE;
    fill(1);
    crashAndReopen();
    assertThat(contents(log)).hasSize(before.size() + 1).containsAll(before);
  }

  private void fillTo(int position) {
    while (log.endBytePosition() < position) {
      fill(1);
    }
  }
}
