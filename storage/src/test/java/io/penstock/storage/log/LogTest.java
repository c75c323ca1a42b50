package io.penstock.storage.log;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.penstock.protocol.record.Compression;
import io.penstock.storage.EpochEnd;
import io.penstock.storage.LogFailedException;
import io.penstock.storage.LogPosition;
import io.penstock.storage.TimedOffset;
import io.penstock.storage.WriteRefusedException;
import io.penstock.storage.segment.LogSlice;
import io.penstock.storage.segment.Segment;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.stream.Stream;
import org.apache.kafka.common.errors.InvalidProducerEpochException;
import org.apache.kafka.common.errors.OffsetOutOfRangeException;
import org.apache.kafka.common.errors.OutOfOrderSequenceException;
import org.apache.kafka.common.errors.RecordBatchTooLargeException;
import org.junit.jupiter.api.Test;

class LogTest extends LogFixture {
  @Test
  void lookUpsAgreeWithALinearSearch() {
    configure(SMALL.withSegments(200_000, Long.MAX_VALUE));
    log.roll(nowMs);
    Random random = new Random(1);
    List<LogPosition> starts = new ArrayList<>();
    List<Long> times = new ArrayList<>();
    for (int i = 0; i < 600; i++) {
      long time = i * 10L + random.nextInt(300);
      ByteBuffer batch =
          batch(
              i % 3 == 0 ? Compression.LZ4 : Compression.NONE,
              time,
              "a=" + "v".repeat(random.nextInt(3000)),
              "b=2");
      starts.add(
          new LogPosition(
              log.appendAsLeader(batch, 0, 0, nowMs),
              log.endSegmentBaseOffset(),
              log.endBytePosition() - batch.limit()));
      times.addAll(List.of(time, time + 1));
    }
    log.close();
    open();
    for (int i = 0; i < 300; i++) {
      int offset = random.nextInt(1200);
      int limit = random.nextInt(offset, 1201);
      int maxBytes = random.nextInt(100_000);
      LogPosition first = starts.get(offset / 2);
      assertThat(log.locate(offset)).isEqualTo(first);
      try (LogSlice slice = log.read(offset, limit, maxBytes, false)) {
        assertThat(slice.sizeBytes())
            .isEqualTo(expectedBytes(starts, offset / 2, limit / 2, maxBytes));
      }
      long time = random.nextInt(6400);
      assertThat(log.findByTime(time, limit).map(TimedOffset::offset))
          .isEqualTo(
              times.stream()
                  .limit(limit)
                  .filter(t -> t >= time)
                  .findFirst()
                  .map(t -> (long) times.indexOf(t)));
      assertThat(log.findMaxTimestamp(limit).map(TimedOffset::offset))
          .isEqualTo(
              times.stream().limit(limit).max(Long::compare).map(t -> (long) times.indexOf(t)));
    }
    for (int batch = 1; batch < 600; batch += random.nextInt(1, 9)) {
      log.advanceHighWatermark(batch * 2L);
      assertThat(log.highWatermarkPosition()).isEqualTo(starts.get(batch));
    }
  }

  private int expectedBytes(List<LogPosition> starts, int from, int to, int maxBytes) {
    LogPosition first = starts.get(from);
    Segment segment = log.retainSegment(first.offset());
    segment.release();
    int bytes = 0;
    for (int i = from;
        i < to && starts.get(i).segmentBaseOffset() == first.segmentBaseOffset();
        i++) {
      int end =
          i * 2L + 2 == segment.nextOffset() ? segment.endPosition() : starts.get(i + 1).position();
      if (end - first.position() <= maxBytes) {
        bytes = end - first.position();
      }
    }
    return bytes;
  }

  @Test
  void theWatermarkIsPlacedAcrossRolls() {
    fill(40);
    for (int offset = 1; offset <= 40; offset++) {
      log.advanceHighWatermark(offset);
      assertThat(log.highWatermarkPosition()).isEqualTo(log.locate(offset));
    }
    log.roll(nowMs);
    assertThat(log.highWatermarkPosition()).isEqualTo(new LogPosition(40, 40, 0));
  }

