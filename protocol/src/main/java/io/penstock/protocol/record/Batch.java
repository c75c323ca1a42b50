package io.penstock.protocol.record;

import java.nio.ByteBuffer;
import java.util.zip.CRC32C;

/**
 * The layout of a Kafka v2 record batch. Every method takes the position of the batch's first byte.
 *
 * <pre>
 *  0  base offset        int64
 *  8  length             int32   of all that follows this field
 * 12  leader epoch       int32
 * 16  magic              int8    2
 * 17  CRC-32C            uint32  of all that follows this field
 * 21  attributes         int16   bits 0-2 codec, 3 log append time, 4 transactional, 5 control,
 *                                6 delete horizon
 * 23  last offset delta  int32
 * 27  base timestamp     int64
 * 35  max timestamp      int64
 * 43  producer id        int64
 * 51  producer epoch     int16
 * 53  base sequence      int32
 * 57  record count       int32
 * 61  records, compressed as a whole. Each, in zigzag varints:
 *       length, attributes (one byte), timestamp delta, offset delta, key length, key,
 *       value length, value, header count, then each header's key length, key, value length, value
 * </pre>
 */
public final class Batch {
  public static final int HEADER_BYTES = 61;

  /** The bytes needed to learn a batch's size: its base offset and length. */
  public static final int PREFIX_BYTES = 12;

  public static final byte MAGIC = 2;
  public static final long NO_TIMESTAMP = -1;
  public static final long NO_PRODUCER_ID = -1;
  public static final short NO_PRODUCER_EPOCH = -1;
  public static final int NO_SEQUENCE = -1;
  public static final int NO_LEADER_EPOCH = -1;

  /** The most that the records of one compressed batch may expand to. */
  public static final int MAX_DECOMPRESSED_BYTES = 64 << 20;

  static final int BASE_OFFSET = 0;
  static final int LENGTH = 8;
  static final int LEADER_EPOCH = 12;
  static final int MAGIC_AT = 16;
  static final int CRC = 17;
  static final int ATTRIBUTES = 21;
  static final int LAST_OFFSET_DELTA = 23;
  static final int BASE_TIMESTAMP = 27;
  static final int MAX_TIMESTAMP = 35;
  static final int PRODUCER_ID = 43;
  static final int PRODUCER_EPOCH = 51;
  static final int BASE_SEQUENCE = 53;
  static final int RECORD_COUNT = 57;

  /** Where the bytes that the CRC covers begin. */
  public static final int CHECKSUMMED_FROM = ATTRIBUTES;

  static final int CODEC_MASK = 0x07;
  static final int LOG_APPEND_TIME = 0x08;
  static final int TRANSACTIONAL = 0x10;
  static final int CONTROL = 0x20;

  private Batch() {}

  /** The whole batch's size as its header claims it: under {@link #HEADER_BYTES} on zeros. */
  public static int sizeBytes(ByteBuffer buffer, int position) {
    return buffer.getInt(position + LENGTH) + PREFIX_BYTES;
  }

  public static long baseOffset(ByteBuffer buffer, int position) {
    return buffer.getLong(position + BASE_OFFSET);
  }

  public static int leaderEpoch(ByteBuffer buffer, int position) {
    return buffer.getInt(position + LEADER_EPOCH);
  }

  public static byte magic(ByteBuffer buffer, int position) {
    return buffer.get(position + MAGIC_AT);
  }

  public static int lastOffsetDelta(ByteBuffer buffer, int position) {
    return buffer.getInt(position + LAST_OFFSET_DELTA);
  }

  public static long baseTimestamp(ByteBuffer buffer, int position) {
    return buffer.getLong(position + BASE_TIMESTAMP);
  }

  public static long maxTimestamp(ByteBuffer buffer, int position) {
    return buffer.getLong(position + MAX_TIMESTAMP);
  }

  public static long producerId(ByteBuffer buffer, int position) {
    return buffer.getLong(position + PRODUCER_ID);
  }

  public static short producerEpoch(ByteBuffer buffer, int position) {
    return buffer.getShort(position + PRODUCER_EPOCH);
  }

  public static int baseSequence(ByteBuffer buffer, int position) {
    return buffer.getInt(position + BASE_SEQUENCE);
  }

  public static int recordCount(ByteBuffer buffer, int position) {
    return buffer.getInt(position + RECORD_COUNT);
  }

