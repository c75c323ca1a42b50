package io.penstock.bench.load;

import io.penstock.bench.load.Driver.Sender;
import io.penstock.bench.load.Driver.Tuning;
import io.penstock.bench.report.Metric;
import io.penstock.bench.report.Samples;
import io.penstock.rdma.WorkCounts;

/**
 * How fast a backlog is written and read over rdma, and how many work requests a batch takes each
 * way.
 */
final class Bandwidth {
  private static final int RECORD_BYTES = 1024;

  private Bandwidth() {}

  /**
   * Only the records' values count. A write lasts until its acknowledgement, and a read includes
   * checking. Like perftest, a writer has its memory before the clock starts: a tenth goes first,
   * to connect, borrow a ring and fill the pool of batches.
   */
  static void measure(ZeroCopyDriver driver, String topic, long count, Samples samples) {
    long lead = count / 10 + 1;
    long batchesAtStart = driver.batchesWritten();
    long batchesBefore;
    long requests;
    try (Sender sender = driver.sender(topic, Tuning.THROUGHPUT)) {
      var records = new Records(RECORD_BYTES);
      Throughput.begin(sender, records, lead);
      batchesBefore = driver.batchesWritten();
      requests = WorkCounts.process().workRequests();
      long startNs = System.nanoTime();
      Throughput.produce(sender, records, count - lead);
      samples.add(
          Metric.WRITE_BANDWIDTH,
          Throughput.millionsPerSecond((count - lead) * RECORD_BYTES, startNs));
    }
    double batches = (double) (driver.batchesWritten() - batchesBefore);
    samples.add(Metric.WRITE_REQUESTS, requestsSince(requests) / batches);

    try (ZeroCopyDriver.Reader reader = driver.receiver(topic, Tuning.THROUGHPUT)) {
      // Connects. Rewinding drops what was read ahead, so every byte crosses while the clock runs.
      new Records.Check(RECORD_BYTES).receiveUpTo(1, reader);
      reader.rewind();
      requests = WorkCounts.process().workRequests();
      long startNs = System.nanoTime();
      new Records.Check(RECORD_BYTES).receiveUpTo(count, reader);
      samples.add(
          Metric.READ_BANDWIDTH, Throughput.millionsPerSecond(count * RECORD_BYTES, startNs));
      double allBatches = (double) (driver.batchesWritten() - batchesAtStart);
      samples.add(Metric.READ_REQUESTS, requestsSince(requests) / allBatches);
    }
  }

  private static double requestsSince(long before) {
    return (double) (WorkCounts.process().workRequests() - before);
  }
}
