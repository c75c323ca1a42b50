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
   * checking.
   */
  static void measure(ZeroCopyDriver driver, String topic, long count, Samples samples) {
    long batchesBefore;
    long requests;
    try (Sender sender = driver.sender(topic, Tuning.THROUGHPUT)) {
      var records = new Records(RECORD_BYTES);
      Throughput.produce(sender, records, 1); // Connects.
      batchesBefore = driver.batchesWritten();
      requests = WorkCounts.process().workRequests();
      long startNs = System.nanoTime();
      Throughput.produce(sender, records, count - 1);
      samples.add(
          Metric.WRITE_BANDWIDTH,
          Throughput.millionsPerSecond((count - 1) * RECORD_BYTES, startNs));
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
      samples.add(Metric.READ_REQUESTS, requestsSince(requests) / batches);
    }
  }

  private static double requestsSince(long before) {
    return (double) (WorkCounts.process().workRequests() - before);
  }
}
