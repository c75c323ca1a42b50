package io.penstock.client.read;

import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/**
 * Moves mapped batches to the heap, for a reader that copies every field anyway. Each access to a
 * mapping checks that it is still there, which costs more than one copy within the processor's
 * cache. Cursors finish a batch in their turn, so they pass one buffer on.
 */
final class BatchCopies {
  /** A larger batch would leave that cache before its records were read. */
  private static final int MAX_BYTES = 256 << 10;

  private static final ByteBuffer NOTHING = ByteBuffer.allocate(0);

  private ByteBuffer spare = NOTHING;

  static boolean repays(ByteBuffer source, int sizeBytes) {
    return source.isDirect() && sizeBytes <= MAX_BYTES;
  }

  /** Returns a buffer that starts with the batch: {@code own}, if there is one and it has room. */
  ByteBuffer copy(ByteBuffer source, int position, int sizeBytes, @Nullable ByteBuffer own) {
    ByteBuffer target = own;
    if (target == null) {
      target = spare;
      spare = NOTHING;
    }
    if (target.capacity() < sizeBytes) {
      target = ByteBuffer.allocate(Integer.highestOneBit(2 * sizeBytes - 1));
    }
    source.get(position, target.array(), 0, sizeBytes);
    return target;
  }

  void giveBack(ByteBuffer buffer) {
    spare = buffer;
  }
}
