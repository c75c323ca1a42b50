package io.penstock.storage.log;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.protocol.record.Batch;
import io.penstock.protocol.record.BatchBuilder;
import io.penstock.protocol.record.Compression;
import io.penstock.protocol.record.RecordCursor;
import io.penstock.storage.Excerpt;
import io.penstock.storage.LogConfig;
import io.penstock.storage.disk.Disk;
import io.penstock.storage.disk.Room;
import io.penstock.storage.segment.LogSlice;
import io.penstock.storage.segment.Segment;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import java.util.zip.CRC32C;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.io.TempDir;

/** One log on a disk that can be made to fail, with a clock that the test moves. */
public abstract class LogFixture {
  static final LogConfig SMALL =
      LogConfig.DEFAULT.withSegments(1000, Long.MAX_VALUE).withRetention(-1, -1);

  @TempDir Path folder;
  final FaultyDisk disk = new FaultyDisk();
  LogConfig config = SMALL;
  SegmentedLog log;
  long nowMs = 1_000_000;
  int epoch;

  static final class FaultyDisk extends Disk {
    long freeBytes = Long.MAX_VALUE;
    boolean forceFails;
    long writtenBytes;
    long furthestWrittenEnd;

    FaultyDisk() {
      super(Runnable::run, true, new Room(Path.of("unused"), Long.MAX_VALUE, () -> Long.MAX_VALUE));
    }

    @Override
    public void write(FileChannel channel, ByteBuffer bytes, long position) throws IOException {
      if (bytes.remaining() > freeBytes) {
        channel.write(bytes.slice(bytes.position(), (int) freeBytes), position);
        throw new IOException("No space left on device");
      }
      writtenBytes += bytes.remaining();
      furthestWrittenEnd = Math.max(furthestWrittenEnd, position + bytes.remaining());
      super.write(channel, bytes, position);
    }

    @Override
    public void force(FileChannel channel) throws IOException {
      if (forceFails) {
        throw new IOException("Input/output error");
      }
      super.force(channel);
    }
  }

  @BeforeEach
  void open() {
    log = LogRecovery.open(folder, disk, config, false, false);
  }

  @AfterEach
  void crash() {
    log.abandon();
  }

  void crashAndReopen() {
    crash();
    open();
  }

  void configure(LogConfig changed) {
    config = changed;
    log.reconfigure(changed);
  }

  /** A batch of "key=value" records a millisecond apart; a bare key is a tombstone. */
  public static ByteBuffer batch(Compression codec, long timestamp, String... records) {
    ByteBuffer buffer =
        ByteBuffer.allocate(
            500 + Stream.of(records).mapToInt(record -> record.length() + 20).sum());
    BatchBuilder builder = new BatchBuilder(codec, Compression.DEFAULT_LEVEL);
    builder.reset(buffer, 0, buffer.limit());
    for (String record : records) {
      String[] parts = record.split("=", 2);
      builder.append(
          timestamp + builder.recordCount(),
          parts[0].getBytes(UTF_8),
          parts.length == 1 ? null : parts[1].getBytes(UTF_8));
    }
    return buffer.limit(builder.seal());
  }

  long append(String... records) {
    return log.appendAsLeader(batch(Compression.NONE, nowMs, records), 0, epoch, nowMs);
  }

  long appendSequenced(int producerEpoch, int sequence) {
    ByteBuffer batch = batch(Compression.NONE, nowMs, "p=" + "x".repeat(200));
    Batch.stamp(batch, 0, 7, (short) producerEpoch, sequence, new CRC32C());
    return log.appendAsLeader(batch, 0, epoch, nowMs);
  }

  /** Appends batches of one record, of which three fill a small segment. */
  void fill(int batches) {
    for (int i = 0; i < batches; i++) {
      append("k=" + "v".repeat(200));
    }
  }

  boolean maintain() {
    log.advanceHighWatermark(log.endOffset());
    log.rollIfDue(nowMs);
    return log.maintain(nowMs);
  }

  /** Every record, as "offset:key=value". */
  static List<String> contents(Log source) {
    List<String> records = new ArrayList<>();
    RecordCursor cursor = new RecordCursor();
    for (long offset = source.startOffset(); offset < source.endOffset(); ) {
      try (LogSlice slice = source.read(offset, Long.MAX_VALUE, 1 << 20, true)) {
        ByteBuffer bytes = slice.toBuffer();
        for (int at = 0; at < bytes.limit(); at += Batch.sizeBytes(bytes, at)) {
          for (cursor.wrap(bytes, at); cursor.next(); ) {
            byte[] value = cursor.copyValue();
            if (cursor.offset() >= offset) {
              records.add(
                  cursor.offset()
                      + ":"
                      + new String(cursor.copyKey(), UTF_8)
                      + (value == null ? "" : "=" + new String(value, UTF_8)));
            }
          }
        }
        assertThat(slice.nextOffset()).isGreaterThan(offset);
        offset = slice.nextOffset();
      }
    }
    return records;
  }

  /** Runs a whole pass of the scrub, and throws the first damage that the log knows of. */
  void verify() {
    while (log.scrub(nowMs, 0) >= Excerpt.BYTES) {}
    if (!log.damage().isEmpty()) {
      throw log.damage().getFirst();
    }
  }

  Path fileOf(long offset) {
    Segment segment = log.retainSegment(offset);
    segment.release();
    return segment.path();
  }

  public static void flipBit(Path file, int position) throws IOException {
    FileTime modified = Files.getLastModifiedTime(file);
    try (RandomAccessFile bytes = new RandomAccessFile(file.toFile(), "rw")) {
      bytes.seek(position);
      int old = bytes.read();
      bytes.seek(position);
      bytes.write(old ^ 1);
    }
    Files.setLastModifiedTime(file, modified);
  }
}
