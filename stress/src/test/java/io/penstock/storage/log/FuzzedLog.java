package io.penstock.storage.log;

import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.protocol.record.Batch;
import io.penstock.protocol.record.BatchBuilder;
import io.penstock.protocol.record.Compression;
import io.penstock.protocol.record.Marker;
import io.penstock.storage.DataFolderException;
import io.penstock.storage.LogConfig;
import io.penstock.storage.Origin;
import io.penstock.storage.disk.Disk;
import io.penstock.storage.disk.Room;
import io.penstock.storage.segment.LogSlice;
import io.penstock.storage.segment.Segment;
import io.penstock.stress.FuzzTarget;
import io.penstock.stress.Inputs;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.Map;
import org.apache.kafka.common.errors.CorruptRecordException;
import org.apache.kafka.common.errors.KafkaStorageException;
import org.apache.kafka.common.errors.RecordTooLargeException;

/**
 * A partition's folder with segments, producers and transactions, in which an input replaces one
 * file. The log must then work or report damage, whether it is read, written, compacted or cut.
 */
abstract class FuzzedLog implements FuzzTarget {
  private static final long NOW_MS = 2_000_000;
  private static final LogConfig CONFIG =
      LogConfig.DEFAULT.withSegments(1 << 16, Long.MAX_VALUE).withCompaction(0, 0);

  /** As the log wrote them, by name. A segment is without its zeros. */
  final Map<String, byte[]> files = new LinkedHashMap<>();

  private final Path folder = Files.createTempDirectory("log");
  private final Disk disk =
      new Disk(Runnable::run, true, new Room(folder, Long.MAX_VALUE, () -> Long.MAX_VALUE));

  FuzzedLog() throws IOException {
    try (Log log = LogRecovery.open(folder, disk, CONFIG, false, false)) {
      // Long enough for an entry in its index.
      log.appendAsLeader(Inputs.batch(Compression.NONE, 1, -1, -1), 0, 0, NOW_MS);
      var builder = new BatchBuilder();
      ByteBuffer large = ByteBuffer.allocate(34_000);
      builder.reset(large, 0, large.limit());
      builder.append(NOW_MS, new byte[1], new byte[33_000]);
      builder.seal();
      log.appendAsLeader(large, 0, 0, NOW_MS);
      for (int epoch = 0; epoch < 3; epoch++) {
        if (epoch > 0) {
          log.roll(NOW_MS);
        }
        log.appendAsLeader(
            Inputs.batch(epoch == 1 ? Compression.GZIP : Compression.NONE, 2, 7, 2 * epoch),
            0,
            epoch,
            NOW_MS);
        for (long producerId : new long[] {10 + epoch, 20 + epoch}) {
          ByteBuffer batch = Inputs.transactional(Inputs.batch(Compression.NONE, 1, producerId, 0));
          log.appendAsLeader(batch, 0, epoch, NOW_MS);
        }
        for (long producerId : new long[] {10 + epoch, 19 + epoch}) {
          ByteBuffer marker = new Marker(producerId, (short) 0, 0, epoch == 1).encode(NOW_MS);
          log.appendAsLeader(marker, 0, Origin.COORDINATOR, epoch, NOW_MS);
        }
      }
      log.advanceHighWatermark(log.endOffset() - 1);
      log.scrub(NOW_MS, 0);
    }
    for (Path file : Disk.list(folder)) {
      String name = file.getFileName().toString();
      byte[] contents = Files.readAllBytes(file);
      files.put(
          name,
          name.endsWith(".log") ? Arrays.copyOf(contents, repairBatches(contents)) : contents);
    }
  }

  /** Puts every file back but for these changes, where null deletes, and works the log. */
  final boolean worksWith(Map<String, byte[]> changes) throws IOException {
    for (Path file : Disk.list(folder)) {
      Files.delete(file);
    }
    // The segments first: an index that is older than its segment is not believed.
    for (boolean segments : new boolean[] {true, false}) {
      for (String name : files.keySet()) {
        byte[] contents = changes.getOrDefault(name, files.get(name));
        if (contents != null && name.endsWith(".log") == segments) {
          try (var file = new RandomAccessFile(folder.resolve(name).toFile(), "rw")) {
            file.write(contents);
            // A hole, as the log leaves it. Recovery would read written zeros.
            file.setLength(contents.length + (segments ? 2 * Segment.TRAILER_BYTES : 0));
          }
        }
      }
    }
    try {
      long endOffset = work(true);
      assertThat(work(false)).as("the end after a restart").isEqualTo(endOffset);
      return true;
    } catch (KafkaStorageException
        | DataFolderException
        | CorruptRecordException
        | RecordTooLargeException _) {
      return false;
    }
  }

  /** Repairs the CRC of each batch whose length is possible, and returns where they end. */
  static int repairBatches(byte[] contents) {
    ByteBuffer segment = ByteBuffer.wrap(contents);
    int at = 0;
    while (segment.limit() - at >= Batch.HEADER_BYTES) {
      int sizeBytes = Batch.sizeBytes(segment, at);
      if (sizeBytes < Batch.HEADER_BYTES || sizeBytes > segment.limit() - at) {
        break;
      }
      Inputs.repairBatch(segment, at, sizeBytes);
      at += sizeBytes;
    }
    return at;
  }

  private long work(boolean changes) {
    SegmentedLog log = LogRecovery.open(folder, disk, CONFIG, true, false);
    try {
      readAll(log);
      if (changes) {
        long endOffset = log.endOffset();
        ByteBuffer batch = Inputs.batch(Compression.NONE, 1, -1, -1);
        assertThat(log.appendAsLeader(batch, 0, log.latestEpoch(), NOW_MS)).isEqualTo(endOffset);
        log.scrub(NOW_MS, 0);
        log.truncateTo(Math.max(log.startOffset(), endOffset - 3));
        log.advanceHighWatermark(log.endOffset());
        log.maintain(NOW_MS);
        log.checkpoint();
      }
      return log.endOffset();
    } finally {
      log.abandon();
    }
  }

  private static void readAll(Log log) {
    assertThat(log.lastStableOffset()).isBetween(log.startOffset(), log.highWatermark());
    assertThat(log.highWatermark()).isBetween(0L, log.endOffset());
    for (long offset = log.startOffset(); offset < log.endOffset(); ) {
      try (LogSlice slice = log.read(offset, Long.MAX_VALUE, 300, true)) {
        assertThat(slice.nextOffset()).isGreaterThan(offset);
        assertThat(Batch.nextOffset(slice.toBuffer(), 0)).isGreaterThan(offset);
        var _ = log.aborts(offset, Long.MAX_VALUE);
        var _ = log.endOffsetFor(log.epochAt(offset));
        offset = slice.nextOffset();
      }
    }
    var _ = log.findMaxTimestamp(log.endOffset());
    var _ = log.producers();
  }

  /** Compaction's map and the codecs' buffers. */
  @Override
  public long allowedBytes(byte[] input) {
    return 3L * Batch.MAX_DECOMPRESSED_BYTES;
  }
}
