package io.penstock.client;

import java.nio.ByteBuffer;
import java.util.List;
import org.apache.kafka.common.header.Header;
import org.apache.kafka.common.record.TimestampType;
import org.jspecify.annotations.Nullable;

/**
 * A record where it lies. The view and its buffer are valid only until the handler returns; {@link
 * #key}, {@link #value} and {@link #headers} make copies that can be kept.
 */
public interface RecordView {
  long offset();

  /** Milliseconds since the epoch. */
  long timestamp();

  TimestampType timestampType();

  /** The epoch of the leader that appended the record. */
  int leaderEpoch();

  /** Holds the key and the value. Use absolute reads only, and change nothing in it. */
  ByteBuffer buffer();

  int keyPosition();

  /** The key's length in bytes, or -1 if it is null. */
  int keyLength();

  int valuePosition();

  /** The value's length in bytes, or -1 if it is null. */
  int valueLength();

  int headerCount();

  /** A copy of the headers. */
  List<Header> headers();

  /** A copy of the key. */
  default byte @Nullable [] key() {
    return copy(keyPosition(), keyLength());
  }

  /** A copy of the value. */
  default byte @Nullable [] value() {
    return copy(valuePosition(), valueLength());
  }

  private byte @Nullable [] copy(int position, int length) {
    if (length < 0) {
      return null;
    }
    byte[] bytes = new byte[length];
    buffer().get(position, bytes);
    return bytes;
  }
}
