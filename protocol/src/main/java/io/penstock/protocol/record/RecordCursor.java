package io.penstock.protocol.record;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.util.Arrays;
import org.apache.kafka.common.errors.CorruptRecordException;
import org.apache.kafka.common.record.TimestampType;
import org.jspecify.annotations.Nullable;

/**
 * Walks the records of one batch after another without copying them. Keys, values and headers are
 * ranges of {@link #buffer()}, valid until the next {@link #wrap}; a null has the length -1.
 *
 * <p>The cursor does not check the CRC, but whatever the bytes are, and even if they change under
 * it, it stays inside the batch or throws {@link CorruptRecordException}. It allocates only for
 * compressed batches.
 */
public final class RecordCursor {
  private static final int FIRST_EXPANDED_BYTES = 32 << 10;

  /** A larger buffer is not kept for the next batch. */
  private static final int KEPT_EXPANDED_BYTES = 4 << 20;

  private ByteBuffer expanded = ByteBuffer.allocate(0);
  private ByteBuffer buffer = expanded;
  private int batchEnd;
  private int recordsLeft;
  private long baseOffset;
  private long baseTimestamp;
  private boolean logAppendTime;

  /** The current run of records; {@link #record} and {@link #runEnd} are indexes into it. */
  private final long[] run = new long[RecordRun.MAX_RECORDS * RecordRun.FIELDS];

  private int record;
  private int runEnd;

  /** Where the next number is read, and where the run's last record ends. */
  private int at;

  private int recordEnd;

  private int headerCount;
  private int headersLeft;
  private int headerKeyPosition;
  private int headerKeyLength;
  private int headerValuePosition;
  private int headerValueLength;

  /** Moves to just before the first record of the batch at {@code position}. */
  public void wrap(ByteBuffer source, int position) {
    clear();
    int availableBytes = source.limit() - position;
    int sizeBytes = availableBytes < Batch.HEADER_BYTES ? 0 : Batch.sizeBytes(source, position);
    if (sizeBytes < Batch.HEADER_BYTES || sizeBytes > availableBytes) {
      throw corrupt("its length is false");
    }
    int count = Batch.recordCount(source, position);
    if (count < 0 || Batch.magic(source, position) != Batch.MAGIC) {
      throw corrupt("its header is not that of a v2 batch");
    }
    baseOffset = Batch.baseOffset(source, position);
    logAppendTime = Batch.hasLogAppendTime(source, position);
    baseTimestamp =
        logAppendTime
            ? Batch.maxTimestamp(source, position)
            : Batch.baseTimestamp(source, position);
    Compression compression = Batch.compression(source, position);
    if (compression == Compression.NONE || count == 0) {
      buffer = source;
      recordEnd = position + Batch.HEADER_BYTES;
      batchEnd = position + sizeBytes;
    } else {
      batchEnd =
          expand(
              compression,
              source.slice(position + Batch.HEADER_BYTES, sizeBytes - Batch.HEADER_BYTES));
      buffer = expanded;
      recordEnd = 0;
    }
    run[RecordRun.END] = recordEnd;
    recordsLeft = count;
  }

  /** Forgets the batch, so that {@link #next} returns false. */
  public void clear() {
    recordsLeft = 0;
    record = 0;
    runEnd = 0;
    headersLeft = 0;
  }

  public boolean hasNext() {
    return recordsLeft > 0;
  }

  /** Moves to the next record, or returns false at the end of the batch. */
  public boolean next() {
    if (recordsLeft == 0) {
      return false;
    }
    record += RecordRun.FIELDS;
    if (record >= runEnd) {
      readRun();
    } else if (buffer.get(recordStart()) == 0) {
      // The record was found earlier, and a revoked mapping has turned to zeros since.
      throw corrupt("a record's length is false");
    }
    recordsLeft--;
    return true;
  }

  private void readRun() {
    int maxRecords = Math.min(recordsLeft, RecordRun.MAX_RECORDS);
    record = 0;
    runEnd = RecordRun.scan(buffer, recordEnd, batchEnd, maxRecords, run) * RecordRun.FIELDS;
    if (runEnd == 0) {
      readAnyRecord();
    } else {
      recordEnd = (int) run[runEnd - RecordRun.FIELDS + RecordRun.END];
      at = recordEnd;
      headerCount = 0;
      headersLeft = 0;
    }
  }

  /** Makes a run of one record, or says what is wrong with it. */
  private void readAnyRecord() {
    ByteBuffer bytes = buffer;
    at = recordEnd;
    int length = readInt(bytes, batchEnd);
    if (length <= 0 || length > batchEnd - at) {
      throw corrupt("a record's length is false");
    }
    int end = at + length;
    at++; // The record's attributes are unused.
    run[RecordRun.START] = recordEnd;
    run[RecordRun.END] = end;
    run[RecordRun.TIMESTAMP_DELTA] = readLong(bytes, end);
    run[RecordRun.OFFSET_DELTA] = readInt(bytes, end);
    run[RecordRun.KEY_LENGTH] = readInt(bytes, end);
    run[RecordRun.KEY_POSITION] = skip(keyLength(), end);
    run[RecordRun.VALUE_LENGTH] = readInt(bytes, end);
    run[RecordRun.VALUE_POSITION] = skip(valueLength(), end);
    int headers = readInt(bytes, end);
    if (headers < 0 || headers > end - at) {
      throw corrupt("a record's header count is false");
    }
    headerCount = headers;
    headersLeft = headers;
    recordEnd = end;
  }

