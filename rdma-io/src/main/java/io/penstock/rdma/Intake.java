package io.penstock.rdma;

/**
 * Tells a thread of the host how many bytes a peer's {@link Outlet} has published in a region. That
 * thread polls while it is busy, and is woken once it has said that it sleeps, which it does at
 * first. See {@link HostEndpoint#openIntake}.
 */
public interface Intake extends AutoCloseable {
  /** The bytes at the start of the region that belong to the transport. */
  int HEADER_BYTES = 256;

  /** The most that an outlet can hold on RDMA, where 24 bits say how much it has published. */
  int MAX_RDMA_CAPACITY_BYTES = 8 << 20;

  /** The bytes for {@link Endpoint#attach}, after which the region can open its outlet. */
  byte[] grant();

  /**
   * How many bytes the peer says that it has published so far. They are all in memory, even with
   * {@link Ordering#RELAXED}. Keep polling until {@link #sleep}. The poller's thread.
   */
  long poll();

  /**
   * Has the next publication wake the caller, and returns the count as of then. A {@link #poll}
   * takes that back. The poller's thread.
   */
  long sleep();

  /** Stops listening. A wake-up that has already begun may still follow. The host's thread. */
  @Override
  void close();
}
