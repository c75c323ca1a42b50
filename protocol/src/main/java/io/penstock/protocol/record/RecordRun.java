package io.penstock.protocol.record;

import static io.penstock.protocol.record.RecordCursor.corrupt;

import java.nio.ByteBuffer;
import java.util.Arrays;
import org.apache.kafka.common.errors.CorruptRecordException;

/**
 * The fields of a run of consecutive records, found ahead of their use.
 *
 * <p>One loop over many records keeps the buffer's bounds and address in registers, and measured
 * three times as fast as finding each record when it is asked for. A record is named by its place,
 * which counts in {@link #STEP}s from {@link #STEP}; place 0 only says where the first one starts.
 */
final class RecordRun {
  static final int STEP = 4;

  // Three of a record's four words hold two ints each, since stores are what this loop waits for.
  private static final int END_AND_OFFSET_DELTA = 0;
  private static final int TIMESTAMP_DELTA = 1;
  private static final int KEY = 2;
  private static final int VALUE = 3;

  /** The most that precedes the key of a record whose numbers take two bytes each. */
  private static final int PREFIX_BYTES = 9;

  /** Decoded from two bytes, a longer number has the highest bit, and a negative one the lowest. */
  private static final int LONG_OR_NEGATIVE = 0x8000_0001;

  private final RecordBytes fields = new RecordBytes();
  private long[] words = new long[2 * STEP];

  /** Sets where the next run starts. */
  void restart(int position) {
    words[END_AND_OFFSET_DELTA] = position;
  }

  /** Lets go of the bytes that were scanned last, for others. */
  void release(ByteBuffer replacement) {
    fields.wrap(replacement, 0, 0);
  }

  /**
   * Finds up to {@code maxRecords}, and returns the place of the last. It stops before a malformed
   * record, and throws only if that is the first.
   */
  int scan(ByteBuffer bytes, int batchEnd, int maxRecords) {
    int limit = maxRecords * STEP;
    if (words.length <= limit) {
      words = Arrays.copyOf(words, Integer.highestOneBit(2 * limit - 1) + STEP);
    }
    int last = scanUsual(bytes, batchEnd, 0, limit);
    try {
      while (last < limit) {
        readAny(bytes, batchEnd, last + STEP);
        last = scanUsual(bytes, batchEnd, last + STEP, limit);
      }
    } catch (CorruptRecordException e) {
      if (last == 0) {
        throw e;
      }
    }
    return last;
  }

  int start(int place) {
    return end(place - STEP);
  }

  int end(int place) {
    return (int) words[place + END_AND_OFFSET_DELTA];
  }

  int offsetDelta(int place) {
    return second(words[place + END_AND_OFFSET_DELTA]);
  }

  long timestampDelta(int place) {
    return words[place + TIMESTAMP_DELTA];
  }

  int keyPosition(int place) {
    return (int) words[place + KEY];
  }

  int keyLength(int place) {
    return second(words[place + KEY]);
  }

  int valuePosition(int place) {
    return (int) words[place + VALUE];
  }

  int valueLength(int place) {
    return second(words[place + VALUE]);
  }

  int headerCount(ByteBuffer bytes, int valueEnd, int end) {
    fields.wrap(bytes, valueEnd, end);
    return fields.readHeaderCount();
  }

