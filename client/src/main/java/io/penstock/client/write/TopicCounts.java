package io.penstock.client.write;

import io.penstock.link.counts.Sampling;
import io.penstock.link.counts.Tally;

/** What an engine has sent to one topic, or to all. Each value is a batch's. */
public final class TopicCounts {
  public final Tally records;
  public final Tally bytes;
  public final Tally uncompressedBytes;
  public final Tally retriedRecords;
  public final Tally failedRecords;

  /** How many lanes count here. */
  int lanes;

  TopicCounts(Sampling sampling) {
    records = new Tally(sampling);
    bytes = new Tally(sampling);
    uncompressedBytes = new Tally(sampling);
    retriedRecords = new Tally(sampling);
    failedRecords = new Tally(sampling);
  }

  void onSent(PendingBatch batch, long nowNs) {
    records.add(nowNs, batch.recordCount);
    bytes.add(nowNs, batch.sizeBytes);
    uncompressedBytes.add(nowNs, batch.uncompressedBytes);
    if (batch.attempts > 0) {
      retriedRecords.add(nowNs, batch.recordCount);
    }
  }
}
