package io.penstock.broker.onesided;

import org.jspecify.annotations.Nullable;

/** Something that a session holds until it releases it or ends. The session agent calls it. */
interface Lease {
  /** The memory that this lease keeps pinned, perhaps together with others. */
  long pinnedBytes();

  /** What a client that sleeps on this lease waits for. Any thread. */
  default @Nullable Progress progress() {
    return null;
  }

  /** Whether the client could still be given this lease under today's ACLs. */
  default boolean isAuthorized() {
    return true;
  }

  /** Whether the lease keeps something that the broker wants back. */
  default boolean isRecalled() {
    return false;
  }

  /** Gives back everything. Called once. */
  void close();

  /** A lease on memory that the client writes, and then rings its doorbell for. */
  interface WithDoorbell extends Lease {
    void onDoorbell();
  }
}