  public static long lastOffset(ByteBuffer buffer, int position) {
    return baseOffset(buffer, position) + lastOffsetDelta(buffer, position);
  }

  public static long nextOffset(ByteBuffer buffer, int position) {
    return lastOffset(buffer, position) + 1;
  }

  public static int storedCrc(ByteBuffer buffer, int position) {
    return buffer.getInt(position + CRC);
  }

  public static Compression compression(ByteBuffer buffer, int position) {
    return Compression.forId(attributes(buffer, position) & CODEC_MASK);
  }

  public static boolean hasLogAppendTime(ByteBuffer buffer, int position) {
    return (attributes(buffer, position) & LOG_APPEND_TIME) != 0;
  }

  public static boolean isTransactional(ByteBuffer buffer, int position) {
    return (attributes(buffer, position) & TRANSACTIONAL) != 0;
  }

  public static boolean isControl(ByteBuffer buffer, int position) {
    return (attributes(buffer, position) & CONTROL) != 0;
  }

  /** Sets the two fields that the leader assigns. The CRC covers neither. */
  public static void assign(ByteBuffer buffer, int position, long baseOffset, int leaderEpoch) {
    buffer.putLong(position + BASE_OFFSET, baseOffset);
    buffer.putInt(position + LEADER_EPOCH, leaderEpoch);
  }

  /** The sequence {@code count} records after {@code sequence}. Sequences wrap to zero. */
  public static int addToSequence(int sequence, int count) {
    return (sequence + count) & Integer.MAX_VALUE;
  }

  /** Whether a whole v2 batch with a right CRC lies within {@code availableBytes}. */
  public static boolean isIntact(ByteBuffer buffer, int position, int availableBytes, CRC32C crc) {
    if (availableBytes < HEADER_BYTES) {
      return false;
    }
    int sizeBytes = sizeBytes(buffer, position);
    return sizeBytes >= HEADER_BYTES
        && sizeBytes <= availableBytes
        && magic(buffer, position) == MAGIC
        && storedCrc(buffer, position) == computeCrc(buffer, position, sizeBytes, crc);
  }

  /** A batch that takes up one offset and holds no record, as compaction leaves them. */
  public static ByteBuffer empty(long offset, int leaderEpoch) {
    ByteBuffer batch = ByteBuffer.allocate(HEADER_BYTES);
    batch.putInt(LENGTH, HEADER_BYTES - PREFIX_BYTES).put(MAGIC_AT, MAGIC);
    batch.putLong(BASE_TIMESTAMP, NO_TIMESTAMP).putLong(MAX_TIMESTAMP, NO_TIMESTAMP);
    assign(batch, 0, offset, leaderEpoch);
    stamp(batch, 0, NO_PRODUCER_ID, NO_PRODUCER_EPOCH, NO_SEQUENCE, new CRC32C());
    return batch;
  }

  /** Sets the producer fields of a sealed batch, and renews its CRC. */
  public static void stamp(
      ByteBuffer buffer,
      int position,
      long producerId,
      short producerEpoch,
      int baseSequence,
      CRC32C crc) {
    buffer.putLong(position + PRODUCER_ID, producerId);
    buffer.putShort(position + PRODUCER_EPOCH, producerEpoch);
    buffer.putInt(position + BASE_SEQUENCE, baseSequence);
    renewCrc(buffer, position, crc);
  }

  /** Marks a sealed batch as part of a transaction. {@link #stamp} must follow, for the CRC. */
  public static void markTransactional(ByteBuffer buffer, int position) {
    buffer.putShort(position + ATTRIBUTES, (short) (attributes(buffer, position) | TRANSACTIONAL));
  }

  static int attributes(ByteBuffer buffer, int position) {
    return buffer.getShort(position + ATTRIBUTES);
  }

  static void renewCrc(ByteBuffer buffer, int position, CRC32C crc) {
    buffer.putInt(position + CRC, computeCrc(buffer, position, sizeBytes(buffer, position), crc));
  }

  /** Borrows the buffer's position and limit, because a slice would allocate. */
  private static int computeCrc(ByteBuffer buffer, int position, int sizeBytes, CRC32C crc) {
    int savedPosition = buffer.position();
    int savedLimit = buffer.limit();
    crc.reset();
    crc.update(buffer.limit(position + sizeBytes).position(position + CHECKSUMMED_FROM));
    buffer.limit(savedLimit).position(savedPosition);
    return (int) crc.getValue();
  }
}
