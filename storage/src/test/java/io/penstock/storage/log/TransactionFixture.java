package io.penstock.storage.log;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.protocol.record.Batch;
import io.penstock.protocol.record.Compression;
import io.penstock.protocol.record.Marker;
import io.penstock.protocol.record.RecordCursor;
import io.penstock.storage.AbortListing;
import io.penstock.storage.AbortedRange;
import io.penstock.storage.Origin;
import io.penstock.storage.segment.LogSlice;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.zip.CRC32C;

/** Writes transactions, and reads as a {@code read_committed} consumer does. */
abstract class TransactionFixture extends LogFixture {
  private final Map<List<Long>, Integer> sequences = new HashMap<>();

  static ByteBuffer transactional(
      long producerId, int producerEpoch, int sequence, String... records) {
    ByteBuffer batch = batch(Compression.NONE, 1_000_000, records);
    batch.putShort(Batch.CHECKSUMMED_FROM, (short) 0x10);
    Batch.stamp(batch, 0, producerId, (short) producerEpoch, sequence, new CRC32C());
    return batch;
  }

  long write(long producerId, int producerEpoch, String... records) {
    List<Long> key = List.of(producerId, (long) producerEpoch);
    int sequence = sequences.getOrDefault(key, 0);
    long offset =
        log.appendAsLeader(
            transactional(producerId, producerEpoch, sequence, records), 0, epoch, nowMs);
    sequences.put(key, sequence + records.length);
    return offset;
  }

  long commit(long producerId, int producerEpoch) {
    return end(new Marker(producerId, (short) producerEpoch, 0, true), Origin.COORDINATOR);
  }

  long abort(long producerId, int producerEpoch) {
    return end(new Marker(producerId, (short) producerEpoch, 0, false), Origin.COORDINATOR);
  }

  long end(Marker marker, Origin origin) {
    return log.appendAsLeader(marker.encode(nowMs), 0, origin, epoch, nowMs);
  }

  long replicate() {
    log.advanceHighWatermark(log.endOffset());
    return log.lastStableOffset();
  }

  List<String> committed() {
    return committed(log.startOffset(), 1 << 20, false);
  }

  /**
   * As "offset:key=value", by Kafka's rule: a listed producer is skipped up to its abort marker.
   *
   * @param ahead whether to use the listing that a one-sided reader gets
   */
  List<String> committed(long fromOffset, int fetchBytes, boolean ahead) {
    List<String> records = new ArrayList<>();
    RecordCursor cursor = new RecordCursor();
    for (long offset = fromOffset; offset < log.lastStableOffset(); ) {
      AbortListing listing = log.aborts(offset, Long.MAX_VALUE);
      long limit = ahead ? listing.throughOffset() : log.lastStableOffset();
      try (LogSlice slice = log.read(offset, limit, fetchBytes, true)) {
        List<AbortedRange> upcoming =
            new ArrayList<>((ahead ? listing : log.aborts(offset, slice.nextOffset())).ranges());
        Set<Long> skipped = new HashSet<>();
        ByteBuffer bytes = slice.toBuffer();
        for (int at = 0; at < bytes.limit(); at += Batch.sizeBytes(bytes, at)) {
          long lastOffset = Batch.lastOffset(bytes, at);
          upcoming.stream()
              .filter(range -> range.firstOffset() <= lastOffset)
              .forEach(range -> skipped.add(range.producerId()));
          upcoming.removeIf(range -> range.firstOffset() <= lastOffset);
          Marker marker = Marker.read(bytes, at);
          if (marker != null && !marker.commit()) {
            skipped.remove(marker.producerId());
          } else if (marker == null && !skipped.contains(Batch.producerId(bytes, at))) {
            for (cursor.wrap(bytes, at); cursor.next(); ) {
              if (cursor.offset() >= offset) {
                records.add(
                    "%d:%s=%s"
                        .formatted(
                            cursor.offset(),
                            new String(cursor.copyKey(), UTF_8),
                            new String(cursor.copyValue(), UTF_8)));
              }
            }
          }
        }
        assertThat(slice.nextOffset()).isGreaterThan(offset);
        offset = slice.nextOffset();
      }
    }
    return records;
  }

  /** The offsets of the markers that the log holds. */
  List<Long> markers() {
    List<Long> offsets = new ArrayList<>();
    for (long offset = log.startOffset(); offset < log.endOffset(); ) {
      try (LogSlice batch = log.read(offset, Long.MAX_VALUE, 1, true)) {
        if (Marker.read(batch.toBuffer(), 0) != null) {
          offsets.add(batch.nextOffset() - 1);
        }
        offset = batch.nextOffset();
      }
    }
    return offsets;
  }
}
