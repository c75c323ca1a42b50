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

/** The time from sending a record to receiving it, between one sender and one receiver. */
final class Latency implements AutoCloseable {
  /** 5,000 records a second, which every subject keeps up with. */
  private static final long PACED_INTERVAL_NS = 200_000;

  private static final long QUIET_INTERVAL_NS = 10_000_000;

  /** Bounds the log that a fast subject writes in one run. */
  private static final long MAX_PINGS = 1_000_000;

  private final Receiver receiver;
  private final Sender sender;
  private final Records records;
  private final Records.Check check;

  Latency(Driver driver, String topic, Shape shape) {
    receiver = driver.receiver(topic, Tuning.LATENCY);
    sender = driver.sender(topic, Tuning.LATENCY);
    records = shape.records(0);
    check = shape.check();
    // Enough to touch every partition, so that nobody's first use of one is timed.
    long lead = 20L * shape.partitions();
    Throughput.begin(sender, records, lead);
    check.receiveUpTo(lead, receiver);
  }

  /** One record at a time. */
  Histogram ping(long durationNs) {
    var histogram = new Histogram(3);
    long endNs = System.nanoTime() + durationNs;
    for (long sentNs;
        (sentNs = System.nanoTime()) - endNs < 0 && histogram.getTotalCount() < MAX_PINGS; ) {
      sender.sendNow(records.next());
      check.receiveUpTo(check.count() + 1, receiver);
      histogram.recordValue(System.nanoTime() - sentNs);
    }
    sender.sync();
    return histogram;
  }

  /**
   * At a fixed rate, on one partition. Each record is timed from when it was due, not from when it
   * left, so a stall counts against every record that it held up: there is no coordinated omission.
   *
   * <p>A timer wakes tens of microseconds late, which is more than is being measured, so the sender
   * must spin. It receives while it does, and so takes one core and not two.
   */
  Histogram paced(long durationNs) {
    var histogram = new Histogram(3);
    long count = durationNs / PACED_INTERVAL_NS;
    long first = check.count();
    long startNs = System.nanoTime() + 10 * PACED_INTERVAL_NS;
    for (long sent = 0, received = 0; received < count; ) {
      if (sent == count) {
        sender.sync(); // A writer with no thread of its own may still hold the last records.
        check.receiveUpTo(check.count() + 1, receiver);
      } else if (System.nanoTime() - (startNs + sent * PACED_INTERVAL_NS) >= 0) {
        sender.sendNow(records.next());
        sent++;
      } else {
        Load.yieldCore();
      }
      receiver.poll(check, Duration.ZERO);
      for (; received < check.count() - first; received++) {
        histogram.recordValue(System.nanoTime() - (startNs + received * PACED_INTERVAL_NS));
      }
    }
    sender.sync();
    return histogram;
  }

  /**
   * At 100 records a second on one partition, from a thread that sleeps between them to one that
   * waits in its poll. Everything on the way has gone to sleep by then, so this times the wake-ups.
   */
  Histogram quiet(long durationNs) {
    var histogram = new Histogram(3);
    var sentNs = new AtomicLongArray((int) Math.max(1, durationNs / QUIET_INTERVAL_NS));
    long first = check.count();
    CompletableFuture<Void> sent =
        Load.onOwnThread(
            () -> {
              for (int i = 0; i < sentNs.length(); i++) {
                LockSupport.parkNanos(QUIET_INTERVAL_NS);
                sentNs.set(i, System.nanoTime());
                sender.sendNow(records.next());
              }
              sender.sync();
            });
    for (int i = 0; i < sentNs.length(); i++) {
      check.receiveUpTo(first + i + 1, receiver);
      histogram.recordValue(System.nanoTime() - sentNs.get(i));
    }
    sent.join();
    return histogram;
  }

  @Override
  public void close() {
    sender.close();
    receiver.close();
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
}
