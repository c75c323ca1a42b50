package io.penstock.bench.load;

import io.penstock.bench.load.Driver.Receiver;
import io.penstock.bench.load.Driver.Sender;
import io.penstock.bench.load.Driver.Tuning;
import org.HdrHistogram.Histogram;

/** One producer's small transactions, every record of which a consumer reads as committed. */
final class TransactionLoad implements AutoCloseable {
  private static final int RECORDS_EACH = 10;

  private final Receiver receiver;
  private final Sender sender;
  private final Records records;
  private final Records.Check check;
  private long sent;

  TransactionLoad(Driver driver, String topic, Shape shape) {
    receiver = driver.receiver(topic, Tuning.TRANSACTIONS);
    sender = driver.sender(topic, Tuning.TRANSACTIONS);
    records = shape.records(0);
    check = shape.check();
  }

  /** Transactions a second, each begun as the last is committed. They are read afterward. */
  double rate(long durationNs) {
    long startNs = System.nanoTime();
    long count = 0;
    long elapsedNs;
    do {
      fill();
      sender.commitTransaction();
      count++;
      elapsedNs = System.nanoTime() - startNs;
    } while (elapsedNs < durationNs);
    check.receiveUpTo(sent, receiver);
    return count * 1e9 / (double) elapsedNs;
  }

  /** From the call that commits, with the records still in the producer, to receipt of the last. */
  Histogram ping(long durationNs) {
    var histogram = new Histogram(3);
    long endNs = System.nanoTime() + durationNs;
    do {
      fill();
      long commitNs = System.nanoTime();
      sender.commitTransaction();
      check.receiveUpTo(sent, receiver);
      histogram.recordValue(System.nanoTime() - commitNs);
    } while (System.nanoTime() - endNs < 0);
    return histogram;
  }

  private void fill() {
    sender.beginTransaction();
    for (int i = 0; i < RECORDS_EACH; i++, sent++) {
      sender.send(records.next());
    }
  }

  @Override
  public void close() {
    sender.close();
    receiver.close();
  }
}
