package io.penstock.storage.log;

import io.penstock.storage.AbortListing;
import io.penstock.storage.AbortedRange;
import io.penstock.storage.disk.Disk;
import io.penstock.storage.segment.Segment;
import io.penstock.storage.segment.SegmentTransactions;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Finds aborted transactions in the segments' indexes, on any thread. */
final class AbortLookup {
  /** How many aborts end a listing. Those that are under way at that point come on top. */
  private static final int MAX_LISTED = 4096;

  private final LogState state;

  AbortLookup(LogState state) {
    this.state = state;
  }

  AbortListing list(long fromOffset, long toOffset) {
    Segment segment;
    long generation;
    synchronized (state) {
      generation = state.generation;
      segment = state.retainHolder(fromOffset);
    }
    try {
      AbortListing listing =
          toOffset == Long.MAX_VALUE
              ? listAhead(segment, fromOffset, generation)
              : new AbortListing(within(segment, fromOffset, toOffset), toOffset, -1, generation);
      return state.generation == generation
          ? listing
          : new AbortListing(List.of(), fromOffset, -1, -1);
    } catch (IOException e) {
      throw Disk.unreadable(segment.path(), e);
    } finally {
      segment.release();
    }
  }

  /** The aborts of a retained segment's records in a range that is below the last stable offset. */
  List<AbortedRange> within(Segment segment, long fromOffset, long toOffset) throws IOException {
    SegmentTransactions transactions = segment.index().transactions();
    if (transactions == null) {
      return List.of();
    }
    List<AbortedRange> ranges = transactions.aborted(fromOffset, toOffset);
    Map<Long, Long> undecided = transactions.undecidedBelow(toOffset);
    for (long offset = segment.nextOffset(); !undecided.isEmpty(); ) {
      Segment later = state.retainFloor(offset);
      if (later == null) {
        break;
      }
      try {
        if (later.nextOffset() <= offset) {
          break;
        }
        offset = later.nextOffset();
        decide(undecided, later.index().transactions(), ranges);
      } finally {
        later.release();
      }
    }
    return ranges;
  }

  private AbortListing listAhead(Segment segment, long fromOffset, long generation)
      throws IOException {
    synchronized (state) {
      // Under the monitor, so that the count is that of the ranges. This index is in memory.
      if (segment.equals(state.active()) && limit(segment, fromOffset) == Long.MAX_VALUE) {
        SegmentTransactions transactions = segment.index().transactions();
        return new AbortListing(
            transactions == null ? List.of() : transactions.aborted(fromOffset, Long.MAX_VALUE),
            state.lastStableOffset(),
            state.producers.transactions().latestAbort().count(),
            generation);
      }
    }
    long stable = Math.min(state.lastStableOffset(), segment.nextOffset());
    long through = Math.min(stable, limit(segment, fromOffset));
    return new AbortListing(within(segment, fromOffset, through), through, -1, generation);
  }

  private static long limit(Segment segment, long fromOffset) throws IOException {
    SegmentTransactions transactions = segment.index().transactions();
    return transactions == null
        ? Long.MAX_VALUE
        : transactions.offsetAfterAborts(fromOffset, MAX_LISTED);
  }

  private static void decide(
      Map<Long, Long> undecided, @Nullable SegmentTransactions later, List<AbortedRange> ranges) {
    if (later == null) {
      return;
    }
    for (long producerId : List.copyOf(undecided.keySet())) {
      long marker = later.firstMarker(producerId);
      if (marker != SegmentTransactions.NO_MARKER) {
        long firstOffset = Objects.requireNonNull(undecided.remove(producerId));
        if (marker != SegmentTransactions.COMMITTED) {
          ranges.add(new AbortedRange(producerId, firstOffset, marker));
        }
      }
    }
  }
}
