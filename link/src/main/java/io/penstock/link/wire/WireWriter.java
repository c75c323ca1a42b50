package io.penstock.link.wire;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import org.apache.kafka.common.Uuid;
import org.jspecify.annotations.Nullable;

/** Builds a message from the types of Kafka's flexible versions, growing as needed. */
public final class WireWriter {
  private ByteBuffer buffer = ByteBuffer.allocate(128);

  public WireWriter int8(int value) {
    room(1).put((byte) value);
    return this;
  }

  public WireWriter bool(boolean value) {
    return int8(value ? 1 : 0);
  }

  public WireWriter int16(int value) {
    room(2).putShort((short) value);
    return this;
  }

  public WireWriter int32(int value) {
    room(4).putInt(value);
    return this;
  }

  public WireWriter int64(long value) {
    room(8).putLong(value);
    return this;
  }

  public WireWriter uuid(Uuid value) {
    return int64(value.getMostSignificantBits()).int64(value.getLeastSignificantBits());
  }

  public WireWriter unsignedVarint(int value) {
    int rest = value;
    for (; (rest & ~0x7f) != 0; rest >>>= 7) {
      int8(rest | 0x80);
    }
    return int8(rest);
  }

  /** Starts an array. */
  public WireWriter count(int count) {
    return unsignedVarint(count + 1);
  }

  public WireWriter string(@Nullable String value) {
    return value == null ? count(-1) : bytes(value.getBytes(UTF_8));
  }

  /** A string as versions before the flexible ones wrote it. */
  public WireWriter legacyString(String value) {
    byte[] bytes = value.getBytes(UTF_8);
    int16(bytes.length).room(bytes.length).put(bytes);
    return this;
  }

  public WireWriter bytes(byte[] value) {
    return bytes(ByteBuffer.wrap(value), value.length);
  }

  /** Writes the first {@code length} bytes of {@code source}. */
  public WireWriter bytes(ByteBuffer source, int length) {
    count(length).room(length).put(source.slice(0, length));
    return this;
  }

  /** Ends a structure that has no tagged fields. */
  public WireWriter end() {
    return unsignedVarint(0);
  }

  /** Ends a structure with one tagged field. */
  public WireWriter end(int tag, byte[] field) {
    unsignedVarint(1).unsignedVarint(tag).unsignedVarint(field.length);
    room(field.length).put(field);
    return this;
  }

  /** What was written, valid until the next write. The writer starts afresh. */
  public ByteBuffer finish() {
    ByteBuffer message = buffer.slice(0, buffer.position());
    buffer.clear();
    return message;
  }

  private ByteBuffer room(int bytes) {
    if (buffer.remaining() < bytes) {
      int needed = Math.addExact(buffer.position(), bytes);
      buffer = ByteBuffer.allocate(Math.max(needed, 2 * buffer.capacity())).put(buffer.flip());
    }
    return buffer;
  }
}
