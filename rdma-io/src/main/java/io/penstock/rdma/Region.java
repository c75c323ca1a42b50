package io.penstock.rdma;

/** Memory that is exposed in one domain. */
public interface Region extends AutoCloseable {
  long length();

  /** What this region counts against {@link LockedMemory}: whole pages, or 0 on shared memory. */
  long pinnedBytes();

  /**
   * Withdraws the region. On RDMA no peer can reach it once this returns, and one that tries breaks
   * its endpoint. On shared memory a peer keeps what it has been sent.
   */
  @Override
  void close();
}
