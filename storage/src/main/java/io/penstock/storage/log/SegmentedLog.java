package io.penstock.storage.log;

import io.penstock.storage.AbortListing;
import io.penstock.storage.Donor;
import io.penstock.storage.EpochEnd;
import io.penstock.storage.Excerpt;
import io.penstock.storage.LatestAbort;
import io.penstock.storage.LogConfig;
import io.penstock.storage.LogDamagedException;
import io.penstock.storage.LogPosition;
import io.penstock.storage.Origin;
import io.penstock.storage.ProducerState;
import io.penstock.storage.TimedOffset;
import io.penstock.storage.compaction.OffsetMap;
import io.penstock.storage.segment.LogSlice;
import io.penstock.storage.segment.Segment;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Optional;
import org.apache.kafka.common.errors.OffsetOutOfRangeException;
import org.jspecify.annotations.Nullable;

/** A log in segment files. It keeps the watermark, and hands each other job to its part. */
public final class SegmentedLog implements Log {
  private final LogState state;
  private final WatermarkPosition watermark = new WatermarkPosition();
  private final LogAppender appender;
  private final LogReader reader;
  private final AbortLookup aborts;
  private final LogFlusher flusher;
  private final LogTruncator truncator;
  private final Compactor compactor;
  private final LogScrub scrub;
  private final LogRepair repair;
  private volatile boolean closedCleanly;

  SegmentedLog(LogState state) {
    this.state = state;
    appender = new LogAppender(state, watermark);
    reader = new LogReader(state);
    aborts = new AbortLookup(state);
    flusher = new LogFlusher(state);
    truncator = new LogTruncator(state, flusher);
    compactor = new Compactor(state, flusher, aborts);
    scrub = new LogScrub(state);
    repair = new LogRepair(state, flusher);
    locateWatermark(state.highWatermark);
  }

  @Override
  public long appendAsLeader(
      ByteBuffer buffer, int position, Origin origin, int leaderEpoch, long nowMs) {
    return appender.appendAsLeader(buffer, position, origin, leaderEpoch, nowMs);
  }

  @Override
  public long lastAppendTimestamp() {
    return appender.lastAppendTimestamp();
  }

  @Override
  public int appendAsFollower(ByteBuffer buffer, int position, int length, long nowMs) {
    try {
      return appender.appendAsFollower(buffer, position, length, nowMs);
    } catch (OffsetOutOfRangeException e) {
      // The leader compacts only what every replica in sync has, so nobody counts on this copy.
      resetTo(state.startOffset);
      throw e;
    }
  }

  @Override
  public void beginEpoch(int leaderEpoch) {
    synchronized (state) {
      state.epochs.assign(leaderEpoch, state.endOffset);
    }
  }

  @Override
  public boolean advanceHighWatermark(long offset) {
    long target = Math.min(offset, state.endOffset);
    if (target <= state.highWatermark) {
      return false;
    }
    synchronized (state) {
      state.changed = true;
      if (target == state.endOffset) {
        watermark.moveToEnd(state.active());
        state.setHighWatermark(target);
        return true;
      }
      if (watermark.moveToBatch(target)) {
        state.setHighWatermark(target);
        return true;
      }
    }
    locateWatermark(target);
    return true;
  }

  @Override
  public boolean advanceStartOffset(long offset) {
    return state.raiseStartOffset(Math.min(offset, state.highWatermark));
  }

  @Override
  public void roll(long nowMs) {
    appender.roll(0);
  }

  @Override
  public void rollBeforeNextAppend() {
    appender.rollBeforeNextAppend();
  }

  @Override
  public boolean rollIfDue(long nowMs) {
    boolean due = appender.isRollDue(nowMs);
    if (due) {
      appender.roll(0);
    }
    return due;
  }

  @Override
  public void truncateTo(long offset) {
    boolean removes = offset < state.endOffset;
    truncator.truncateTo(offset);
    if (removes) {
      relocateWatermark();
    }
  }

  @Override
  public void resetTo(long offset) {
    truncator.resetTo(offset);
    relocateWatermark();
  }

  @Override
  public long flush() {
    return flusher.flush();
  }

  @Override
  public void checkpoint() {
    flusher.checkpoint();
  }

  @Override
  public boolean needsCheckpoint() {
    synchronized (state) {
      return state.changed;
    }
  }

  @Override
  public boolean needsMaintenance(long nowMs) {
    LogConfig config = state.config;
    synchronized (state) {
      if (state.producers.anyIdleSince(nowMs - config.producerIdExpirationMs())) {
        return true;
      }
    }
    return appender.isRollDue(nowMs)
        || (state.segments.size() > 1 && Retention.expiredCount(state, nowMs) > 0)
        || (config.compact() && compactor.isDue(nowMs));
  }

  @Override
  public boolean maintain(long nowMs) {
    return maintain(nowMs, OffsetMap.MAX_KEYS);
  }

  boolean maintain(long nowMs, int maxKeys) {
    synchronized (compactor) {
      long generation = state.generation;
      LogConfig config = state.config;
      synchronized (state) {
        state.changed |= state.producers.expire(nowMs - config.producerIdExpirationMs());
      }
      Retention.apply(state, nowMs);
      if (config.compact()) {
        compactor.compactIfDue(nowMs, maxKeys);
      }
      return state.generation != generation;
    }
  }

