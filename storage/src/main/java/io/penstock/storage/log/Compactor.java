package io.penstock.storage.log;

import io.penstock.storage.AbortedRange;
import io.penstock.storage.LogConfig;
import io.penstock.storage.WriteRefusedException;
import io.penstock.storage.checkpoint.CleaningHistory;
import io.penstock.storage.compaction.CompactionPass;
import io.penstock.storage.recovery.IntactBatches;
import io.penstock.storage.segment.Segment;
import io.penstock.storage.segment.SegmentDraft;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.OptionalLong;

/** Decides when a log is compacted, and how far. Runs on a background thread. */
final class Compactor implements CompactionPass.Target {
  private final LogState state;
  private final LogFlusher flusher;
  private final AbortLookup aborts;

  /** The first tombstone that the last pass kept. After a restart it is unknown, hence zero. */
  private volatile long firstTombstoneOffset;

  Compactor(LogState state, LogFlusher flusher, AbortLookup aborts) {
    this.state = state;
    this.flusher = flusher;
    this.aborts = aborts;
  }

  /** Any thread. */
  boolean isDue(long nowMs) {
    LogConfig config = state.config;
    return isDue(cleanable(state.segments, config, nowMs), state.cleanings, config, nowMs);
  }

  void compactIfDue(long nowMs, int maxKeys) {
    LogConfig config = state.config;
    List<Segment> all;
    IntactBatches.Expected expected;
    // Together, or a truncation in between would make whole segments look damaged.
    synchronized (state) {
      all = state.segments;
      expected = SegmentView.expectedOf(state);
    }
    List<Segment> segments = cleanable(all, config, nowMs);
    CleaningHistory history = state.cleanings;
    if (!isDue(segments, history, config, nowMs)) {
      return;
    }
    long expiredOffset = history.offsetPassedBy(nowMs - config.deleteRetentionMs());
    // One pass at a time in a data folder, so that memory does not grow with the thread count.
    synchronized (state.disk) {
      CompactionPass pass =
          new CompactionPass(this, config, segments, expected, expiredOffset, nowMs);
      try {
        OptionalLong cleanOffset = pass.run(history.cleanOffset(), maxKeys);
        if (cleanOffset.isPresent()) {
          synchronized (state) {
            state.cleanings =
                state.cleanings.with(
                    Math.min(cleanOffset.getAsLong(), state.highWatermark), nowMs, expiredOffset);
            state.changed = true;
          }
          firstTombstoneOffset = pass.firstTombstoneOffset();
        }
      } catch (IOException e) {
        state.requireOpen();
        throw new WriteRefusedException(state.folder, e);
      }
    }
  }

  @Override
  public void requireOpen() {
    state.requireOpen();
  }

  @Override
  public boolean remembers(ByteBuffer batch) {
    synchronized (state) {
      return state.producers.remembers(batch, 0);
    }
  }

  @Override
  public List<AbortedRange> aborted(Segment segment) throws IOException {
    return aborts.within(segment, segment.baseOffset(), segment.nextOffset());
  }

  @Override
  public boolean expectGapsBelow(long offset, List<Segment> sources) {
    synchronized (state.diskLock) {
      if (sources.stream().anyMatch(Segment::isDeleted)) {
        return false;
      }
      synchronized (state) {
        state.gapsBelowOffset = Math.max(state.gapsBelowOffset, offset);
        state.changed = true;
      }
      flusher.checkpoint();
      return true;
    }
  }

  @Override
  public SegmentDraft newDraft(long baseOffset) throws IOException {
    return state.newDraft(baseOffset);
  }

  @Override
  public boolean replace(List<Segment> group, SegmentDraft draft, List<Segment> sources)
      throws IOException {
    synchronized (state.diskLock) {
      state.requireWritable();
      if (sources.stream().anyMatch(Segment::isDeleted)) {
        return false;
      }
      Segment cleaned = draft.commit();
      cleaned.seal();
      flusher.forceFolder();
      state.replace(group, List.of(cleaned));
      group.forEach(Segment::delete);
      return true;
    }
  }

  private boolean isDue(
      List<Segment> segments, CleaningHistory history, LogConfig config, long nowMs) {
    return !segments.isEmpty()
        && (firstTombstoneOffset < history.offsetPassedBy(nowMs - config.deleteRetentionMs())
            || isDirtyEnough(segments, history.cleanOffset(), config, nowMs));
  }

  /** The leading sealed segments that are stable and old enough. */
  private List<Segment> cleanable(List<Segment> segments, LogConfig config, long nowMs) {
    return segments.subList(0, segments.size() - 1).stream()
        .takeWhile(
            segment ->
                segment.nextOffset() <= state.lastStableOffset()
                    && (config.minCompactionLagMs() == 0
                        || nowMs - segment.summary().newestMs() >= config.minCompactionLagMs()))
        .toList();
  }

  private static boolean isDirtyEnough(
      List<Segment> segments, long cleanOffset, LogConfig config, long nowMs) {
    long totalBytes = 0;
    long dirtyBytes = 0;
    boolean overdue = false;
    for (Segment segment : segments) {
      totalBytes += segment.endPosition();
      if (segment.nextOffset() > cleanOffset) {
        dirtyBytes += segment.endPosition();
        overdue |= nowMs - segment.firstAppendMs() > config.maxCompactionLagMs();
      }
    }
    return dirtyBytes > 0
        && (overdue || dirtyBytes >= config.minCleanableDirtyRatio() * totalBytes);
  }
}
