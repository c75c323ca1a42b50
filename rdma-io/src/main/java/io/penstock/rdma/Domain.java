package io.penstock.rdma;

import java.nio.file.Path;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;

/** Regions, and the endpoints that may reach them. Make one for each principal. */
public interface Domain extends AutoCloseable {
  /** Exposes all of {@code memory}, with the access it was allocated with. */
  Region expose(SharedMemory memory);

  /** As {@link #expose(SharedMemory)}, which is {@link Ordering#STRICT}. */
  default Region expose(SharedMemory memory, Ordering ordering) {
    return expose(memory);
  }

  /**
   * The same, leaving to {@code executor} the registration, which faults in every page. Keep the
   * memory open until the future completes, as that of {@link #exposeFile(Path, long, int,
   * Executor)} does.
   */
  default CompletableFuture<Region> expose(
      SharedMemory memory, Ordering ordering, Executor executor) {
    return CompletableFuture.completedFuture(expose(memory, ordering));
  }

  /**
   * Exposes bytes of a file for reading; later writes to them show. The file must already be that
   * long, and must never shrink. On shared memory the peer's descriptor reaches the whole file.
   *
   * @param position need not be aligned, though {@link RemoteRegion#readLong} needs 8 bytes
   */
  Region exposeFile(Path path, long position, int length);

  /**
   * The same, leaving to {@code executor} the registration, which may read the disk. The future
   * completes on the poller's thread, and fails if the domain closes first. The kernel names the
   * executor's thread as the region's owner, so that thread should last.
   */
  default CompletableFuture<Region> exposeFile(
      Path path, long position, int length, Executor executor) {
    return CompletableFuture.completedFuture(exposeFile(path, position, length));
  }

  /** Answers an {@link Endpoint#offer}. */
  HostEndpoint accept(byte[] offer, HostEndpoint.Listener listener);

  /**
   * The same, leaving to {@code executor} the search for the peer's address, which may take a
   * second. The future completes on the poller's thread, and fails if the domain closes first.
   */
  default CompletableFuture<HostEndpoint> accept(
      byte[] offer, HostEndpoint.Listener listener, Executor executor) {
    return CompletableFuture.completedFuture(accept(offer, listener));
  }

  @Override
  void close();
}