  @Override
  public long scrub(long nowMs, long intervalMs) {
    return scrub.step(nowMs, intervalMs);
  }

  @Override
  public void check(long offset) {
    scrub.check(offset);
  }

  @Override
  public List<LogDamagedException> damage() {
    return scrub.damage();
  }

  @Override
  public Excerpt excerpt(long offset) {
    return repair.excerpt(offset);
  }

  @Override
  public boolean repair(long offset, List<Donor> donors, long nowMs) {
    // Two rewrites of one segment would leave recovery unsure which is current.
    synchronized (compactor) {
      return repair.repair(offset, donors, nowMs);
    }
  }

  @Override
  public void reconfigure(LogConfig config) {
    state.config = config;
  }

  @Override
  public long startOffset() {
    return state.startOffset;
  }

  @Override
  public long endOffset() {
    return state.endOffset;
  }

  @Override
  public long highWatermark() {
    return state.highWatermark;
  }

  @Override
  public long lastStableOffset() {
    return state.lastStableOffset();
  }

  @Override
  public boolean isInTransaction(long producerId, short epoch) {
    synchronized (state) {
      return state.producers.isInTransaction(producerId, epoch);
    }
  }

  @Override
  public long lastMarkerOffset(long producerId) {
    synchronized (state) {
      return state.producers.lastMarkerOffset(producerId);
    }
  }

  @Override
  public List<ProducerState> producers() {
    synchronized (state) {
      return state.producers.describe();
    }
  }

  @Override
  public LatestAbort latestAbort() {
    return state.producers.transactions().latestAbort();
  }

  @Override
  public AbortListing aborts(long fromOffset, long toOffset) {
    return aborts.list(fromOffset, toOffset);
  }

  @Override
  public long flushedOffset() {
    return state.flushedOffset;
  }

  @Override
  public long generation() {
    return state.generation;
  }

  @Override
  public long gapsBelowOffset() {
    return state.gapsBelowOffset;
  }

  @Override
  public long sizeBytes() {
    return state.sizeBytes();
  }

  @Override
  public LogPosition end() {
    return state.end();
  }

  @Override
  public LogPosition highWatermarkPosition() {
    synchronized (state) {
      return new LogPosition(
          state.highWatermark, watermark.segmentBaseOffset(), watermark.position());
    }
  }

  @Override
  public long endSegmentBaseOffset() {
    return state.active().baseOffset();
  }

  @Override
  public int endBytePosition() {
    return state.active().endPosition();
  }

  @Override
  public long highWatermarkSegmentBaseOffset() {
    return watermark.segmentBaseOffset();
  }

  @Override
  public int highWatermarkBytePosition() {
    return watermark.position();
  }

  @Override
  public int latestEpoch() {
    synchronized (state) {
      return state.epochs.latest();
    }
  }

  @Override
  public int epochAt(long offset) {
    synchronized (state) {
      return state.epochs.epochAt(offset);
    }
  }

  @Override
  public EpochEnd endOffsetFor(int leaderEpoch) {
    synchronized (state) {
      return state.epochs.endOffsetFor(leaderEpoch, state.endOffset);
    }
  }

  @Override
  public LogPosition locate(long offset) {
    return reader.locate(offset);
  }

  @Override
  public LogSlice read(long offset, long limitOffset, int maxBytes, boolean atLeastOneBatch) {
    return reader.read(offset, limitOffset, maxBytes, atLeastOneBatch);
  }

  @Override
  public Optional<TimedOffset> findByTime(long timestamp, long limitOffset) {
    return reader.findByTime(timestamp, limitOffset);
  }

  @Override
  public Optional<TimedOffset> findMaxTimestamp(long limitOffset) {
    return reader.findMaxTimestamp(limitOffset);
  }

  @Override
  public @Nullable Segment retainSegment(long offset) {
    return state.retainFloor(offset);
  }

  @Override
  public void close() {
    synchronized (state.diskLock) {
      if (state.closed) {
        return;
      }
      try {
        scrub.save();
        flusher.checkpoint();
        closedCleanly = true;
      } finally {
        abandon();
      }
    }
  }

  public boolean isClosed() {
    return state.closed;
  }

  public boolean closedCleanly() {
    return closedCleanly;
  }

  /** Closes without writing anything, as a crash would. */
  public void abandon() {
    synchronized (state.diskLock) {
      state.closed = true;
      state.segments.forEach(Segment::close);
    }
  }

  /** Closes, and deletes the segments, which their readers keep until they release them. */
  public void deleteSegments() {
    abandon();
    // Waits for a compaction pass to notice, so that it creates no more files.
    synchronized (compactor) {
      List<Segment> segments = state.segments;
      state.replace(segments, segments);
      segments.forEach(Segment::delete);
    }
  }

  private void relocateWatermark() {
    synchronized (state) {
      watermark.forgetBatches();
    }
    locateWatermark(state.highWatermark);
  }

  private void locateWatermark(long offset) {
    LogPosition found = reader.locate(offset);
    synchronized (state) {
      watermark.moveTo(found.segmentBaseOffset(), found.position());
      state.setHighWatermark(offset);
    }
  }
}
