package io.penstock.storage;

import java.io.IOException;
import java.util.List;

/** Decides when a log is compacted, and how far. Runs on a background thread. */
final class Compactor {
  private final LogState state;
  private final LogFlusher flusher;

  /** The first tombstone that the last pass kept. After a restart it is unknown, hence zero. */
  private long firstTombstoneOffset;

  Compactor(LogState state, LogFlusher flusher) {
    this.state = state;
    this.flusher = flusher;
  }

  void compactIfDue(long nowMs, int maxKeys) {
    LogConfig config = state.config;
    List<Segment> segments = cleanable(config, nowMs);
    if (segments.isEmpty()) {
      return;
    }
    CleaningHistory history = state.cleanings;
    long expiredOffset = history.offsetPassedBy(nowMs - config.deleteRetentionMs());
    if (firstTombstoneOffset >= expiredOffset
        && !isDirtyEnough(segments, history.cleanOffset(), config, nowMs)) {
      return;
    }
    // One pass at a time in a data folder, so that memory does not grow with the thread count.
    synchronized (state.disk) {
      CompactionPass pass = new CompactionPass(state, flusher, segments, expiredOffset, nowMs);
      try {
        if (pass.run(history.cleanOffset(), maxKeys)) {
          firstTombstoneOffset = pass.firstTombstoneOffset();
        }
      } catch (IOException e) {
        state.requireOpen();
        throw new WriteRefusedException(state.folder, e);
      }
    }
  }

  /** The leading sealed segments that are committed and old enough. */
  private List<Segment> cleanable(LogConfig config, long nowMs) {
    List<Segment> segments = state.segments;
    return segments.subList(0, segments.size() - 1).stream()
        .takeWhile(
            segment ->
                segment.nextOffset() <= state.highWatermark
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
