package io.penstock.broker.network;

import java.nio.ByteBuffer;
import org.apache.kafka.common.errors.InvalidRequestException;
import org.apache.kafka.common.protocol.ByteBufferAccessor;

/**
 * Limits the number of fields in a request. Kafka's parsers check each count against the bytes that
 * remain, but two bytes on the wire can become a hundred on the heap.
 */
final class BoundedReadable extends ByteBufferAccessor {
  /** Enough for a Fetch of 40,000 partitions. */
  static final int MAX_FIELDS = 300_000;

  // What a field becomes once it is parsed, worked on and answered, measured roughly.
  private static final int HEAP_BYTES_PER_FIELD = 128;
  // Ordinary requests stay below this, and so never wait for memory.
  private static final int FREE_FIELDS = 256;

  private int fields;

  BoundedReadable(ByteBuffer bytes) {
    super(bytes);
  }

  /** The memory to set aside while the request that was read is being served. */
  int heapBytes() {
    return Math.max(0, fields - FREE_FIELDS) * HEAP_BYTES_PER_FIELD;
  }

  @Override
  public byte readByte() {
    count();
    return super.readByte();
  }

  @Override
  public short readShort() {
    count();
    return super.readShort();
  }

  @Override
  public int readInt() {
    count();
    return super.readInt();
  }

  @Override
  public long readLong() {
    count();
    return super.readLong();
  }

  @Override
  public int readUnsignedVarint() {
    count();
    return super.readUnsignedVarint();
  }

  private void count() {
    if (++fields > MAX_FIELDS) {
      throw new InvalidRequestException("it has more than " + MAX_FIELDS + " fields");
    }
  }
}
