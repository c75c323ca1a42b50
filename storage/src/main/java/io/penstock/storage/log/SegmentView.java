package io.penstock.storage.log;

import io.penstock.storage.LogDamagedException;
import io.penstock.storage.recovery.IntactBatches;
import io.penstock.storage.segment.Mark;
import io.penstock.storage.segment.Segment;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/** A retained segment of an open log, with its end and what its log knew, all at one moment. */
record SegmentView(
    Segment segment, long nextOffset, int endPosition, IntactBatches.Expected expected)
    implements AutoCloseable {

  /** The segment that holds an offset, or else the first. Null from the log's end on. */
  static @Nullable SegmentView at(LogState state, long offset) {
    synchronized (state) {
      state.requireOpen();
      long first = Math.max(offset, state.segments.getFirst().baseOffset());
      Segment segment = first < state.endOffset ? state.retainFloor(first) : null;
      return segment == null
          ? null
          : new SegmentView(
              segment, segment.nextOffset(), segment.endPosition(), expectedOf(state));
    }
  }

  /** The caller holds the state's lock. */
  static IntactBatches.Expected expectedOf(LogState state) {
    return new IntactBatches.Expected(
        state.startOffset, state.endOffset, state.gapsBelowOffset, state.epochs.copy());
  }

  /** A walk that begins at or shortly before an offset. */
  IntactBatches batchesFrom(long offset) throws IOException {
    Mark from = new Mark(segment.baseOffset(), 0);
    try {
      Mark floor = segment.index().floorByOffset(offset);
      from = floor.position() > 0 ? floor : from;
    } catch (LogDamagedException indexLostToo) {
      // The walk needs no index; it only takes longer.
    }
    return new IntactBatches(segment.file(), from, new Mark(nextOffset, endPosition), expected);
  }

  @Override
  public void close() {
    segment.release();
  }
}
