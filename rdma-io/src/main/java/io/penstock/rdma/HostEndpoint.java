package io.penstock.rdma;

import java.nio.ByteBuffer;
import java.util.Optional;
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

    /**
     * Whether to serve a peer on shared memory that could reopen a read-only grant for writing: one
     * in another container, with this process's user id or root's. If not, its {@link
     * Endpoint#connect} fails and says why, and the endpoint closes without further news.
     */
    default boolean admitsPeerThatCouldWrite() {
      return true;
    }
  }

  /** What this side uses to reach the peer; empty on shared memory. */
  default Optional<RdmaPath> path() {
    return Optional.empty();
  }

  /** The bytes for {@link Endpoint#connect}. */
  byte[] answer();

  /**
   * Makes the bytes for one {@link Endpoint#attach}. The peer need not have connected yet.
   *
   * @param region an open region of this endpoint's domain
   */
  byte[] grant(Region region);

  /**
   * Opens an intake that {@code poller} hears, so that slow work on the host's thread delays
   * nobody. It ends with the endpoint at the latest, and the poller must outlive it.
   *
   * @param region writable, and for this intake alone
   * @param onPublish wakes the poller's thread, which must then poll the intake. It must not block
   *     or close anything. A queue pair has one stream of completions, so on RDMA it runs on
   *     whichever thread takes them.
   */
  Intake openIntake(Region region, Poller poller, Runnable onPublish);

  /**
   * Opens the source of a peer's {@link Mirror}.
   *
   * @param bytes the host's view of the part of a region that the peer mirrors: whole words
   */
  MirrorSource openMirror(ByteBuffer bytes);

  /** Opens the line to the peer's one {@link Pager}; empty on RDMA, or if it has been opened. */
  default Optional<Pager.Line> openPager() {
    return Optional.empty();
  }

  /** The number that {@code rdma resource show qp} lists; empty on shared memory. */
  OptionalInt queuePairNumber();

  /** What the endpoint and a card's queues for it count against {@link LockedMemory}. */
  long pinnedBytes();

  @Override
  void close();

  /**
   * Closes, and reports on the poller's thread once the peer has let go of its grants. On shared
   * memory that is when it closes its own endpoint, since a mapping cannot be taken back.
   */
  default void close(Runnable onPeerLetGo) {
    close();
    onPeerLetGo.run();
  }
}
