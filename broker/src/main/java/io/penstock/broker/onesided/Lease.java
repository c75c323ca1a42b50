package io.penstock.broker.onesided;

import io.penstock.rdma.MirrorSource;
import io.penstock.storage.segment.Segment;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Something that a session holds until it releases it or ends. The session agent calls it. */
interface Lease {
  /** The memory that this lease keeps pinned, perhaps together with others. */
  long pinnedBytes();

  /** What a client that sleeps on this lease waits for. Any thread. */
  default @Nullable Progress progress() {
    return null;
  }

  /** What writes this lease's changes into the client's memory, if anything does. */
  default @Nullable MirrorSource mirror() {
    return null;
  }

  /** Whether the client could still be given this lease under today's ACLs. */
  default boolean isAuthorized() {
    return true;
  }

  /** Whether a quota counts what is read under this lease. */
  default boolean isMetered() {
    return false;
  }

  /** Whether the lease keeps something that the broker wants back. */
  default boolean isRecalled() {
    return false;
  }

  /** The segment that this lease keeps on disk. Any thread. */
  default Optional<Segment> segment() {
    return Optional.empty();
  }

  /** Gives back everything. Called once. */
  void close();

  /** A lease on memory that the client writes, and then rings its doorbell for. */
  interface WithDoorbell extends Lease {
    void onDoorbell();
  }
}
