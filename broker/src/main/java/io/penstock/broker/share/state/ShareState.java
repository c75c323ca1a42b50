package io.penstock.broker.share.state;

import java.util.ArrayList;
import java.util.List;

/**
 * How far a group has come in a partition. Locks are not stored, so after a failover every record
 * that is not finished is available.
 *
 * @param stateEpoch changes whenever an operator resets the state, or it is deleted and made again;
 *     compare it only for equality
 * @param startOffset every record before it is finished; {@link #NO_START} until the leader has
 *     written where the group begins
 * @param ranges from the start offset on, ascending and disjoint. A record that none covers is
 *     available, and was never delivered.
 */
public record ShareState(int stateEpoch, long startOffset, List<Range> ranges) {
  public static final long NO_START = -1;

  /** The most records that may be in flight, so that even two ranges for each can be stored. */
  public static final int MAX_HELD_RECORDS = 1 << 14;

  /**
   * Records with the same fate.
   *
   * @param lastOffset inclusive
   * @param finished accepted, rejected or given up, so never to be delivered again
   * @param deliveryCount how often they have been delivered; not kept once they are finished
   */
  public record Range(long firstOffset, long lastOffset, boolean finished, int deliveryCount) {}

  /** How many records from {@code offset} on are finished. */
  long finishedFrom(long offset) {
    long count = Math.max(0, startOffset - offset);
    for (Range range : ranges) {
      if (range.finished() && range.lastOffset() >= offset) {
        count += range.lastOffset() - Math.max(range.firstOffset(), offset) + 1;
      }
    }
    return count;
  }

  /** As if no record from {@code offset} on had been delivered. */
  ShareState before(long offset) {
    List<Range> kept = new ArrayList<>();
    for (Range range : ranges) {
      if (range.firstOffset() < offset) {
        long last = Math.min(range.lastOffset(), offset - 1);
        kept.add(new Range(range.firstOffset(), last, range.finished(), range.deliveryCount()));
      }
    }
    return new ShareState(stateEpoch, Math.min(startOffset, offset), kept);
  }

  /** Whether the ranges are ascending and disjoint, and hold what can be stored. */
  boolean isWellFormed() {
    long previous = -1;
    for (Range range : ranges) {
      if (range.firstOffset() <= previous
          || range.lastOffset() < range.firstOffset()
          || range.lastOffset() == Long.MAX_VALUE
          || range.deliveryCount() < 0
          || range.deliveryCount() > Short.MAX_VALUE) {
        return false;
      }
      previous = range.lastOffset();
    }
    return startOffset >= NO_START;
  }

  /** For each record, the further of its two fates, in the fewest ranges. */
  ShareState merge(ShareState other) {
    long start = Math.max(startOffset, other.startOffset);
    List<Range> merged = new ArrayList<>();
    int i = 0;
    int j = 0;
    for (long next = start; ; ) {
      i = firstEndingFrom(ranges, i, next);
      j = firstEndingFrom(other.ranges, j, next);
      if (i == ranges.size() && j == other.ranges.size()) {
        return new ShareState(stateEpoch, start, List.copyOf(merged));
      }
      Range ours = fateAt(ranges, i, next);
      Range theirs = fateAt(other.ranges, j, next);
      long last = Math.min(ours.lastOffset(), theirs.lastOffset());
      boolean finished = ours.finished() || theirs.finished();
      int count = finished ? 0 : Math.max(ours.deliveryCount(), theirs.deliveryCount());
      if (finished && next == start) {
        start = last + 1;
      } else if (finished || count > 0) {
        append(merged, new Range(next, last, finished, count));
      }
      next = last + 1;
    }
  }

  private static int firstEndingFrom(List<Range> ranges, int index, long offset) {
    while (index < ranges.size() && ranges.get(index).lastOffset() < offset) {
      index++;
    }
    return index;
  }

  /** The range at the index if it covers the offset, or else the gap before it. */
  private static Range fateAt(List<Range> ranges, int index, long offset) {
    long nextOffset = index < ranges.size() ? ranges.get(index).firstOffset() : Long.MAX_VALUE;
    return nextOffset <= offset ? ranges.get(index) : new Range(offset, nextOffset - 1, false, 0);
  }

  private static void append(List<Range> ranges, Range next) {
    long first = next.firstOffset();
    if (!ranges.isEmpty()
        && ranges.getLast().lastOffset() + 1 == first
        && ranges.getLast().finished() == next.finished()
        && ranges.getLast().deliveryCount() == next.deliveryCount()) {
      first = ranges.removeLast().firstOffset();
    }
    ranges.add(new Range(first, next.lastOffset(), next.finished(), next.deliveryCount()));
  }
}
