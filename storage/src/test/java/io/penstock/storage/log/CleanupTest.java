package io.penstock.storage.log;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.penstock.protocol.record.Compression;
import io.penstock.storage.checkpoint.Checkpoint;
import io.penstock.storage.segment.LogSlice;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.apache.kafka.common.errors.CorruptRecordException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class CleanupTest extends LogFixture {
  @Test
  void whenEveryRecordHasExpiredTheLogStartsAtItsEnd() {
    configure(SMALL.withRetention(1000, -1));
    fill(10);
    assertThat(maintain()).isFalse();
    nowMs += 1001;
    assertThat(log.maintain(nowMs)).isTrue();
    assertThat(log.startOffset()).isEqualTo(9);
    maintain();
    crashAndReopen();
    assertThat(log.startOffset()).isEqualTo(10);
    assertThat(append("a=1")).isEqualTo(10);
  }

  @Test
  void segmentThatBeginsWithDeletedRecordsEndsAtFourMib() {
    configure(SMALL.withSegments(64 << 20, Long.MAX_VALUE));
    log.roll(nowMs);
    append("a=1");
    log.advanceHighWatermark(1);
    log.advanceStartOffset(1);
    for (int i = 0; i < 10; i++) {
      append("k=" + "v".repeat(1 << 20));
    }

    assertThat(fileOf(4)).isEqualTo(fileOf(1));
    assertThat(fileOf(5)).isNotEqualTo(fileOf(4)).isEqualTo(fileOf(10));
  }

  @Test
  void retentionBySizeKeepsAtLeastTheLimitAndAllAboveTheWatermark() {
    configure(SMALL.withRetention(-1, 1000));
    fill(12);
    assertThat(log.maintain(nowMs)).isFalse();
    maintain();
    assertThat(log.startOffset()).isEqualTo(6);
  }

  @Test
  void gapsAreStillExpectedOnceTheCheckpointIsLost() throws IOException {
    configure(SMALL.withCompaction(0, 0));
    fill(6);
    log.roll(nowMs);
    maintain();
    log.checkpoint();
    crash();
    Files.delete(folder.resolve(Checkpoint.FILE));
    open();

    assertThat(log.locate(0).offset()).isPositive();
    assertThat(log.gapsBelowOffset()).isGreaterThanOrEqualTo(5);
  }

  @Test
  void aTombstoneOutlivesItsFirstCleaningByDeleteRetention() {
    configure(SMALL.withCompaction(500, 0.1));
    append("a=1", "b=1");
    append("a");
    log.roll(nowMs);
    nowMs += 10_000;
    maintain();
    log.checkpoint();
    crashAndReopen();
    nowMs += 499;
    maintain();
    assertThat(contents(log)).containsExactly("1:b=1", "2:a");
    nowMs += 1;
    maintain();
    assertThat(contents(log)).containsExactly("1:b=1");
  }

  @Test
  void compactionInLittleMemoryKeepsTheLatestOfEachKeyUnderAReader() {
    configure(SMALL.withCompaction(Long.MAX_VALUE, 0));
    Random random = new Random(3);
    List<Compression> codecs = List.of(Compression.values());
    Map<String, String> latest = new HashMap<>();
    for (int i = 0; i < 40; i++) {
      String[] records =
          Stream.generate(() -> "k" + random.nextInt(30) + "=" + random.nextInt())
              .limit(3)
              .toArray(String[]::new);
      long offset =
          log.appendAsLeader(batch(codecs.get(i % codecs.size()), nowMs, records), 0, 0, nowMs);
      for (String record : records) {
        latest.put(record.substring(0, record.indexOf('=')), offset++ + ":" + record);
      }
    }
    log.roll(nowMs);
    log.advanceHighWatermark(log.endOffset());
    CompletableFuture<Void> passes =
        CompletableFuture.runAsync(
            () -> {
              for (int pass = 0; pass < 15; pass++) {
                log.maintain(nowMs, 10);
              }
            });
    for (int reads = 0; reads < 300 && !passes.isDone(); reads++) {
      assertThat(contents(log)).containsAll(latest.values());
    }
    passes.join();
    crashAndReopen();
    verify();
    assertThat(contents(log)).containsExactlyInAnyOrderElementsOf(latest.values());
  }

  @Test
  void aFollowerOfACompactedLogKeepsOffsetsAndProducers(@TempDir Path other) {
    configure(SMALL.withCompaction(0, 0));
    fill(4);
    appendSequenced(0, 0);
    fill(4);
    append("p=last");
    log.roll(nowMs);
    maintain();
    SegmentedLog follower = LogRecovery.open(other, disk, config, false, false);
    while (follower.endOffset() < log.endOffset()) {
      try (LogSlice slice = log.read(follower.endOffset(), Long.MAX_VALUE, 1 << 20, true)) {
        assertThat(follower.appendAsFollower(slice.toBuffer(), 0, slice.sizeBytes(), nowMs))
            .isEqualTo(slice.sizeBytes());
      }
    }
    List<String> expected = contents(log);
    follower.abandon();
    folder = other;
    crashAndReopen();
    assertThat(contents(log)).hasSize(2).isEqualTo(expected);
    assertThat(appendSequenced(0, 0)).isEqualTo(4);
    ByteBuffer stale = batch(Compression.NONE, 0, "a=1");
    assertThatThrownBy(() -> log.appendAsFollower(stale, 0, stale.limit(), nowMs))
        .isInstanceOf(CorruptRecordException.class);
  }
}
