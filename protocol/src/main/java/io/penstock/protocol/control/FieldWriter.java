package io.penstock.protocol.control;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.util.List;
import java.util.function.BiConsumer;
import org.apache.kafka.common.Uuid;

/** Appends big-endian fields to a message. Bytes, text and lists follow a 32-bit count. */
final class FieldWriter {
  private ByteBuffer buffer = ByteBuffer.allocate(128);

  FieldWriter int16(int value) {
    room(Short.BYTES).putShort((short) value);
    return this;
  }

  FieldWriter int32(int value) {
    room(Integer.BYTES).putInt(value);
    return this;
  }

  FieldWriter int64(long value) {
    room(Long.BYTES).putLong(value);
    return this;
  }

  FieldWriter uuid(Uuid value) {
    return int64(value.getMostSignificantBits()).int64(value.getLeastSignificantBits());
  }

  FieldWriter opaque(Opaque value) {
    return bytes(value.bytes());
  }

  FieldWriter text(String value) {
    return bytes(value.getBytes(UTF_8));
  }

  <T> FieldWriter list(List<T> items, BiConsumer<FieldWriter, T> item) {
    int32(items.size());
    items.forEach(each -> item.accept(this, each));
    return this;
  }

  ByteBuffer finish() {
    return buffer.flip();
  }

  private FieldWriter bytes(byte[] value) {
    int32(value.length).room(value.length).put(value);
    return this;
  }

  private ByteBuffer room(int bytes) {
    if (buffer.remaining() < bytes) {
      buffer = ByteBuffer.allocate(2 * (buffer.position() + bytes)).put(buffer.flip());
    }
    return buffer;
  }
}
