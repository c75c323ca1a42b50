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
 * checked file, version 1
 *   end position int32, next offset, max timestamp, first append ms, last append ms: int64
 *   for one batch in each 32 KiB: base offset, position, max timestamp before it: int64
 * </pre>
 */
public final class SegmentIndex {
  static final int INTERVAL_BYTES = 32 << 10;

  private static final int VERSION = 1;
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

  public SegmentIndex(long baseOffset) {
    nextOffset = baseOffset;
  }

  private SegmentIndex(SegmentSummary summary, long[] entries, int words) {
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
    ByteBuffer body = CheckedFile.read(path, VERSION);
    if (body == null) {
      return null;
    }
    SegmentSummary summary =
        new SegmentSummary(
            body.getInt(), body.getLong(), body.getLong(), body.getLong(), body.getLong());
    long[] entries = new long[body.remaining() / Long.BYTES];
    body.asLongBuffer().get(entries);
    return new SegmentIndex(summary, entries, entries.length);
  }

  public void write(Path path) throws IOException {
    ByteBuffer file = CheckedFile.allocate(VERSION, SUMMARY_BYTES + words * Long.BYTES);
    file.putInt(endPosition)
        .putLong(nextOffset)
        .putLong(maxTimestamp)
        .putLong(firstAppendMs)
        .putLong(lastAppendMs);
    file.asLongBuffer().put(entries, 0, words);
    CheckedFile.write(path, file, false);
  }

  /** Notes the batch that follows those noted so far. */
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
  }

  /** A view of the index as it is now. Entries never change, so the array can be shared. */
  SegmentIndex snapshot() {
    return new SegmentIndex(summary(), entries, words);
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
