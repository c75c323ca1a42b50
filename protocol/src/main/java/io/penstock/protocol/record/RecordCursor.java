package io.penstock.protocol.record;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.zip.CRC32C;
import org.apache.kafka.common.errors.CorruptRecordException;
import org.apache.kafka.common.record.TimestampType;
import org.jspecify.annotations.Nullable;

/**
 * Walks the records of one batch after another without copying them. Keys, values and headers are
 * ranges of {@link #buffer()}, valid until the next {@link #wrap}; a null has the length -1.
 *
 * <p>The cursor does not check the CRC, but whatever the bytes are, and even if they change under
 * it, it stays inside the batch or throws {@link CorruptRecordException}. It allocates only for
 * compressed batches, and to let its runs grow.
 */
public final class RecordCursor {
  private static final int FIRST_EXPANDED_BYTES = 32 << 10;

  /** A larger buffer is not kept for the next batch. */
  private static final int KEPT_EXPANDED_BYTES = 4 << 20;

  /** Enough that starting a run costs little beside its records. */
  public static final int SHORT_RUN = 32;

  /** Finding larger records skips cache lines, which only confuses the processor's prefetching. */
  private static final int SMALL_RECORD_BYTES = 160;

  private static final int NOWHERE = -1;

  private final int maxRunRecords;
  private final RecordRun run = new RecordRun();
  private final RecordBytes headers = new RecordBytes();

  private ByteBuffer expanded = ByteBuffer.allocate(0);
  private ByteBuffer buffer = expanded;
  private int batchEnd;
  private long baseOffset;
  private long baseTimestamp;
  private boolean logAppendTime;

  /** The places in the run of the current record and of the last. */
  private int record;

  private int lastOfRun;
  private int recordsAfterRun;

  /** The place of the record whose headers are being walked. */
  private int headersOf = NOWHERE;

  private int headersLeft;
  private int headerKeyPosition;
  private int headerKeyLength;
  private int headerValuePosition;
  private int headerValueLength;

  public RecordCursor() {
    this(SHORT_RUN);
  }

