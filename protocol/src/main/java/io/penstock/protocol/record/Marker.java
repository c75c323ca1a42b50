package io.penstock.protocol.record;

import java.nio.ByteBuffer;
import java.util.zip.CRC32C;
import org.jspecify.annotations.Nullable;

/**
 * The end of a transaction in one partition: a control batch of one record, as Kafka writes it.
 *
 * <pre>
 * key    version int16, type int16: 0 abort, 1 commit
 * value  version int16, coordinator epoch int32
 * </pre>
 */
public record Marker(long producerId, short producerEpoch, int coordinatorEpoch, boolean commit) {
  /** Room for any marker. */
  private static final int MAX_BYTES = 128;

  private static final int DELETE_HORIZON = 0x40;
  private static final int KEY_BYTES = 4;
  private static final int VALUE_BYTES = 6;
  private static final short ABORT = 0;
  private static final short COMMIT = 1;

  /** The marker in a whole batch, or null if the batch is none. */
  public static @Nullable Marker read(ByteBuffer buffer, int position) {
    if (!Batch.isControl(buffer, position) || Batch.recordCount(buffer, position) != 1) {
      return null;
    }
    // The fields from the key's length on have a fixed size, so they are found from the end.
    int value = position + Batch.sizeBytes(buffer, position) - 1 - VALUE_BYTES;
    int key = value - 1 - KEY_BYTES;
    if (key <= position + Batch.HEADER_BYTES
        || buffer.get(key - 1) != KEY_BYTES << 1
        || buffer.get(value - 1) != VALUE_BYTES << 1) {
      return null;
    }
    short type = buffer.getShort(key + Short.BYTES);
    return type != ABORT && type != COMMIT
        ? null
        : new Marker(
            Batch.producerId(buffer, position),
            Batch.producerEpoch(buffer, position),
            buffer.getInt(value + Short.BYTES),
            type == COMMIT);
  }

  /** When compaction may remove a marker, or {@link Batch#NO_TIMESTAMP} until it has said so. */
  public static long deleteHorizonMs(ByteBuffer buffer, int position) {
    return (Batch.attributes(buffer, position) & DELETE_HORIZON) == 0
        ? Batch.NO_TIMESTAMP
        : Batch.baseTimestamp(buffer, position);
  }

  /** This marker as a batch that has no offset yet. */
  public ByteBuffer encode(long timestampMs) {
    return encode(0, timestampMs, timestampMs);
  }

  /** A copy of this marker's stored batch, which begins at zero, with a delete horizon. */
  public ByteBuffer withDeleteHorizon(ByteBuffer stored, long horizonMs) {
    ByteBuffer batch = encode(DELETE_HORIZON, horizonMs, Batch.maxTimestamp(stored, 0));
    Batch.assign(batch, 0, Batch.baseOffset(stored, 0), Batch.leaderEpoch(stored, 0));
    return batch;
  }

  private ByteBuffer encode(int attributes, long baseTimestamp, long timestampMs) {
    ByteBuffer batch = ByteBuffer.allocate(MAX_BYTES);
    int record = Batch.HEADER_BYTES + 1;
    // Whatever is skipped is zero: the record's attributes, its offset delta, versions and headers.
    batch.position(Varints.write(batch.array(), record + 1, timestampMs - baseTimestamp) + 1);
    batch.put((byte) (KEY_BYTES << 1)).putShort((short) 0).putShort(commit ? COMMIT : ABORT);
    batch.put((byte) (VALUE_BYTES << 1)).putShort((short) 0).putInt(coordinatorEpoch);
    batch.put((byte) 0).flip();
    batch
        .put(Batch.HEADER_BYTES, (byte) ((batch.limit() - record) << 1))
        .putInt(Batch.LENGTH, batch.limit() - Batch.PREFIX_BYTES)
        .put(Batch.MAGIC_AT, Batch.MAGIC)
        .putShort(Batch.ATTRIBUTES, (short) (attributes | Batch.TRANSACTIONAL | Batch.CONTROL))
        .putLong(Batch.BASE_TIMESTAMP, baseTimestamp)
        .putLong(Batch.MAX_TIMESTAMP, timestampMs)
        .putLong(Batch.PRODUCER_ID, producerId)
        .putShort(Batch.PRODUCER_EPOCH, producerEpoch)
        .putInt(Batch.BASE_SEQUENCE, Batch.NO_SEQUENCE)
        .putInt(Batch.RECORD_COUNT, 1);
    Batch.renewCrc(batch, 0, new CRC32C());
    return batch;
  }
}
