package io.penstock.rdma.shm;

import io.penstock.rdma.ReadBuffer;
import java.nio.ByteBuffer;

/** Holds no bytes: it points at the mapping that was read last. */
final class ShmReadBuffer implements ReadBuffer {
  private static final ByteBuffer NOTHING = ByteBuffer.allocateDirect(0).asReadOnlyBuffer();

  private final int capacity;
  private ByteBuffer view = NOTHING;

  ShmReadBuffer(int capacity) {
    if (capacity <= 0) {
      throw new IllegalArgumentException("a read buffer cannot hold " + capacity + " bytes");
    }
    this.capacity = capacity;
  }

  void show(ByteBuffer mapping) {
    view = mapping;
  }

  @Override
  public int capacity() {
    return capacity;
  }

  @Override
  public ByteBuffer view() {
    return view;
  }

  @Override
  public void close() {
    view = NOTHING;
  }
}
