package io.penstock.client.metrics;

import io.penstock.link.counts.Sampling;
import io.penstock.link.counts.Tally;

/** The records that polls have returned, of one topic or of all. The consumer's thread counts. */
public final class Consumption {
  private final Tally records;
  private final Tally bytes;
  private int pollRecords;
  private long pollBytes;

  public Consumption(Sampling sampling) {
    records = new Tally(sampling);
    bytes = new Tally(sampling);
  }

  public void publish(MetricGroup group) {
    group.meter("records-consumed", "records returned", records::read);
    group.meter("bytes-consumed", "bytes of records returned", bytes::read);
    group.mean("records-per-request", "records in a poll that had any", records::read);
    group.meanAndMax("fetch-size", "bytes in a poll that had any", bytes::read);
  }

  public Tally records() {
    return records;
  }

  /** Adds some records to the current poll, and returns whether they are its first. */
  public boolean add(int count, long sizeBytes) {
    pollRecords += count;
    pollBytes += sizeBytes;
    return pollRecords == count;
  }

  public void endPoll(long nowNs) {
    records.add(nowNs, pollRecords);
    bytes.add(nowNs, (double) pollBytes);
    pollRecords = 0;
    pollBytes = 0;
  }
}
