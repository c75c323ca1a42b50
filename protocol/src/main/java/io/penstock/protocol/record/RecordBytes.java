package io.penstock.protocol.record;

import static io.penstock.protocol.record.RecordCursor.corrupt;

import java.nio.ByteBuffer;

/** Reads the numbers of a record one after another, and never leaves the range it was given. */
final class RecordBytes {
  private ByteBuffer bytes = ByteBuffer.allocate(0);
  private int at;
  private int end;

  void wrap(ByteBuffer source, int from, int to) {
    bytes = source;
    at = from;
    end = to;
  }

  int position() {
    return at;
  }

  int remaining() {
    return end - at;
  }

  /** Steps over a field, and returns where it began. */
  int skip(int length) {
    int position = at;
    if (length < -1 || length > end - position) {
      throw corrupt("a field is longer than its record");
    }
    at = position + Math.max(length, 0);
    return position;
  }

  int readHeaderCount() {
    int count = readInt();
    if (count < 0 || count > remaining()) {
      throw corrupt("a record's header count is false");
    }
    return count;
  }

  int readInt() {
    int position = at;
    if (position < end) {
      int first = bytes.get(position);
      if (first >= 0) {
        at = position + 1;
        return (first >>> 1) ^ -(first & 1);
      }
      int second = position + 1 < end ? bytes.get(position + 1) : -1;
      if (second >= 0) {
        at = position + 2;
        return ((first & 0x7f) >>> 1 | second << 6) ^ -(first & 1);
      }
    }
    long value = readLong();
    if (value != (int) value || at - position > Varints.MAX_INT_BYTES) {
      throw corrupt("a number is out of range");
    }
    return (int) value;
  }

  long readLong() {
    int position = at;
    long bits = 0;
    for (int shift = 0; shift < Long.SIZE && position < end; shift += 7) {
      byte next = bytes.get(position++);
      bits |= (next & 0x7fL) << shift;
      if (next >= 0) {
        at = position;
        return Varints.unzigzag(bits);
      }
    }
    throw corrupt("it ends inside a number");
  }
}