  @Test
  void limitsAreKafkas() {
    fill(2);
    try (LogSlice slice = log.read(0, 2, 1, true)) {
      assertThat(slice.nextOffset()).isEqualTo(1);
    }
    assertThatThrownBy(() -> log.read(3, 9, 1, true)).isInstanceOf(OffsetOutOfRangeException.class);
    assertThatThrownBy(() -> append("k=" + "v".repeat(1000)))
        .isInstanceOf(RecordBatchTooLargeException.class);
    configure(SMALL.withSegments(1000, 50));
    nowMs += 51;
    fill(1);
    assertThat(log.endSegmentBaseOffset()).isEqualTo(2);
  }

  @Test
  void aProducerIsRecognisedAfterACrashAndATruncation() {
    for (int sequence = 0; sequence < 20; sequence++) {
      appendSequenced(1, sequence);
      if (sequence == 17) {
        log.checkpoint();
      }
    }
    crashAndReopen();
    assertThat(appendSequenced(1, 15)).isEqualTo(15);
    assertThat(appendSequenced(1, 19)).isEqualTo(19);
    assertThatThrownBy(() -> appendSequenced(1, 14))
        .isInstanceOf(OutOfOrderSequenceException.class);
    assertThatThrownBy(() -> appendSequenced(1, 21))
        .isInstanceOf(OutOfOrderSequenceException.class);
    assertThatThrownBy(() -> appendSequenced(2, 20))
        .isInstanceOf(OutOfOrderSequenceException.class);
    assertThatThrownBy(() -> appendSequenced(0, 20))
        .isInstanceOf(InvalidProducerEpochException.class);

    log.truncateTo(7);
    assertThat(appendSequenced(1, 2)).isEqualTo(2);
    crashAndReopen();
    assertThat(appendSequenced(1, 6)).isEqualTo(6);
    assertThat(log.endOffset()).isEqualTo(7);

    nowMs += config.producerIdExpirationMs();
    maintain();
    assertThat(appendSequenced(1, 99)).isEqualTo(7);
  }

  @Test
  void epochsEndWhereTheNextBegins() {
    epoch = 2;
    fill(4);
    epoch = 5;
    fill(4);
    crashAndReopen();
    log.beginEpoch(7);
    assertThat(Stream.of(1, 2, 4, 5, 7, 8).map(log::endOffsetFor))
        .containsExactly(
            new EpochEnd(1, 0),
            new EpochEnd(2, 4),
            new EpochEnd(2, 4),
            new EpochEnd(5, 8),
            new EpochEnd(7, 8),
            EpochEnd.UNDEFINED);
    log.truncateTo(4);
    assertThat(log.latestEpoch()).isEqualTo(2);
  }

  @Test
  void aFullDiskRefusesTheAppendAndLeavesZeros() throws IOException {
    appendSequenced(0, 0);
    disk.freeBytes = 100;
    assertThatThrownBy(() -> appendSequenced(0, 1)).isInstanceOf(WriteRefusedException.class);
    byte[] file = Files.readAllBytes(fileOf(0));
    assertThat(Arrays.copyOfRange(file, log.endBytePosition(), file.length)).containsOnly(0);

    disk.freeBytes = Long.MAX_VALUE;
    assertThat(appendSequenced(0, 1)).isEqualTo(1);
    assertThat(contents(log)).hasSize(2);
  }

  @Test
  void aFailedFsyncIsFinal() {
    fill(1);
    disk.forceFails = true;
    assertThatThrownBy(log::flush).isInstanceOf(LogFailedException.class);
    disk.forceFails = false;
    assertThatThrownBy(log::flush).isInstanceOf(LogFailedException.class);
    assertThatThrownBy(() -> fill(1)).isInstanceOf(LogFailedException.class);
  }

  @Test
  void survivesAnInterruptAndAClosedChannel() throws IOException {
    fill(1);
    try (LogSlice slice = log.read(0, 1, 1000, true)) {
      slice.channel().close();
    }
    Thread.currentThread().interrupt();
    fill(4);
    log.checkpoint();
    assertThat(Thread.interrupted()).isTrue();
    assertThat(contents(log)).hasSize(5);
  }
}
