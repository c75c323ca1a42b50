package io.penstock.link;

import io.penstock.protocol.record.Batch;
import java.nio.ByteBuffer;
import java.util.Comparator;
import java.util.HashSet;
import java.util.PriorityQueue;
import java.util.Queue;
import java.util.Set;

/** Follows a feed's batches in order, and tells which belong to aborted transactions. */
public final class AbortFilter {
  private record Aborted(long producerId, long firstOffset) {}

  private final Queue<Aborted> upcoming =
      new PriorityQueue<>(1, Comparator.comparingLong(Aborted::firstOffset));
  private final Set<Long> abortedProducers = new HashSet<>();

  /** Learns of an aborted transaction whose marker is still to come. */
  public void add(long producerId, long firstOffset) {
    upcoming.add(new Aborted(producerId, firstOffset));
  }

  /** Forgets all, before a broker's list of what is aborted from the next batch on. */
  public void clear() {
    upcoming.clear();
    abortedProducers.clear();
  }

  /**
   * Takes the next batch, of which it reads the header. Those outside transactions may be left out.
   */
  public boolean isAborted(ByteBuffer buffer, int position) {
    if ((upcoming.isEmpty() && abortedProducers.isEmpty())
        || !Batch.isTransactional(buffer, position)) {
      return false;
    }
    long lastOffset = Batch.lastOffset(buffer, position);
    while (!upcoming.isEmpty() && upcoming.element().firstOffset() <= lastOffset) {
      abortedProducers.add(upcoming.remove().producerId());
    }
    long producerId = Batch.producerId(buffer, position);
    // A producer has one transaction at a time, so its next marker is the one that aborted it.
    return Batch.isControl(buffer, position)
        ? abortedProducers.remove(producerId)
        : abortedProducers.contains(producerId);
  }
}