  /** Finds up to that many records at a time, and keeps 32 bytes for each. */
  public RecordCursor(int maxRunRecords) {
    if (maxRunRecords < 1) {
      throw new IllegalArgumentException("A run needs at least one record, not " + maxRunRecords);
    }
    this.maxRunRecords = maxRunRecords;
  }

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
      run.restart(position + Batch.HEADER_BYTES);
      batchEnd = position + sizeBytes;
    } else {
      batchEnd =
          expand(
              compression,
              source.slice(position + Batch.HEADER_BYTES, sizeBytes - Batch.HEADER_BYTES));
      buffer = expanded;
      run.restart(0);
    }
    recordsAfterRun = count;
  }

  /**
   * Wraps a batch if {@link Batch#isIntact} holds for it.
   *
   * <p>Small, plain records are found before the CRC is checked. Whichever comes first fetches the
   * bytes from memory, and finding records hides much of that wait, where the CRC adds to it.
   */
  public boolean wrapIfIntact(ByteBuffer source, int position, int availableBytes, CRC32C crc) {
    boolean wrapped =
        availableBytes >= Batch.HEADER_BYTES
            && availableBytes / SMALL_RECORD_BYTES <= Batch.recordCount(source, position)
            && wrapAndScan(source, position);
    if (!Batch.isIntact(source, position, availableBytes, crc)) {
      clear();
      return false;
    }
    if (!wrapped) {
      wrap(source, position);
    }
    return true;
  }

  private boolean wrapAndScan(ByteBuffer source, int position) {
    if ((Batch.attributes(source, position) & Batch.CODEC_MASK) != 0) {
      return false;
    }
    try {
      wrap(source, position);
      if (hasNext()) {
        nextRun();
      }
      return true;
    } catch (CorruptRecordException e) {
      return false; // It is met again, unless the CRC has the better explanation.
    }
  }

  /** Forgets the batch, so that {@link #next} returns false. */
  public void clear() {
    record = 0;
    lastOfRun = 0;
    recordsAfterRun = 0;
    headersOf = NOWHERE;
  }

  /** As {@link #clear}, and holds on to no buffer but its own, if that is within the size. */
  public void release(int keptBytes) {
    clear();
    if (expanded.capacity() > Math.max(keptBytes, FIRST_EXPANDED_BYTES)) {
      expanded = ByteBuffer.allocate(0);
    }
    buffer = expanded;
    headers.wrap(expanded, 0, 0);
    run.release(expanded);
  }

  /** The size of the records after the current one, once decompressed. */
  public int remainingBytes() {
    return hasNext() ? batchEnd - recordEnd() : 0;
  }

  /** The size of the current record, once decompressed. */
  public int recordBytes() {
    return recordEnd() - run.end(record - RecordRun.STEP);
  }

  public boolean hasNext() {
    return record < lastOfRun || recordsAfterRun > 0;
  }

  /** Moves to the next record, or returns false at the end of the batch. */
  public boolean next() {
    if (record == lastOfRun && recordsAfterRun > 0) {
      nextRun();
    }
    return nextOfRun();
  }

  /**
   * As {@link #next}, but also false at the end of a run. It calls nothing, so the compiler can
   * keep a loop over it in registers.
   */
  public boolean nextOfRun() {
    if (record == lastOfRun) {
      return false;
    }
    record += RecordRun.STEP;
    return true;
  }

  /** Undoes a {@link #next} that returned true. */
  public void stepBack() {
    record -= RecordRun.STEP;
    headersOf = NOWHERE;
  }

  private void nextRun() {
    run.restart(run.end(lastOfRun));
    record = 0;
    lastOfRun = 0;
    headersOf = NOWHERE;
    lastOfRun = run.scan(buffer, batchEnd, Math.min(recordsAfterRun, maxRunRecords));
    recordsAfterRun -= lastOfRun / RecordRun.STEP;
  }

  /** Moves to the current record's next header, or returns false after its last. */
  public boolean nextHeader() {
    if (record == 0) {
      return false;
    } else if (headersOf != record) {
      headers.wrap(buffer, valueEnd(), recordEnd());
      headersLeft = headers.readHeaderCount();
      headersOf = record;
    }
    if (headersLeft == 0) {
      return false;
    }
    headerKeyLength = headers.readInt();
    if (headerKeyLength < 0) {
      throw corrupt("a header has no key");
    }
    headerKeyPosition = headers.skip(headerKeyLength);
    headerValueLength = headers.readInt();
    headerValuePosition = headers.skip(headerValueLength);
    headersLeft--;
    return true;
  }

  /** The wrapped buffer, or the cursor's own if the batch is compressed. */
  public ByteBuffer buffer() {
    return buffer;
  }

  public long offset() {
    return baseOffset + run.offsetDelta(record);
  }

  public long timestamp() {
    return logAppendTime ? baseTimestamp : baseTimestamp + run.timestampDelta(record);
  }

  public TimestampType timestampType() {
    return logAppendTime ? TimestampType.LOG_APPEND_TIME : TimestampType.CREATE_TIME;
  }

  public int keyPosition() {
    return run.keyPosition(record);
  }

  public int keyLength() {
    return run.keyLength(record);
  }

  public int valuePosition() {
    return run.valuePosition(record);
  }

  public int valueLength() {
    return run.valueLength(record);
  }

  public int headerCount() {
    return endsWithValue() ? 0 : run.headerCount(buffer, valueEnd(), recordEnd());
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
    return run.start(record);
  }

  int recordEnd() {
    return run.end(record);
  }

  /** Walks the remaining headers, which must end where the record does. */
  void checkHeaders() {
    if (endsWithValue()) {
      return;
    }
    while (nextHeader()) {}
    if (headers.remaining() > 0) {
      throw corrupt("a record is longer than its fields");
    }
  }

  boolean hasTrailingBytes() {
    return recordEnd() != batchEnd;
  }

  static CorruptRecordException corrupt(String reason) {
    return new CorruptRecordException("The batch is malformed: " + reason);
  }

  private byte[] copy(int position, int length) {
    if (buffer.hasArray()) { // This way the new array is not zeroed first.
      int from = buffer.arrayOffset() + position;
      return Arrays.copyOfRange(buffer.array(), from, from + length);
    }
    byte[] bytes = new byte[length];
    buffer.get(position, bytes);
    return bytes;
  }

  private int valueEnd() {
    return valuePosition() + Math.max(valueLength(), 0);
  }

  /** Whether only one byte follows the value, which the scan has found to count no headers. */
  private boolean endsWithValue() {
    return recordEnd() - valuePosition() == valueLength() + 1;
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
