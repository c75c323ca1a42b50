package io.penstock.protocol.codec;

import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/**
 * Bytes that are being decoded. Malformed input gives an {@link IllegalArgumentException}, and
 * allocates no more than its own size suggests.
 */
public final class FieldReader {
  private final ByteBuffer buffer;

  /** Reads the remaining bytes, and leaves the buffer as it is. */
  public FieldReader(ByteBuffer message) {
    buffer = message.slice();
  }

  public <T extends @Nullable Object> T read(Codec<T> codec) {
    return codec.reader().apply(this);
  }

  /** Reads a value without moving past it. */
  public <T> T peek(Codec<T> codec) {
    return new FieldReader(buffer).read(codec);
  }

  boolean hasMore() {
    return buffer.hasRemaining();
  }

  /** A length or a number of items, neither of which can exceed the bytes that are left. */
  int count() {
    int count = need(Integer.BYTES).getInt();
    need(count);
    return count;
  }

  byte[] bytes() {
    byte[] bytes = new byte[count()];
    buffer.get(bytes);
    return bytes;
  }

  /** A reader of the next struct's fields. This reader moves past all of them. */
  FieldReader struct() {
    int length = count();
    ByteBuffer fields = buffer.slice(buffer.position(), length);
    buffer.position(buffer.position() + length);
    return new FieldReader(fields);
  }

  ByteBuffer need(int bytes) {
    if (bytes < 0 || bytes > buffer.remaining()) {
      throw new IllegalArgumentException(
          "A field of " + bytes + " bytes does not fit in the " + buffer.remaining() + " left");
    }
    return buffer;
  }
}
