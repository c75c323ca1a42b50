package io.penstock.protocol.record;

import java.nio.ByteBuffer;

/**
 * Streams through a batch in a small window, checking each record's structure and skipping its
 * contents. A broker uses it on compressed batches, whose expanded size is the sender's choice.
 */
public final class RecordScanner implements AutoCloseable {
  private final byte[] window = new byte[8 << 10];
  private final Decompressor in;
  private final long baseOffset;
  private final long baseTimestamp;
  private final boolean logAppendTime;
  private int recordsLeft;

  /** The position in the expanded records at which the window begins. */
  private long windowStart;

  private int at;
  private int filled;
  private int recordBytes;
  private int offsetDelta;
  private long timestampDelta;
  private boolean hasKey;

  /** Opens the batch at {@code position}, whose length the caller has checked. */
  public RecordScanner(ByteBuffer buffer, int position) {
    baseOffset = Batch.baseOffset(buffer, position);
    logAppendTime = Batch.hasLogAppendTime(buffer, position);
    baseTimestamp =
        logAppendTime
            ? Batch.maxTimestamp(buffer, position)
            : Batch.baseTimestamp(buffer, position);
    recordsLeft = Batch.recordCount(buffer, position);
    int recordsBytes = Batch.sizeBytes(buffer, position) - Batch.HEADER_BYTES;
    in =
        new Decompressor(
            Batch.compression(buffer, position),
            buffer.slice(position + Batch.HEADER_BYTES, recordsBytes));
  }

  /** Moves to the next record, or returns false at the end of the batch. */
  public boolean next() {
    if (recordsLeft <= 0) {
      return false;
    }
    recordBytes = readInt();
    long end = windowStart + at + recordBytes;
    if (end > Batch.MAX_DECOMPRESSED_BYTES) {
      throw Decompressor.tooLarge();
    }
    skip(1);
    timestampDelta = readLong();
    offsetDelta = readInt();
    hasKey = skipField(end);
    skipField(end);
    int headers = readInt();
    for (int i = 0; i < headers; i++) {
      if (!skipField(end)) {
        throw RecordCursor.corrupt("a header has no key");
      }
      skipField(end);
    }
    if (headers < 0 || windowStart + at != end) {
      throw RecordCursor.corrupt("a record's length is false");
    }
    recordsLeft--;
    return true;
  }

  public long offset() {
    return baseOffset + offsetDelta;
  }

  public long timestamp() {
    return logAppendTime ? baseTimestamp : baseTimestamp + timestampDelta;
  }

  /** The record's size, without the length that leads it. */
  int recordBytes() {
    return recordBytes;
  }

  boolean hasKey() {
    return hasKey;
  }

  boolean hasTrailingBytes() {
    return fill();
  }

  @Override
  public void close() {
    in.close();
  }

  /** Returns whether the field was other than null. */
  private boolean skipField(long recordEnd) {
    int length = readInt();
    if (length < -1 || Math.max(length, 0) > recordEnd - windowStart - at) {
      throw RecordCursor.corrupt("a field is longer than its record");
    }
    skip(length);
    return length >= 0;
  }

  private void skip(int length) {
    for (int left = length; left > 0; ) {
      requireMore();
      int step = Math.min(left, filled - at);
      at += step;
      left -= step;
    }
  }

  private int readInt() {
    long start = windowStart + at;
    long value = readLong();
    if (value != (int) value || windowStart + at - start > Varints.MAX_INT_BYTES) {
      throw RecordCursor.corrupt("a number is out of range");
    }
    return (int) value;
  }

  private long readLong() {
    long bits = 0;
    for (int shift = 0; shift < Long.SIZE; shift += 7) {
      requireMore();
      byte next = window[at++];
      bits |= (next & 0x7fL) << shift;
      if (next >= 0) {
        return Varints.unzigzag(bits);
      }
    }
    throw RecordCursor.corrupt("a number is out of range");
  }

  private void requireMore() {
    if (!fill()) {
      throw RecordCursor.corrupt("it has fewer records than it claims");
    }
  }

  private boolean fill() {
    if (at == filled) {
      windowStart += filled;
      at = 0;
      filled = in.read(window, 0, window.length);
    }
    return at < filled;
  }
}
