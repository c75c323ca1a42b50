package io.penstock.operations.records;

import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/**
 * A copy of part of a key, a value or a header.
 *
 * @param from where in the whole the part starts
 */
public record Snippet(ByteBuffer bytes, int from, int totalBytes) {
  /** Null if the length is negative, which is how a batch writes a null. */
  static @Nullable Snippet of(ByteBuffer buffer, int position, int length, int from, int maxBytes) {
    if (length < 0) {
      return null;
    }
    int start = Math.min(from, length);
    byte[] copy = new byte[Math.min(maxBytes, length - start)];
    buffer.get(position + start, copy);
    return new Snippet(ByteBuffer.wrap(copy), start, length);
  }

  /** A view with a position of the caller's own. */
  @Override
  public ByteBuffer bytes() {
    return bytes.duplicate();
  }

  /** Where in the whole the part ends. */
  public int to() {
    return from + bytes.remaining();
  }

  public boolean isWhole() {
    return bytes.remaining() == totalBytes;
  }
}
