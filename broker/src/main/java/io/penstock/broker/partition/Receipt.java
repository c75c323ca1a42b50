package io.penstock.broker.partition;

/** Where a batch went. {@link Partition#append} fills one in, so that it can be reused. */
public final class Receipt {
  int leaderEpoch;
  long baseOffset;
  long endOffset;
  long appendTimeMs;
  long logStartOffset;

  /** The term in which the batch was accepted. */
  public int leaderEpoch() {
    return leaderEpoch;
  }

  /** The offset of the first record; for a duplicate, where the original is. */
  public long baseOffset() {
    return baseOffset;
  }

  /** The offset after the last record. */
  public long endOffset() {
    return endOffset;
  }

  /** The time the broker stamped on the batch, or -1 if the topic keeps the producer's. */
  public long appendTimeMs() {
    return appendTimeMs;
  }

  public long logStartOffset() {
    return logStartOffset;
  }
}
