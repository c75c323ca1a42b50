package io.penstock.protocol.codec;

import java.nio.ByteBuffer;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** Bytes that are being encoded. */
public final class FieldWriter {
  private ByteBuffer buffer = ByteBuffer.allocate(128);

  public <T extends @Nullable Object> FieldWriter write(Codec<T> codec, T value) {
    codec.writer().accept(this, value);
    return this;
  }

  public byte[] toBytes() {
    return Arrays.copyOf(buffer.array(), buffer.position());
  }

  void count(int count) {
    room(Integer.BYTES).putInt(count);
  }

  void bytes(byte[] value) {
    count(value.length);
    room(value.length).put(value);
  }

  <T extends @Nullable Object> void struct(Codec<T> fields, T value) {
    count(0);
    int start = buffer.position();
    write(fields, value);
    buffer.putInt(start - Integer.BYTES, buffer.position() - start);
  }

  ByteBuffer room(int bytes) {
    if (buffer.remaining() < bytes) {
      buffer = ByteBuffer.allocate(2 * (buffer.position() + bytes)).put(buffer.flip());
    }
    return buffer;
  }
}