  /** Moves to the current record's next header, or returns false after its last. */
  public boolean nextHeader() {
    if (headersLeft == 0) {
      return false;
    }
    headerKeyLength = readInt(buffer, recordEnd);
    if (headerKeyLength < 0) {
      throw corrupt("a header has no key");
    }
    headerKeyPosition = skip(headerKeyLength, recordEnd);
    headerValueLength = readInt(buffer, recordEnd);
    headerValuePosition = skip(headerValueLength, recordEnd);
    headersLeft--;
    return true;
  }

  /** The wrapped buffer, or the cursor's own if the batch is compressed. */
  public ByteBuffer buffer() {
    return buffer;
  }

  public long offset() {
    return baseOffset + run[record + RecordRun.OFFSET_DELTA];
  }

  public long timestamp() {
    return logAppendTime ? baseTimestamp : baseTimestamp + run[record + RecordRun.TIMESTAMP_DELTA];
  }

  public TimestampType timestampType() {
    return logAppendTime ? TimestampType.LOG_APPEND_TIME : TimestampType.CREATE_TIME;
  }

  public int keyPosition() {
    return (int) run[record + RecordRun.KEY_POSITION];
  }

  public int keyLength() {
    return (int) run[record + RecordRun.KEY_LENGTH];
  }

  public int valuePosition() {
    return (int) run[record + RecordRun.VALUE_POSITION];
  }

  public int valueLength() {
    return (int) run[record + RecordRun.VALUE_LENGTH];
  }

  public int headerCount() {
    return headerCount;
  }

  public int headerKeyPosition() {
    return headerKeyPosition;
  }

  public int headerKeyLength() {
    return headerKeyLength;
  }

  public int headerValuePosition() {
    return headerValuePosition;
  }

  public int headerValueLength() {
    return headerValueLength;
  }

  public byte @Nullable [] copyKey() {
    return keyLength() < 0 ? null : copy(keyPosition(), keyLength());
  }

  public byte @Nullable [] copyValue() {
    return valueLength() < 0 ? null : copy(valuePosition(), valueLength());
  }

  public String copyHeaderKey() {
    return new String(copy(headerKeyPosition, headerKeyLength), UTF_8);
  }

  public byte @Nullable [] copyHeaderValue() {
    return headerValueLength < 0 ? null : copy(headerValuePosition, headerValueLength);
  }

  int recordStart() {
    return (int) run[record + RecordRun.START];
  }

  int recordEnd() {
    return (int) run[record + RecordRun.END];
  }

  /** Walks the remaining headers, which must end where the record does. */
  void checkHeaders() {
    while (headersLeft > 0) {
      nextHeader();
    }
    if (at != recordEnd) {
      throw corrupt("a record is longer than its fields");
    }
  }

  boolean hasTrailingBytes() {
    return recordEnd != batchEnd;
  }

  static CorruptRecordException corrupt(String reason) {
    return new CorruptRecordException("The batch is malformed: " + reason);
  }

  private byte[] copy(int position, int length) {
    byte[] bytes = new byte[length];
    buffer.get(position, bytes);
    return bytes;
  }

  /** Steps over a field, and returns where it began. */
  private int skip(int length, int end) {
    int position = at;
    if (length < -1 || length > end - position) {
      throw corrupt("a field is longer than its record");
    }
    at = position + Math.max(length, 0);
    return position;
  }

  private int readInt(ByteBuffer bytes, int end) {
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
    long value = readLong(bytes, end);
    if (value != (int) value || at - position > Varints.MAX_INT_BYTES) {
      throw corrupt("a number is out of range");
    }
    return (int) value;
  }

  private long readLong(ByteBuffer bytes, int end) {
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

  private int expand(Compression compression, ByteBuffer records) {
    if (expanded.capacity() == 0 || expanded.capacity() > KEPT_EXPANDED_BYTES) {
      expanded = ByteBuffer.allocate(FIRST_EXPANDED_BYTES);
    }
    try (Decompressor in = new Decompressor(compression, records)) {
      int size = in.read(expanded.array(), 0, expanded.capacity());
      while (size == expanded.capacity()) {
        // One byte past the limit at most, at which the decompressor refuses.
        int grown =
            size * 4 >= Batch.MAX_DECOMPRESSED_BYTES ? Batch.MAX_DECOMPRESSED_BYTES + 1 : size * 2;
        expanded = ByteBuffer.wrap(Arrays.copyOf(expanded.array(), grown));
        size += in.read(expanded.array(), size, grown - size);
      }
      return size;
    }
  }
}
