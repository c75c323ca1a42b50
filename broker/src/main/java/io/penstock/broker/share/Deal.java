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
    private long firstOffset;
    private long lastOffset;
    private int deliveryCount;
    private long batchOffset;
    private int position;
    private int sizeBytes;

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

  private final List<Run> runs = new ArrayList<>(1);
  private final long generation;
  private final long segmentBaseOffset;
  private final int lockMs;
  private int records;

  Deal(long generation, long segmentBaseOffset, int lockMs) {
    this.generation = generation;
    this.segmentBaseOffset = segmentBaseOffset;
    this.lockMs = lockMs;
  }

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

  boolean continuesRun(long firstOffset, int deliveryCount, StoredBatch batch) {
    if (runs.isEmpty()) {
      return false;
    }
    Run last = runs.getLast();
    return last.lastOffset + 1 == firstOffset
        && last.deliveryCount == deliveryCount
        && batch.position() <= last.position + last.sizeBytes;
  }

  void add(long firstOffset, long lastOffset, int deliveryCount, StoredBatch batch) {
    if (!continuesRun(firstOffset, deliveryCount, batch)) {
      var run = new Run();
      run.firstOffset = firstOffset;
      run.deliveryCount = deliveryCount;
      run.batchOffset = batch.baseOffset();
      run.position = batch.position();
      runs.add(run);
    }
    Run last = runs.getLast();
    last.lastOffset = lastOffset;
    last.sizeBytes = batch.position() + batch.sizeBytes() - last.position;
    records += (int) (lastOffset - firstOffset + 1);
  }
}