  /**
   * Adds records of the usual kind: with a value, and numbers of two bytes at most. It stops before
   * any other, well-formed or not, and returns the place of the last record that the run now has.
   */
  private int scanUsual(ByteBuffer bytes, int batchEnd, int after, int limit) {
    long[] found = words;
    int place = after;
    int previousLength = 0;
    // Each size is decided by a branch, which the processor predicts, so it need not wait for one
    // field to find the next. A helper that returned the size would make it wait.
    for (int start = end(after); place < limit && batchEnd - start >= PREFIX_BYTES; ) {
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
      int offsetAt = next;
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
      if (key != Varints.NULL) {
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
      int valueEnd = next + (value >> 1);
      if ((value & LONG_OR_NEGATIVE) != 0 || valueEnd >= end) {
        break;
      }
      int headers = bytes.get(valueEnd);
      if (headers != 0 && ((headers & LONG_OR_NEGATIVE) != 0 || headers >> 1 >= end - valueEnd)) {
        break;
      }
      place += STEP;
      found[place + END_AND_OFFSET_DELTA] = pair(end, offset >> 1);
      found[place + TIMESTAMP_DELTA] = timestamp >> 1;
      found[place + KEY] = pair(keyPosition, keyLength);
      found[place + VALUE] = pair(next, value >> 1);
      if (length == previousLength && keyPosition - start <= Long.BYTES) {
        place = scanAlike(bytes, batchEnd, place, limit, offsetAt - start);
        end = end(place);
      }
      previousLength = length;
      start = end;
    }
    return place;
  }

  /**
   * Adds the records that are framed exactly as the last one is, but for an offset that counts up.
   * Where each of them starts is known beforehand, so the processor fetches many at once.
   */
  private int scanAlike(ByteBuffer bytes, int batchEnd, int last, int limit, int offsetAt) {
    long[] found = words;
    int start = start(last);
    int size = end(last) - start;
    int valueLengthAt = valuePosition(last) - Short.BYTES - start;
    int headerCountAt = valuePosition(last) + valueLength(last) - start;
    if (batchEnd - start < size + Math.max(size, Long.BYTES)) {
      return last;
    }
    // The masks leave out the key's bytes, which may lie beside the numbers.
    long prefixMask = -1L << (Long.SIZE - Byte.SIZE * (keyPosition(last) - start));
    int valueLengthBytes = valuePosition(last) - keyPosition(last) - Math.max(keyLength(last), 0);
    int valueLengthMask = valueLengthBytes == 1 ? 0xff : 0xffff;
    long prefix = bytes.getLong(start) & prefixMask;
    int valueLength = bytes.getShort(start + valueLengthAt) & valueLengthMask;
    int headerCount = bytes.get(start + headerCountAt);
    // The offset's first byte holds its six lowest bits above the sign, and must not overflow.
    long nextOffset = 2L << (Long.SIZE - Byte.SIZE * (offsetAt + 1));
    int stop = Math.min(limit, last + (63 - offsetDelta(last) % 64) * STEP);
    int lastStart = batchEnd - Math.max(size, Long.BYTES);

    long endAndOffset = found[last + END_AND_OFFSET_DELTA];
    long timestamp = found[last + TIMESTAMP_DELTA];
    long key = found[last + KEY];
    long value = found[last + VALUE];
    int place = last;
    for (; place < stop; place += STEP) {
      start += size;
      prefix += nextOffset;
      if (start > lastStart
          || (bytes.getLong(start) & prefixMask) != prefix
          || (bytes.getShort(start + valueLengthAt) & valueLengthMask) != valueLength
          || bytes.get(start + headerCountAt) != headerCount) {
        break;
      }
      endAndOffset += pair(size, 1);
      key += size;
      value += size;
      found[place + STEP + END_AND_OFFSET_DELTA] = endAndOffset;
      found[place + STEP + TIMESTAMP_DELTA] = timestamp;
      found[place + STEP + KEY] = key;
      found[place + STEP + VALUE] = value;
    }
    return place;
  }

  /** Adds one record of any kind, or says what is wrong with it. */
  private void readAny(ByteBuffer bytes, int batchEnd, int place) {
    fields.wrap(bytes, start(place), batchEnd);
    int length = fields.readInt();
    if (length <= 0 || length > fields.remaining()) {
      throw corrupt("a record's length is false");
    }
    int end = fields.position() + length;
    fields.wrap(bytes, fields.position() + 1, end); // The record's attributes are unused.
    words[place + TIMESTAMP_DELTA] = fields.readLong();
    words[place + END_AND_OFFSET_DELTA] = pair(end, fields.readInt());
    int keyLength = fields.readInt();
    words[place + KEY] = pair(fields.skip(keyLength), keyLength);
    int valueLength = fields.readInt();
    words[place + VALUE] = pair(fields.skip(valueLength), valueLength);
    fields.readHeaderCount();
  }

  /** The first is a position, and so not negative. */
  private static long pair(int first, int second) {
    return first | (long) second << Integer.SIZE;
  }

  private static int second(long pair) {
    return (int) (pair >> Integer.SIZE);
  }
}
