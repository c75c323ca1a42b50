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
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import java.util.stream.IntStream;

/** What consumers cost the broker in processor time. */
final class BrokerCost {
  private static final int RECORD_BYTES = 1024;
  private static final int BACKLOG_CONSUMERS = 32;
  private static final int IDLE_CONSUMERS = 100;

  private BrokerCost() {}

  /** Many consumers read one backlog. Their connecting is part of the cost. */
  static void fanOut(Job job, Driver driver, String topic, long count, Samples samples) {
    try (Sender sender = driver.sender(topic, Tuning.THROUGHPUT)) {
      Throughput.produce(sender, new Records(RECORD_BYTES), count);
    }
    long before = cpuNs(job);
    start(
            BACKLOG_CONSUMERS,
            driver,
            topic,
            receiver -> new Records.Check(RECORD_BYTES).receiveUpTo(count, receiver))
        .forEach(CompletableFuture::join);
    double gigabytes = BACKLOG_CONSUMERS * count * RECORD_BYTES / 1e9;
    samples.add(Metric.BROKER_CPU_PER_BYTE, (cpuNs(job) - before) / 1e6 / gigabytes);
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
    Thread.sleep(period);
    for (int run = 0; run < job.runs(); run++) {
      long before = cpuNs(job);
      long startNs = System.nanoTime();
      Thread.sleep(period);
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
    return IntStream.range(0, consumers).mapToObj(_ -> Load.onOwnThread(consumer)).toList();
  }

  private static long cpuNs(Job job) {
    return job.brokerPids().stream()
        .map(pid -> ProcessHandle.of(pid).orElseThrow().info().totalCpuDuration().orElseThrow())
        .mapToLong(Duration::toNanos)
        .sum();
  }
}
