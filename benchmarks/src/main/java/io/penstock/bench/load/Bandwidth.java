package io.penstock.bench.load;

import io.penstock.bench.load.Driver.Receiver;
import io.penstock.bench.load.Driver.Sender;
import io.penstock.bench.load.Driver.Tuning;
import io.penstock.bench.report.Metric;
import io.penstock.bench.report.Samples;
import io.penstock.rdma.Ledger;

/** How fast a backlog is read over rdma, and how many work requests a batch takes each way. */
final class Bandwidth {
  private static final int RECORD_BYTES = 1024;

  private Bandwidth() {}

  /** Only the records' values count as read, and the time includes checking them. */
  static void measure(ZeroCopyDriver driver, String topic, long count, Samples samples) {
    long lead = count / 10 + 1;
    long total = lead + count;
    long batchesBefore = driver.batchesWritten();
    long requestsBefore = Ledger.process().workRequests();
    try (Sender sender = driver.sender(topic, Tuning.THROUGHPUT)) {
      Throughput.produce(sender, new Records(RECORD_BYTES), total);
    }
    double batches = (double) (driver.batchesWritten() - batchesBefore);
    long requestsWritten = Ledger.process().workRequests();

    try (Receiver receiver = driver.receiver(topic, Tuning.THROUGHPUT)) {
      var check = new Records.Check(RECORD_BYTES);
      check.receiveUpTo(lead, receiver);
      long leftBytes = (total - check.count()) * RECORD_BYTES;
      long startNs = System.nanoTime();
      check.receiveUpTo(total, receiver);
      samples.add(Metric.READ_BANDWIDTH, Throughput.millionsPerSecond(leftBytes, startNs));
    }
    long requestsRead = Ledger.process().workRequests();
    samples.add(Metric.READ_REQUESTS, (double) (requestsRead - requestsWritten) / batches);
    samples.add(Metric.WRITE_REQUESTS, (double) (requestsWritten - requestsBefore) / batches);
  }
}
