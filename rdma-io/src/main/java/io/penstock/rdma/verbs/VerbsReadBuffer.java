package io.penstock.rdma.verbs;

import io.penstock.rdma.ReadBuffer;
import io.penstock.rdma.SharedMemory;
import java.nio.ByteBuffer;

/** Registered memory for reads to land in. It stays readable after its endpoint has failed. */
final class VerbsReadBuffer implements ReadBuffer {
  private final VerbsEndpoint endpoint;
  private final SharedMemory memory;
  private final Pinned pinned;
  private final ByteBuffer view;

  VerbsReadBuffer(VerbsEndpoint endpoint, SharedMemory memory, Pinned pinned) {
    this.endpoint = endpoint;
    this.memory = memory;
    this.pinned = pinned;
    this.view = memory.buffer().asReadOnlyBuffer();
  }

  Pinned pinned() {
    return pinned;
  }

  @Override
  public int capacity() {
    return view.capacity();
  }

  @Override
  public ByteBuffer view() {
    return view;
  }

  @Override
  public void close() {
    endpoint.release(this);
    memory.close();
  }
}
