package io.penstock.bench.load;

import io.penstock.bench.load.Driver.Receiver;
import io.penstock.bench.load.Driver.Sender;
import io.penstock.bench.load.Driver.Tuning;
import io.penstock.bench.report.Metric;
import io.penstock.bench.report.Samples;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Phaser;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import java.util.stream.IntStream;

/** What consumers cost the broker in processor time. */
final class BrokerCost {
  private static final int RECORD_BYTES = 1024;
  private static final int BACKLOG_CONSUMERS = 32;
  private static final int IDLE_CONSUMERS = 100;
  private static final long SETTLE_NS = 1_000_000_000;
  private static final int MAX_QUIET_STEPS = 50;

  private BrokerCost() {}

  /**
   * Many consumers read one backlog. The cost is given whole, and also from each one's first
   * records to its last, which leaves out the part that does not grow with the bytes.
   */
  static void fanOut(Job job, Driver driver, String topic, long count, Samples samples) {
    try (Sender sender = driver.sender(topic, Tuning.THROUGHPUT)) {
      Throughput.begin(sender, new Records(RECORD_BYTES), count);
    }
    var stages = new Phaser(BACKLOG_CONSUMERS + 1);
    var unread = new AtomicLong();
    long quietNs = settledCpuNs(job);
    List<CompletableFuture<Void>> consumers =
        start(
            BACKLOG_CONSUMERS,
            driver,
            topic,
            receiver -> {
              var check = new Records.Check(RECORD_BYTES);
              check.receiveUpTo(1, receiver);
              unread.addAndGet(count - check.count());
              stages.arriveAndAwaitAdvance(); // All are connected.
              stages.arriveAndAwaitAdvance(); // The clock has started.
              check.receiveUpTo(count, receiver);
              stages.arriveAndAwaitAdvance(); // All have read.
              stages.arriveAndAwaitAdvance(); // The clock has stopped.
            });
    stages.arriveAndAwaitAdvance();
    long connectedNs = settledCpuNs(job);
    stages.arriveAndAwaitAdvance();
    stages.arriveAndAwaitAdvance();
    long readNs = cpuNs(job);
    stages.arriveAndAwaitAdvance();
    consumers.forEach(CompletableFuture::join);

    long wholeNs = cpuNs(job) - quietNs;
    samples.add(Metric.BROKER_CPU_PER_BYTE, msPerGigabyte(wholeNs, BACKLOG_CONSUMERS * count));
    if (unread.get() > 0) {
      samples.add(
          Metric.BROKER_CPU_ONCE_CONNECTED, msPerGigabyte(readNs - connectedNs, unread.get()));
    }
  }

  private static double msPerGigabyte(long cpuNs, long records) {
    return cpuNs / 1e6 / (records * RECORD_BYTES / 1e9);
  }

  /** Many consumers wait for records that never come. */
  static void idle(Job job, Driver driver, String topic, Duration period, Samples samples)
      throws InterruptedException {
    var stop = new AtomicBoolean();
    var connected = new CountDownLatch(IDLE_CONSUMERS);
    try (Sender sender = driver.sender(topic, Tuning.LATENCY)) {
      Throughput.produce(sender, new Records(RECORD_BYTES), 1);
    }
    List<CompletableFuture<Void>> consumers =
        start(
            IDLE_CONSUMERS,
            driver,
            topic,
            receiver -> {
              var check = new Records.Check(RECORD_BYTES);
              check.receiveUpTo(1, receiver);
              connected.countDown();
              while (!stop.get()) {
                receiver.poll(check);
              }
            });
    connected.await();
    // So little runs that it takes long to be compiled, which costs more than running it.
    Thread.sleep(4 * period.toMillis());
    for (int run = 0; run < job.runs(); run++) {
      long before = cpuNs(job);
      long startNs = System.nanoTime();
      Thread.sleep(period.toMillis());
      samples.add(
          Metric.BROKER_CPU,
          100.0 * (cpuNs(job) - before) / (double) (System.nanoTime() - startNs));
    }
    stop.set(true);
    consumers.forEach(CompletableFuture::join);
  }

  private static List<CompletableFuture<Void>> start(
      int consumers, Driver driver, String topic, Consumer<Receiver> work) {
    Runnable consumer =
        () -> {
          try (Receiver receiver = driver.receiver(topic, Tuning.THROUGHPUT)) {
            work.accept(receiver);
          }
        };
    return IntStream.range(0, consumers).mapToObj(ignored -> Load.onOwnThread(consumer)).toList();
  }

  /** Lets the brokers finish making or deleting logs, which a run should not pay for. */
  static void awaitQuiet(Job job) {
    long stepNs = SETTLE_NS / 5;
    for (int steps = 0; steps < MAX_QUIET_STEPS; steps++) {
      long beforeNs = cpuNs(job);
      LockSupport.parkNanos(stepNs);
      if (cpuNs(job) - beforeNs < stepNs / 5) {
        return;
      }
    }
  }

  /** The time used, once the broker has finished compiling what it was last made to run. */
  private static long settledCpuNs(Job job) {
    LockSupport.parkNanos(SETTLE_NS);
    return cpuNs(job);
  }

  private static long cpuNs(Job job) {
    return job.brokerPids().stream()
        .map(pid -> ProcessHandle.of(pid).orElseThrow().info().totalCpuDuration().orElseThrow())
        .mapToLong(Duration::toNanos)
        .sum();
  }
}
