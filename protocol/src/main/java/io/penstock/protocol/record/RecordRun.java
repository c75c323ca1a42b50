package io.penstock.protocol.record;

import java.nio.ByteBuffer;

/**
 * The fields of a run of consecutive records, found ahead of their use.
 *
 * <p>One loop over many records keeps the buffer's bounds and address in registers, and measured
 * three times as fast as finding each record when it is asked for.
 */
final class RecordRun {
  static final int START = 0;
  static final int END = 1;
  static final int OFFSET_DELTA = 2;
  static final int TIMESTAMP_DELTA = 3;
  static final int KEY_POSITION = 4;
  static final int KEY_LENGTH = 5;
  static final int VALUE_POSITION = 6;
  static final int VALUE_LENGTH = 7;

  /** The numbers that describe one record. */
  static final int FIELDS = 8;

  static final int MAX_RECORDS = 32;

  /** The most that precedes the key of a record whose numbers take two bytes each. */
  private static final int PREFIX_BYTES = 9;

  /** A length of -1, as it is encoded. */
  private static final int NULL = 1;

  /** Decoded from two bytes, a longer number has the highest bit, and a negative one the lowest. */
  private static final int LONG_OR_NEGATIVE = 0x8000_0001;

  private RecordRun() {}

  /**
   * Describes records of the usual kind: with a value, no headers, and numbers of two bytes at
   * most. It stops before any other, well-formed or not, and returns how many it found.
   */
  static int scan(ByteBuffer bytes, int position, int batchEnd, int maxRecords, long[] fields) {
    int start = position;
    int count = 0;
    // Each size is decided by a branch, which the processor predicts, so it need not wait for one
    // field to find the next. A helper that returned the size would make it wait.
    for (; count < maxRecords && batchEnd - start >= PREFIX_BYTES; count++) {
      int next = start;
      int length = bytes.get(next++);
      if (length < 0) {
        length = (length & 0x7f) | bytes.get(next++) << 7;
      }
      int end = next + (length >> 1);
      next++; // The record's attributes are unused.
      int timestamp = bytes.get(next++);
      if (timestamp < 0) {
        timestamp = (timestamp & 0x7f) | bytes.get(next++) << 7;
      }
      int offset = bytes.get(next++);
      if (offset < 0) {
        offset = (offset & 0x7f) | bytes.get(next++) << 7;
      }
      int key = bytes.get(next++);
      if (key < 0) {
        key = (key & 0x7f) | bytes.get(next++) << 7;
      }
      int keyPosition = next;
      int keyLength = -1;
      int flags = length | timestamp | offset;
      if (key != NULL) {
        keyLength = key >> 1;
        next += keyLength;
        flags |= key;
      }
      if ((flags & LONG_OR_NEGATIVE) != 0 || end > batchEnd || next > end - 2) {
        break;
      }
      int value = bytes.get(next++);
      if (value < 0) {
        value = (value & 0x7f) | bytes.get(next++) << 7;
      }
      // The record's last byte counts its headers.
      if ((value & LONG_OR_NEGATIVE) != 0
          || next + (value >> 1) != end - 1
          || bytes.get(end - 1) != 0) {
        break;
      }
      int at = count * FIELDS;
      fields[at + START] = start;
      fields[at + END] = end;
      fields[at + OFFSET_DELTA] = offset >> 1;
      fields[at + TIMESTAMP_DELTA] = timestamp >> 1;
      fields[at + KEY_POSITION] = keyPosition;
      fields[at + KEY_LENGTH] = keyLength;
      fields[at + VALUE_POSITION] = next;
      fields[at + VALUE_LENGTH] = value >> 1;
      start = end;
    }
    return count;
  }
}
