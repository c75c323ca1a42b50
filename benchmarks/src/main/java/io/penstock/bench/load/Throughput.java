package io.penstock.bench.load;

import io.penstock.bench.load.Driver.Receiver;
import io.penstock.bench.load.Driver.Sender;
import io.penstock.bench.load.Driver.Tuning;
import io.penstock.bench.report.Metric;
import io.penstock.bench.report.Samples;
import java.lang.management.ManagementFactory;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import javax.management.JMException;
import javax.management.ObjectName;

/** Rates of producing and consuming. */
final class Throughput {
  private Throughput() {}

  /** Produces, and then consumes. A tenth more goes first, untimed, to connect and fill buffers. */
  static void backlog(Driver driver, String topic, Shape shape, long about, Samples samples) {
    long each = (about + shape.threads() - 1) / shape.threads();
    long count = each * shape.threads();
    long lead = count / 10 + 1;
    try (Sender sender = driver.sender(topic, Tuning.THROUGHPUT)) {
      List<Records> threads = IntStream.range(0, shape.threads()).mapToObj(shape::records).toList();
      begin(sender, threads.get(0), lead);
      measure(
          () -> produceTogether(sender, threads, each),
          count,
          samples,
          Metric.PRODUCE,
          Metric.PRODUCE_GARBAGE);
    }
    try (Receiver receiver = driver.receiver(topic, Tuning.THROUGHPUT)) {
      Records.Check check = shape.check();
      check.receiveUpTo(lead, receiver);
      long left = Math.max(1, lead + count - check.count());
      measure(
          () -> check.receiveUpTo(lead + count, receiver),
          left,
          samples,
          Metric.CONSUME,
          Metric.CONSUME_GARBAGE);
    }
  }

  /** Produces on one thread and consumes on another, until all is acknowledged and received. */
  static void duplex(Driver driver, String topic, int recordBytes, long count, Samples samples) {
    try (Receiver receiver = driver.receiver(topic, Tuning.THROUGHPUT);
        Sender sender = driver.sender(topic, Tuning.THROUGHPUT)) {
      var records = new Records(recordBytes);
      var check = new Records.Check(recordBytes);
      produce(sender, records, 1);
      check.receiveUpTo(1, receiver);

      long startNs = System.nanoTime();
      CompletableFuture<Void> received =
          Load.onOwnThread(() -> check.receiveUpTo(count + 1, receiver));
      produce(sender, records, count);
      received.join();
      samples.add(Metric.THROUGH, millionsPerSecond(count, startNs));
    }
  }

  /**
   * Produces to a new topic, the first record alone. Kafka may refuse a first batch while it
   * becomes the leader and accept the second, after which the first can never be stored.
   */
  static void begin(Sender sender, Records records, long count) {
    produce(sender, records, 1);
    produce(sender, records, count - 1);
  }

  static void produce(Sender sender, Records records, long count) {
    for (long i = 0; i < count; i++) {
      sender.send(records.next());
    }
    sender.sync();
  }

  private static void produceTogether(Sender sender, List<Records> threads, long each) {
    List<CompletableFuture<Void>> others =
        threads.stream()
            .skip(1)
            .map(records -> Load.onOwnThread(() -> produce(sender, records, each)))
            .toList();
    produce(sender, threads.get(0), each);
    others.forEach(CompletableFuture::join);
  }

  static double millionsPerSecond(long count, long startNs) {
    return count * 1e3 / (double) (System.nanoTime() - startNs);
  }

  private static void measure(
      Runnable work, long count, Samples samples, Metric rate, Metric garbage) {
    long before = allocatedBytes();
    long startNs = System.nanoTime();
    work.run();
    samples.add(rate, millionsPerSecond(count, startNs));
    double perRecord = (allocatedBytes() - before) / (double) count;
    samples.add(garbage, Math.rint(100 * perRecord) / 100);
  }

  /**
   * By all threads, ended ones too. Java 17 has the attribute from 17.0.9, but no method in its
   * API.
   */
  private static long allocatedBytes() {
    try {
      return (long)
          ManagementFactory.getPlatformMBeanServer()
              .getAttribute(
                  new ObjectName(ManagementFactory.THREAD_MXBEAN_NAME),
                  "TotalThreadAllocatedBytes");
    } catch (JMException e) {
      throw new IllegalStateException("The benchmark needs Java 17.0.9 or later", e);
    }
  }
}
