package io.penstock.bench.load;

import io.penstock.bench.load.Driver.Receiver;
import io.penstock.bench.load.Driver.Sender;
import io.penstock.bench.load.Driver.Tuning;
import io.penstock.bench.report.Metric;
import io.penstock.bench.report.Samples;
import io.penstock.bench.report.Samples.Percentile;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLongArray;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;
import org.HdrHistogram.Histogram;

/** The time from sending a record to receiving it. */
final class Latency {
  private static final int RECORD_BYTES = 100;

  /** 5,000 records a second, which every subject keeps up with. */
  private static final long INTERVAL_NS = 200_000;

  private static final long QUIET_INTERVAL_NS = 10_000_000;

  /** Bounds the log that a fast subject writes in one run. */
  private static final long MAX_PINGS = 1_000_000;

  private Latency() {}

  /** One record at a time. */
  static Histogram ping(Driver driver, String topic, Shape shape, long durationNs) {
    var histogram = new Histogram(3);
    try (Receiver receiver = driver.receiver(topic, Tuning.LATENCY);
        Sender sender = driver.sender(topic, Tuning.LATENCY)) {
      Records records = shape.records(0);
      Records.Check check = shape.check();
      // Enough to touch every partition, so that nobody's first use of one is timed.
      long lead = shape.partitions() == 1 ? 1 : 20L * shape.partitions();
      Throughput.begin(sender, records, lead);
      check.receiveUpTo(lead, receiver);

      long endNs = System.nanoTime() + durationNs;
      for (long sentNs; (sentNs = System.nanoTime()) - endNs < 0 && check.count() < MAX_PINGS; ) {
        sender.sendNow(records.next());
        check.receiveUpTo(check.count() + 1, receiver);
        histogram.recordValue(System.nanoTime() - sentNs);
      }
      sender.sync();
    }
    return histogram;
  }

  /**
   * At a fixed rate. Each record is timed from when it was due, not from when it left, so a stall
   * counts against every record that it held up: there is no coordinated omission.
   *
   * <p>A timer wakes tens of microseconds late, which is more than is being measured, so the sender
   * must spin. It receives while it does, and so takes one core and not two.
   */
  static Histogram paced(Driver driver, String topic, long durationNs) {
    long count = durationNs / INTERVAL_NS;
    try (Receiver receiver = driver.receiver(topic, Tuning.LATENCY);
        Sender sender = driver.sender(topic, Tuning.LATENCY)) {
      var records = new Records(RECORD_BYTES);
      var check = new TimingCheck();
      Throughput.produce(sender, records, 1);
      check.receiveUpTo(1, receiver);

      check.startNs = System.nanoTime() + 10 * INTERVAL_NS;
      for (long i = 1; i <= count; i++) {
        receiver.poll(check, Duration.ZERO);
        while (System.nanoTime() - check.dueNs(i) < 0) {
          Load.yieldCore();
          receiver.poll(check, Duration.ZERO);
        }
        sender.sendNow(records.next());
      }
      check.receiveUpTo(count + 1, receiver);
      sender.sync();
      return check.histogram;
    }
  }

  /**
   * At 100 records a second, from a thread that sleeps between them to one that waits in its poll.
   * Everything on the way has gone to sleep by then, so this times the wake-ups.
   */
  static Histogram quiet(Driver driver, String topic, Shape shape, long durationNs) {
    int count = (int) Math.max(1, durationNs / QUIET_INTERVAL_NS);
    var histogram = new Histogram(3);
    var sentNs = new AtomicLongArray(count + 1);
    try (Receiver receiver = driver.receiver(topic, Tuning.LATENCY);
        Sender sender = driver.sender(topic, Tuning.LATENCY)) {
      Records records = shape.records(0);
      Records.Check check = shape.check();
      Throughput.produce(sender, records, 1);
      check.receiveUpTo(1, receiver);

      CompletableFuture<Void> sent =
          Load.onOwnThread(
              () -> {
                for (int i = 1; i <= count; i++) {
                  LockSupport.parkNanos(QUIET_INTERVAL_NS);
                  sentNs.set(i, System.nanoTime());
                  sender.sendNow(records.next());
                }
                sender.sync();
              });
      for (int i = 1; i <= count; i++) {
        check.receiveUpTo(i + 1L, receiver);
        histogram.recordValue(System.nanoTime() - sentNs.get(i));
      }
      sent.join();
    }
    return histogram;
  }

  static void addRun(Histogram run, Samples samples) {
    samples.add(Metric.MEDIAN, run.getValueAtPercentile(50) / 1e3);
    samples.add(Metric.P99, run.getValueAtPercentile(99) / 1e3);
  }

  /** Ten points to each nine, up to 99.99%. */
  static List<Percentile> curve(Histogram all) {
    return IntStream.rangeClosed(0, 40)
        .mapToDouble(step -> 100 * (1 - Math.pow(10, -step / 10.0)))
        .mapToObj(percent -> new Percentile(percent, all.getValueAtPercentile(percent) / 1e3))
        .toList();
  }

  private static final class TimingCheck extends Records.Check {
    final Histogram histogram = new Histogram(3);
    long startNs;

    TimingCheck() {
      super(RECORD_BYTES);
    }

    long dueNs(long sequence) {
      return startNs + sequence * INTERVAL_NS;
    }

    @Override
    void verify(int partition, long firstWord, long lastWord, int length) {
      super.verify(partition, firstWord, lastWord, length);
      if (firstWord > 0) {
        histogram.recordValue(System.nanoTime() - dueNs(firstWord));
      }
    }
  }
}
