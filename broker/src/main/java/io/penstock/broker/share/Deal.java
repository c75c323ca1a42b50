package io.penstock.broker.share;

import java.util.ArrayList;
import java.util.List;

/**
 * The records that a worker gets in one turn: at least one run, in ascending order, all in one
 * segment and below the group's read limit. No run has a marker or, under {@code read_committed},
 * an aborted batch.
 */
public final class Deal {
  /**
   * Consecutive offsets with one delivery count, and the whole batches that hold them. The first
   * and the last batch may have other records too, and compaction may have left offsets unused.
   */
  public static final class Run {
    long firstOffset;
    long lastOffset;
    int deliveryCount;
    long batchOffset;
    int position;
    int sizeBytes;

    public long firstOffset() {
      return firstOffset;
    }

    public long lastOffset() {
      return lastOffset;
    }

    /** Counts this delivery, so it is at least 1. */
    public int deliveryCount() {
      return deliveryCount;
    }

    /** The base offset of the first batch. */
    public long batchOffset() {
      return batchOffset;
    }

    /** Where in the segment the first batch begins. */
    public int position() {
      return position;
    }

    public int sizeBytes() {
      return sizeBytes;
    }
  }

  final List<Run> runs = new ArrayList<>();
  long generation;
  long segmentBaseOffset;
  int records;
  int lockMs;

  Deal() {}

  public int runCount() {
    return runs.size();
  }

  public Run run(int index) {
    return runs.get(index);
  }

  /** The log's generation, in which alone the positions hold. The offsets hold in any. */
  public long generation() {
    return generation;
  }

  public long segmentBaseOffset() {
    return segmentBaseOffset;
  }

  /** How many offsets the runs have. */
  public int records() {
    return records;
  }

  /** How long the locks last, from now or from a renewal. */
  public int lockMs() {
    return lockMs;
  }

  /** The bytes from the start of the first run to the end of the last. */
  public int spanBytes() {
    Run last = runs.getLast();
    return last.position + last.sizeBytes - runs.getFirst().position;
  }
}
