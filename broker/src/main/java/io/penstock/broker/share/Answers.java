package io.penstock.broker.share;

import java.util.Arrays;

/**
 * Verdicts on ranges of offsets, which must ascend and not overlap. The share-partition checks
 * that, so a transport may pass on whatever a worker wrote.
 */
public final class Answers {
  private long[] bounds = new long[8];
  private Verdict[] verdicts = new Verdict[4];
  private int size;

  /** Adds a range, both ends included. */
  public Answers add(long firstOffset, long lastOffset, Verdict verdict) {
    if (size == verdicts.length) {
      bounds = Arrays.copyOf(bounds, 4 * size);
      verdicts = Arrays.copyOf(verdicts, 2 * size);
    }
    bounds[2 * size] = firstOffset;
    bounds[2 * size + 1] = lastOffset;
    verdicts[size++] = verdict;
    return this;
  }

  public Answers clear() {
    size = 0;
    return this;
  }

  public int size() {
    return size;
  }

  long firstOffset(int index) {
    return bounds[2 * index];
  }

  long lastOffset(int index) {
    return bounds[2 * index + 1];
  }

  Verdict verdict(int index) {
    return verdicts[index];
  }
}
