package io.penstock.rdma;

import java.util.OptionalInt;

/** The exposing side of a connection to one {@link Endpoint}. */
public interface HostEndpoint extends AutoCloseable {
  /** Hears one endpoint, from {@link Poller#poll}. It may close anything. */
  interface Listener {
    /** The peer rang at least once. What it wrote before ringing is visible. */
    void onDoorbell();

    /**
     * The endpoint broke and has been closed. Called at most once, and never after {@link #close}.
     * An RDMA peer that merely vanishes is not noticed: that takes heartbeats.
     */
    void onFailure(TransportException cause);
  }

  /** The bytes for {@link Endpoint#connect}. */
  byte[] answer();

  /**
   * Makes the bytes for one {@link Endpoint#attach}. The peer need not have connected yet.
   *
   * @param region an open region of this endpoint's domain
   */
  byte[] grant(Region region);

  /** The number that {@code rdma resource show qp} lists; empty on shared memory. */
  OptionalInt queuePairNumber();

  /** What the endpoint itself counts against {@link LockedMemory}, apart from any region. */
  long pinnedBytes();

  @Override
  void close();
}
