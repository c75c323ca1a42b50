package io.penstock.protocol.record;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Objects;
import java.util.zip.CRC32C;
import org.apache.kafka.common.header.Header;
import org.jspecify.annotations.Nullable;

/**
 * Builds batches in the caller's heap buffer: {@link #reset}, {@code append} until it says no, then
 * {@link #seal}. Only compression and header keys outside ASCII allocate.
 */
public final class BatchBuilder {
  public static final Header[] NO_HEADERS = {};

  private static final int FULL = -1;

  /** The most that a usual record takes beside its key and value, with its last word's overrun. */
  private static final int USUAL_SPARE_BYTES = 9 + Long.BYTES;

  private static final VarHandle WORD =
      MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.LITTLE_ENDIAN);

  private final Compressor compressor;
  private final CRC32C crc = new CRC32C();

  private ByteBuffer buffer = ByteBuffer.allocate(0);

  /** Records are written straight to the buffer's array, which measured twice as fast. */
  private byte[] array = buffer.array();

  private int start;
  private int end;
  private int limit;
  private int count;
  private int largestRecordBytes;
  private long baseTimestamp;
  private long maxTimestamp;
  private boolean sealed;

  public BatchBuilder() {
    this(Compression.NONE, Compression.DEFAULT_LEVEL);
  }

  public BatchBuilder(Compression compression, int level) {
    this.compressor = new Compressor(compression, level);
  }

  /** The size of an uncompressed batch of this record alone. A null has the length -1. */
  public static long sizeOfSingle(int keyLength, int valueLength, Header[] headers) {
    long bodyBytes = bodyBytes(0, 0, keyLength, valueLength, headersBytes(headers));
    return Batch.HEADER_BYTES + Varints.sizeOf(bodyBytes) + bodyBytes;
  }

  /** Begins a batch at {@code position} that will take at most {@code maxBytes}. */
  public void reset(ByteBuffer target, int position, int maxBytes) {
    Objects.checkFromIndexSize(position, maxBytes, target.limit());
    use(target);
    start = position;
    end = position + Batch.HEADER_BYTES;
    limit = position + maxBytes;
    count = 0;
    largestRecordBytes = 0;
    maxTimestamp = Batch.NO_TIMESTAMP;
    sealed = false;
  }

  /** Goes on with the open batch at the start of another buffer, all of which it may fill. */
  public void moveTo(ByteBuffer target) {
    target.put(0, buffer, start, end - start);
    use(target);
    end -= start;
    start = 0;
    limit = target.limit();
  }

  private void use(ByteBuffer target) {
    if (target.arrayOffset() != 0) {
      throw new IllegalArgumentException(
          "A batch is built in a whole array, not in a slice of one");
    }
    buffer = target;
    array = target.array();
  }

  /** Adds a record, or returns false and changes nothing if it does not fit. */
  public boolean append(long timestamp, byte @Nullable [] key, byte @Nullable [] value) {
    return append(timestamp, key, value, NO_HEADERS);
  }

  /** Adds a record with headers, or returns false if it does not fit. */
  public boolean append(
      long timestamp, byte @Nullable [] key, byte @Nullable [] value, Header[] headers) {
    return append(timestamp, key, 0, lengthOf(key), value, 0, lengthOf(value), headers);
  }

  /** Adds a record from parts of arrays, or returns false if it does not fit. */
  public boolean append(
      long timestamp,
      byte @Nullable [] key,
      int keyFrom,
      int keyLength,
      byte @Nullable [] value,
      int valueFrom,
      int valueLength,
      Header[] headers) {
    int keyBytes = key == null ? 0 : keyLength;
    if (value != null
        && appendUsual(timestamp, key, keyFrom, keyBytes, value, valueFrom, valueLength, headers)) {
      return true;
    }
    int at =
        begin(timestamp, key == null ? -1 : keyLength, value == null ? -1 : valueLength, headers);
    if (at == FULL) {
      return false;
    }
    at = putField(at, key, keyFrom, keyLength);
    at = putField(at, value, valueFrom, valueLength);
    finish(at, timestamp, headers);
    return true;
  }

  /** Adds the remaining bytes of two buffers, which are not consumed; false if they do not fit. */
  public boolean appendBuffers(
      long timestamp, @Nullable ByteBuffer key, @Nullable ByteBuffer value, Header[] headers) {
    int at =
        begin(
            timestamp,
            key == null ? -1 : key.remaining(),
            value == null ? -1 : value.remaining(),
            headers);
    if (at == FULL) {
      return false;
    }
    finish(putField(putField(at, key), value), timestamp, headers);
    return true;
  }

  public int recordCount() {
    return count;
  }

  /** Before compression. */
  public int largestRecordBytes() {
    return largestRecordBytes;
  }

  /** The size so far: before compression until sealed, and the final size afterward. */
  public int sizeBytes() {
    return end - start;
  }

  /** Seals a batch that has no producer id, and returns its size. */
  public int seal() {
    return seal(Batch.NO_PRODUCER_ID, Batch.NO_PRODUCER_EPOCH, Batch.NO_SEQUENCE);
  }

  /**
   * Compresses, writes the header and returns the batch's size. Sealing again only stamps anew, as
   * {@link Batch#stamp} does. Records that compression would push past the limit stay as they are.
   */
  public int seal(long producerId, short producerEpoch, int baseSequence) {
    if (!sealed) {
      int maxBytes = limit - start;
      close();
      end = start + compressor.compressBatch(buffer, start, maxBytes);
      limit = end;
      sealed = true;
    }
    Batch.stamp(buffer, start, producerId, producerEpoch, baseSequence, crc);
    return end - start;
  }

  /**
   * Ends the batch and returns its size, but leaves the slow half of sealing to the caller: {@link
   * Compressor#compressBatch} if it likes, and then {@link Batch#stamp}.
   */
  public int close() {
    if (count == 0) {
      throw new IllegalStateException("A batch needs at least one record");
    }
    Batch.assign(buffer, start, 0, Batch.NO_LEADER_EPOCH);
    buffer.putInt(start + Batch.LENGTH, end - start - Batch.PREFIX_BYTES);
    buffer.put(start + Batch.MAGIC_AT, Batch.MAGIC);
    buffer.putShort(start + Batch.ATTRIBUTES, (short) Compression.NONE.id());
    buffer.putInt(start + Batch.LAST_OFFSET_DELTA, count - 1);
    buffer.putLong(start + Batch.BASE_TIMESTAMP, baseTimestamp);
    buffer.putLong(start + Batch.MAX_TIMESTAMP, maxTimestamp);
    buffer.putInt(start + Batch.RECORD_COUNT, count);
    limit = end;
    return end - start;
  }

  /**
   * Adds a record if it surely fits, its numbers take two bytes at most, and its headers are small
   * and named in ASCII. The numbers are joined in a register, since stores are what the general way
   * waits for.
   */
  private boolean appendUsual(
      long timestamp,
      byte @Nullable [] key,
      int keyFrom,
      int keyBytes,
      byte[] value,
      int valueFrom,
      int valueBytes,
      Header[] headers) {
    int headersBytes = headers.length == 0 ? 0 : usualHeadersBytes(headers);
    byte[] target = array;
    int start = end;
    long timestampDelta = timestamp - baseTimestamp;
    int mostBytes = keyBytes + valueBytes + headersBytes + USUAL_SPARE_BYTES;
    if (count == 0
        || !Varints.isShort(
            timestampDelta | count | keyBytes | valueBytes | headersBytes | mostBytes)
        || mostBytes > limit - start) {
      return false;
    }
    int size = 1; // The attributes, which are zero.
    long numbers = Varints.encodeShort((int) timestampDelta) << (Byte.SIZE * size);
    size += Varints.sizeOfShort((int) timestampDelta);
    numbers |= Varints.encodeShort(count) << (Byte.SIZE * size);
    size += Varints.sizeOfShort(count);
    numbers |= (key == null ? Varints.NULL : Varints.encodeShort(keyBytes)) << (Byte.SIZE * size);
    size += Varints.sizeOfShort(keyBytes);
    int bodyBytes =
        size + keyBytes + Varints.sizeOfShort(valueBytes) + valueBytes + 1 + headersBytes;
    int body = start + Varints.sizeOfShort(bodyBytes);
    int headerCountAt = body + bodyBytes - headersBytes - 1;
    // Each word runs over into bytes that are written next, or that follow the record.
    WORD.set(target, start, Varints.encodeShort(bodyBytes));
    WORD.set(target, body, numbers);
    if (key != null) {
      System.arraycopy(key, keyFrom, target, body + size, keyBytes);
    }
    WORD.set(target, body + size + keyBytes, Varints.encodeShort(valueBytes));
    target[headerCountAt] = (byte) Varints.encodeShort(headers.length);
    System.arraycopy(value, valueFrom, target, headerCountAt - valueBytes, valueBytes);
    if (headers.length > 0 && !putUsualHeaders(headerCountAt + 1, headers)) {
      return false;
    }
    endRecord(body + bodyBytes, timestamp);
    return true;
  }

  /**
   * The size of the headers after their count if their names are ASCII, or -1 if they are large.
   */
  private static int usualHeadersBytes(Header[] headers) {
    int bytes = 0;
    for (Header header : headers) {
      byte[] value = header.value();
      int nameBytes = header.key().length();
      if (value == null || !Varints.isShort(nameBytes | value.length)) {
        return -1;
      }
      bytes += Varints.sizeOfShort(nameBytes) + nameBytes;
      bytes += Varints.sizeOfShort(value.length) + value.length;
    }
    return Varints.sizeOf(headers.length) == 1 ? bytes : -1;
  }

  /** False if a name was not ASCII after all, which is cheapest to find out while copying it. */
  private boolean putUsualHeaders(int position, Header[] headers) {
    byte[] target = array;
    int at = position;
    int allChars = 0;
    for (Header header : headers) {
      String name = header.key();
      at = Varints.write(target, at, name.length());
      for (int i = 0; i < name.length(); i++) {
        char c = name.charAt(i);
        allChars |= c;
        target[at++] = (byte) c;
      }
      byte[] value = header.value();
      at = putField(at, value, 0, lengthOf(value));
    }
    return allChars < 0x80;
  }

  /** Writes what precedes the key and returns the position after it, or {@link #FULL}. */
  private int begin(long timestamp, int keyLength, int valueLength, Header[] headers) {
    if (count == 0) {
      baseTimestamp = timestamp;
    }
    long timestampDelta = timestamp - baseTimestamp;
    long headersBytes = headers.length == 0 ? 1 : headersBytes(headers);
    long bodyBytes = bodyBytes(timestampDelta, count, keyLength, valueLength, headersBytes);
    if (Varints.sizeOf(bodyBytes) + bodyBytes > limit - end) {
      return FULL;
    }
    byte[] target = array;
    int at = Varints.write(target, end, bodyBytes);
    target[at] = 0;
    at = Varints.write(target, at + 1, timestampDelta);
    return Varints.write(target, at, count);
  }

  private void finish(int position, long timestamp, Header[] headers) {
    int at = Varints.write(array, position, headers.length);
    for (Header header : headers) {
      byte[] value = header.value();
      at = putField(putText(at, header.key()), value, 0, lengthOf(value));
    }
    endRecord(at, timestamp);
  }

  private void endRecord(int recordEnd, long timestamp) {
    if (recordEnd - end > largestRecordBytes) { // Rarely true, so it costs a record no store.
      largestRecordBytes = recordEnd - end;
    }
    end = recordEnd;
    count++;
    maxTimestamp = Math.max(maxTimestamp, timestamp);
  }

  private int putField(int position, byte @Nullable [] bytes, int from, int length) {
    if (bytes == null) {
      return Varints.write(array, position, -1);
    }
    int at = Varints.write(array, position, length);
    System.arraycopy(bytes, from, array, at, length);
    return at + length;
  }

  private int putField(int position, @Nullable ByteBuffer bytes) {
    if (bytes == null) {
      return Varints.write(array, position, -1);
    }
    int length = bytes.remaining();
    int at = Varints.write(array, position, length);
    bytes.get(bytes.position(), array, at, length);
    return at + length;
  }

  private int putText(int position, String text) {
    if (!isAscii(text)) {
      byte[] bytes = text.getBytes(UTF_8);
      return putField(position, bytes, 0, bytes.length);
    }
    int at = Varints.write(array, position, text.length());
    for (int i = 0; i < text.length(); i++) {
      array[at++] = (byte) text.charAt(i);
    }
    return at;
  }

  private static long bodyBytes(
      long timestampDelta, int offsetDelta, int keyLength, int valueLength, long headersBytes) {
    return headersBytes
        + 1
        + Varints.sizeOf(timestampDelta)
        + Varints.sizeOf(offsetDelta)
        + fieldBytes(keyLength)
        + fieldBytes(valueLength);
  }

  private static long headersBytes(Header[] headers) {
    long bytes = Varints.sizeOf(headers.length);
    for (Header header : headers) {
      String key = header.key();
      bytes += fieldBytes(isAscii(key) ? key.length() : key.getBytes(UTF_8).length);
      bytes += fieldBytes(lengthOf(header.value()));
    }
    return bytes;
  }

  private static long fieldBytes(int length) {
    return length < 0 ? 1 : Varints.sizeOf(length) + (long) length;
  }

  private static int lengthOf(byte @Nullable [] bytes) {
    return bytes == null ? -1 : bytes.length;
  }

  private static boolean isAscii(String text) {
    for (int i = 0; i < text.length(); i++) {
      if (text.charAt(i) >= 0x80) {
        return false;
      }
    }
    return true;
  }
}
