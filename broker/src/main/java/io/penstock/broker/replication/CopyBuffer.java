package io.penstock.broker.replication;

import java.nio.ByteBuffer;

/**
 * A follower's private copy of batches, which their leader can no longer change or take away. One
 * serves all the partitions of a thread.
 */
public final class CopyBuffer {
  private final int roundBytes;
  private ByteBuffer bytes = ByteBuffer.allocate(0);
  private int length;

  /** A buffer that counts as full at {@code roundBytes}, though any one batch fits. */
  public CopyBuffer(int roundBytes) {
    this.roundBytes = roundBytes;
  }

  ByteBuffer bytes() {
    return bytes;
  }

  int length() {
    return length;
  }

  boolean isFull() {
    return length >= roundBytes;
  }

  void clear() {
    length = 0;
  }

  /** Adds a batch, and returns its position. */
  int add(ByteBuffer source, int position, int sizeBytes) {
    int needed = Math.addExact(length, sizeBytes);
    if (needed > bytes.capacity()) {
      int capacity = (int) Math.min(Integer.MAX_VALUE, needed + 2L * roundBytes);
      bytes = ByteBuffer.allocateDirect(capacity).put(0, bytes, 0, length);
    }
    bytes.put(length, source, position, sizeBytes);
    length = needed;
    return length - sizeBytes;
  }
}
