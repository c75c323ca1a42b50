package io.penstock.rdma;

import java.nio.file.Path;

/** Regions, and the endpoints that may reach them. Make one for each principal. */
public interface Domain extends AutoCloseable {
  /** Exposes all of {@code memory}, with the access it was allocated with. */
  Region expose(SharedMemory memory);

  /** As {@link #expose(SharedMemory)}, which is {@link Ordering#STRICT}. */
  default Region expose(SharedMemory memory, Ordering ordering) {
    return expose(memory);
  }

  /**
   * Exposes bytes of a file for reading; later writes to them show. The file must already be that
   * long, and must never shrink. On shared memory the peer's descriptor reaches the whole file.
   *
   * @param position need not be aligned, though {@link RemoteRegion#readLong} needs 8 bytes
   */
  Region exposeFile(Path path, long position, int length);

  /** Answers an {@link Endpoint#offer}. */
  HostEndpoint accept(byte[] offer, HostEndpoint.Listener listener);

  @Override
  void close();
}
