package io.penstock.storage.segment;

import io.penstock.protocol.record.Batch;
import io.penstock.storage.disk.CheckedFile;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * A segment's sparse index by offset, position and time, and the summary of what it covers. The
 * file is written only after the bytes it describes are on disk, so recovery need not read those.
 *
 * <pre>
 * checked file, version 1, or 2 if the segment has transactional batches
 *   end position int32, next offset, max timestamp, first append ms, last append ms: int64
 *   in version 2, the {@link SegmentTransactions}
 *   for one batch in each 32 KiB: base offset, position, max timestamp before it: int64
 * </pre>
 */
public final class SegmentIndex {
  static final int INTERVAL_BYTES = 32 << 10;

  private static final int WITH_TRANSACTIONS = 2;
  private static final int SUMMARY_BYTES = Integer.BYTES + 4 * Long.BYTES;
  private static final int OFFSET = 0;
  private static final int POSITION = 1;
  private static final int TIME = 2;
  private static final int WORDS = 3;

  private long[] entries = new long[0];
  private int words;
  private int endPosition;
  private long nextOffset;
  private long maxTimestamp = Batch.NO_TIMESTAMP;
  private long firstAppendMs;
  private long lastAppendMs;
  private @Nullable SegmentTransactions transactions;

  public SegmentIndex(long baseOffset) {
    nextOffset = baseOffset;
  }

  private SegmentIndex(
      SegmentSummary summary,
      long[] entries,
      int words,
      @Nullable SegmentTransactions transactions) {
    this.transactions = transactions;
    this.entries = entries;
    this.words = words;
    endPosition = summary.endPosition();
    nextOffset = summary.nextOffset();
    maxTimestamp = summary.maxTimestamp();
    firstAppendMs = summary.firstAppendMs();
    lastAppendMs = summary.lastAppendMs();
  }

  /** Returns null if the file is missing or damaged. */
  public static @Nullable SegmentIndex read(Path path) throws IOException {
    return CheckedFile.read(path, WITH_TRANSACTIONS, SegmentIndex::decode);
  }

  private static SegmentIndex decode(ByteBuffer body) {
    SegmentSummary summary =
        new SegmentSummary(
            body.getInt(), body.getLong(), body.getLong(), body.getLong(), body.getLong());
    SegmentTransactions transactions =
        CheckedFile.versionOf(body) == WITH_TRANSACTIONS ? SegmentTransactions.decode(body) : null;
    long[] entries = new long[body.remaining() / Long.BYTES];
    body.asLongBuffer().get(entries);
    CheckedFile.require(summary.endPosition() >= 0 && entries.length % WORDS == 0);
    long offset = -1;
    long position = 0;
    for (int at = 0; at < entries.length; at += WORDS) {
      CheckedFile.require(entries[at + OFFSET] > offset && entries[at + POSITION] > position);
      offset = entries[at + OFFSET];
      position = entries[at + POSITION];
      CheckedFile.require(offset < summary.nextOffset() && position < summary.endPosition());
    }
    return new SegmentIndex(summary, entries, entries.length, transactions);
  }

  public void write(Path path) throws IOException {
    int bytes = SUMMARY_BYTES + words * Long.BYTES;
    ByteBuffer file =
        transactions == null
            ? CheckedFile.allocate(1, bytes)
            : CheckedFile.allocate(WITH_TRANSACTIONS, bytes + transactions.encodedBytes());
    file.putInt(endPosition)
        .putLong(nextOffset)
        .putLong(maxTimestamp)
        .putLong(firstAppendMs)
        .putLong(lastAppendMs);
    if (transactions != null) {
      transactions.encode(file);
    }
    file.asLongBuffer().put(entries, 0, words);
    CheckedFile.write(path, file, false);
  }

  /** Notes the batch that follows those noted so far, by its header or, if a marker, all of it. */
  public void add(ByteBuffer buffer, int at, long nowMs) {
    long lastIndexed = words == 0 ? 0 : entries[words - WORDS + POSITION];
    if (endPosition - lastIndexed >= INTERVAL_BYTES) {
      if (words == entries.length) {
        entries = Arrays.copyOf(entries, words + WORDS * (8 + words / WORDS / 2));
      }
      entries[words + OFFSET] = Batch.baseOffset(buffer, at);
      entries[words + POSITION] = endPosition;
      entries[words + TIME] = maxTimestamp;
      words += WORDS;
    }
    if (endPosition == 0) {
      firstAppendMs = nowMs;
    }
    lastAppendMs = nowMs;
    endPosition += Batch.sizeBytes(buffer, at);
    nextOffset = Batch.nextOffset(buffer, at);
    maxTimestamp = Math.max(maxTimestamp, Batch.maxTimestamp(buffer, at));
    if (Batch.isTransactional(buffer, at)) {
      if (transactions == null) {
        transactions = new SegmentTransactions();
      }
      transactions.add(buffer, at);
    }
  }

  /** Null without transactional batches. A snapshot's may know of batches beyond its end. */
  public @Nullable SegmentTransactions transactions() {
    return transactions;
  }

  /** A view of the index as it is now. Entries never change, so the array can be shared. */
  SegmentIndex snapshot() {
    return new SegmentIndex(summary(), entries, words, transactions);
  }

  /** A snapshot that knows of nothing beyond its end, as a file must not. */
  SegmentIndex exactSnapshot() {
    return new SegmentIndex(
        summary(), entries, words, transactions == null ? null : transactions.copy());
  }

  SegmentSummary summary() {
    return new SegmentSummary(endPosition, nextOffset, maxTimestamp, firstAppendMs, lastAppendMs);
  }

  public int endPosition() {
    return endPosition;
  }

  public long nextOffset() {
    return nextOffset;
  }

  long firstAppendMs() {
    return firstAppendMs;
  }

  /** A batch boundary before which every batch ends below {@code offset}. */
  public Mark floorByOffset(long offset) {
    return floor(OFFSET, offset);
  }

  public Mark floorByPosition(long position) {
    return floor(POSITION, position);
  }

  /** A batch boundary before which every record is older than {@code timestamp}. */
  public Mark floorByTime(long timestamp) {
    return floor(TIME, timestamp - 1);
  }

  /** The largest timestamp before the boundary that {@link #floorByOffset} gives. */
  public long maxTimestampBeforeFloor(long offset) {
    int entry = search(OFFSET, offset);
    return entry < 0 ? Batch.NO_TIMESTAMP : entries[entry * WORDS + TIME];
  }

  private Mark floor(int column, long value) {
    int entry = search(column, value);
    return entry < 0
        ? Mark.START
        : new Mark(entries[entry * WORDS + OFFSET], (int) entries[entry * WORDS + POSITION]);
  }

  private int search(int column, long value) {
    int low = 0;
    int high = words / WORDS - 1;
    while (low <= high) {
      int middle = (low + high) >>> 1;
      if (entries[middle * WORDS + column] <= value) {
        low = middle + 1;
      } else {
        high = middle - 1;
      }
    }
    return high;
  }
}
