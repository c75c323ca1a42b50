package io.penstock.client.write;

/** Running totals of an engine, under the same rule of one thread at a time. */
public final class WriteCounts {
  private long batchesSent;
  private long bytesSent;
  private long recordsSent;
  private long recordsRetried;
  private long recordsFailed;
  private long batchesAnswered;
  private long latencyNs;

  void onSent(PendingBatch batch) {
    batchesSent++;
    bytesSent += batch.sizeBytes;
    recordsSent += batch.recordCount;
    if (batch.attempts > 0) {
      recordsRetried += batch.recordCount;
    }
  }

  void onAnswered(long waitedNs) {
    batchesAnswered++;
    latencyNs += waitedNs;
  }

  void onReported(PendingBatch batch) {
    if (batch.failure != null) {
      recordsFailed += batch.recordCount;
    }
  }

  public long batchesSent() {
    return batchesSent;
  }

  public long bytesSent() {
    return bytesSent;
  }

  public long recordsSent() {
    return recordsSent;
  }

  public long recordsRetried() {
    return recordsRetried;
  }

  public long recordsFailed() {
    return recordsFailed;
  }

  public long batchesAnswered() {
    return batchesAnswered;
  }

  /** The sum, over answered batches, of the time from sending to the answer. */
  public long latencyNs() {
    return latencyNs;
  }
}
