package io.penstock.storage.log;

import io.penstock.storage.LogConfig;
import io.penstock.storage.segment.Segment;
import io.penstock.storage.segment.SegmentSummary;
import java.util.List;

/** Deletes a log's oldest segments by time, by size, or because the log start has passed them. */
final class Retention {
  private Retention() {}

  /** How many leading segments may go, the active one included. */
  static int expiredCount(LogState state, long nowMs) {
    LogConfig config = state.config;
    long remainingBytes = state.sizeBytes();
    int count = 0;
    for (Segment segment : state.segments) {
      SegmentSummary summary = segment.summary();
      remainingBytes -= summary.endPosition();
      boolean tooOld =
          config.retentionMs() >= 0 && nowMs - summary.newestMs() > config.retentionMs();
      boolean tooMuch = config.retentionBytes() >= 0 && remainingBytes >= config.retentionBytes();
      boolean expired =
          summary.nextOffset() <= state.startOffset || (config.delete() && (tooOld || tooMuch));
      if (!expired || summary.nextOffset() > state.highWatermark) {
        break;
      }
      count++;
    }
    return count;
  }

  /** Writes nothing, so that it can free a full disk. */
  static void apply(LogState state, long nowMs) {
    synchronized (state.diskLock) {
      state.requireWritable();
      List<Segment> expired;
      synchronized (state) {
        expired =
            state.segments.subList(
                0, Math.min(expiredCount(state, nowMs), state.segments.size() - 1));
        if (expired.isEmpty()) {
          return;
        }
        state.raiseStartOffset(expired.getLast().nextOffset());
        state.replace(expired, List.of());
      }
      expired.forEach(Segment::delete);
    }
  }
}
