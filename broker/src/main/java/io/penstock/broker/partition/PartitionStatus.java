package io.penstock.broker.partition;

import io.penstock.storage.LatestAbort;
import io.penstock.storage.log.Log;

/** What a replica publishes of itself. The marks mean nothing unless it is {@link #readable}. */
public final class PartitionStatus {
  private boolean serving;
  private boolean following;
  private boolean caughtUp;
  private int leaderEpoch = -1;
  private long generation;
  private long logStartOffset;
  private long highWatermark;
  private long highWatermarkSegment;
  private int highWatermarkPosition;
  private long logEndOffset;
  private long logEndSegment;
  private int logEndPosition;
  private long lastStableOffset;
  private LatestAbort latestAbort = LatestAbort.NONE;

  PartitionStatus() {}

  /** Whether this broker leads the partition, holds its lease and has the log online. */
  public boolean serving() {
    return serving;
  }

  /** Whether consumers may read here: it is {@link #serving}, or follows in sync with its lease. */
  public boolean readable() {
    return serving || following;
  }

  /** Whether the watermark is known to be no lower than any that an earlier leader gave out. */
  public boolean caughtUp() {
    return caughtUp;
  }

  /** The latest epoch in which this broker led or followed, or -1. */
  public int leaderEpoch() {
    return leaderEpoch;
  }

  /** Grows whenever bytes that a reader may hold stop being current. */
  public long generation() {
    return generation;
  }

  public long logStartOffset() {
    return logStartOffset;
  }

  public long highWatermark() {
    return highWatermark;
  }

  /** The base offset of the segment that holds the watermark. */
  public long highWatermarkSegment() {
    return highWatermarkSegment;
  }

  public int highWatermarkPosition() {
    return highWatermarkPosition;
  }

  public long logEndOffset() {
    return logEndOffset;
  }

  /** The base offset of the segment that holds the log end. */
  public long logEndSegment() {
    return logEndSegment;
  }

  public int logEndPosition() {
    return logEndPosition;
  }

  public long lastStableOffset() {
    return lastStableOffset;
  }

  /** No older than any abort that the last stable offset has passed. */
  public LatestAbort latestAbort() {
    return latestAbort;
  }

  /** The offset below which a reader may read. */
  public long offset(ReadLimit limit) {
    return switch (limit) {
      case LAST_STABLE -> lastStableOffset;
      case HIGH_WATERMARK -> highWatermark;
      case LOG_END -> logEndOffset;
    };
  }

  void set(boolean isServing, boolean isCaughtUp, int epoch, Log log) {
    serving = isServing;
    following = false;
    caughtUp = isCaughtUp;
    leaderEpoch = epoch;
    generation = log.generation();
    logStartOffset = log.startOffset();
    highWatermark = log.highWatermark();
    highWatermarkSegment = log.highWatermarkSegmentBaseOffset();
    highWatermarkPosition = log.highWatermarkBytePosition();
    logEndOffset = log.endOffset();
    logEndSegment = log.endSegmentBaseOffset();
    logEndPosition = log.endBytePosition();
    lastStableOffset = log.lastStableOffset();
    latestAbort = log.latestAbort();
  }

  void setFollowing(int epoch, Log log) {
    set(false, false, epoch, log);
    following = true;
  }

  void stopServing() {
    serving = false;
    following = false;
  }

  void copyFrom(PartitionStatus other) {
    serving = other.serving;
    following = other.following;
    caughtUp = other.caughtUp;
    leaderEpoch = other.leaderEpoch;
    generation = other.generation;
    logStartOffset = other.logStartOffset;
    highWatermark = other.highWatermark;
    highWatermarkSegment = other.highWatermarkSegment;
    highWatermarkPosition = other.highWatermarkPosition;
    logEndOffset = other.logEndOffset;
    logEndSegment = other.logEndSegment;
    logEndPosition = other.logEndPosition;
    lastStableOffset = other.lastStableOffset;
    latestAbort = other.latestAbort;
  }

  boolean looksTheSameToConsumers(PartitionStatus other) {
    return highWatermark == other.highWatermark
        && lastStableOffset == other.lastStableOffset
        && serving == other.serving
        && following == other.following
        && leaderEpoch == other.leaderEpoch
        && generation == other.generation
        && logStartOffset == other.logStartOffset;
  }

  boolean endsAt(PartitionStatus other) {
    return logEndOffset == other.logEndOffset && logEndSegment == other.logEndSegment;
  }
}
