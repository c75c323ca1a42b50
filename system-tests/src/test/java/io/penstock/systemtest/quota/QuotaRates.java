package io.penstock.systemtest.quota;

import static io.penstock.systemtest.quota.Tenants.CONSUME;
import static io.penstock.systemtest.quota.Tenants.PRODUCE;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;

import io.penstock.systemtest.harness.Machine;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Function;
import java.util.function.LongSupplier;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerRecord;

/**
 * Runs a writer, a consumer and a worker at twice their quotas, beside a writer and a consumer that
 * have none, and measures them all.
 */
final class QuotaRates implements AutoCloseable {
  private static final String HELD = "held";
  private static final String FREE = "free";

  private static final int RECORD_BYTES = 10_000;
  private static final Duration MEASURED = Duration.ofSeconds(10);

  private final Tenants tenants;
  private final int quotaBytes;
  private final ExecutorService threads = Executors.newCachedThreadPool();
  private final List<Future<?>> loops = new ArrayList<>();
  private final Map<String, LongSupplier> records = new LinkedHashMap<>();
  private final long startNs;
  private volatile boolean stopping;

  /** Both topics are led by the first broker, with a replica on each of the others. */
  QuotaRates(Tenants tenants, int quotaBytes, List<Integer> brokers) throws Exception {
    this.tenants = tenants;
    this.quotaBytes = quotaBytes;
    Map<Integer, List<Integer>> replicas = Map.of(0, brokers);
    var topics = List.of(new NewTopic(HELD, replicas), new NewTopic(FREE, replicas));
    tenants.admin.createTopics(topics).all().get();
    tenants.setQuota("held-consumer", CONSUME, (double) quotaBytes);
    tenants.setQuota("held-worker", CONSUME, (double) quotaBytes);
    tenants.setQuota("held-writer", PRODUCE, (double) quotaBytes);

    read("held consumer", tenants.consumer("held-consumer", FREE)::poll);
    read("held worker", tenants.worker("held-worker", FREE)::poll);
    read("free consumer", tenants.consumer(FREE, FREE)::poll);
    startNs = System.nanoTime();
    write("held writer", tenants.producer("held-writer"), HELD);
    write("free writer", tenants.producer(FREE), FREE);
  }

  /** Waits until each client has spent what it had saved up, or made up for a slow start. */
  void warmUp() {
    long warmRecords = 3L * quotaBytes / RECORD_BYTES;
    Map<String, Long> from = new LinkedHashMap<>();
    records.forEach((name, count) -> from.put(name, count.getAsLong()));
    records.forEach(
        (name, count) ->
            Machine.await(name).until(() -> count.getAsLong() > from.get(name) + warmRecords));
    records.forEach(
        (name, count) ->
            Machine.await(name + " to catch up")
                .until(
                    () ->
                        name.startsWith(HELD)
                            || dueBytes() - count.getAsLong() * RECORD_BYTES < quotaBytes));
  }

  void measure(String title) throws Exception {
    warmUp();
    Map<String, Sample> before = new LinkedHashMap<>();
    records.forEach((name, count) -> before.put(name, Sample.of(count)));
    Thread.sleep(MEASURED);
    Map<String, Double> shares = new LinkedHashMap<>();
    records.forEach(
        (name, count) ->
            shares.put(name, Sample.of(count).bytesPerS(before.get(name)) / quotaBytes));
    System.out.printf("%s, as multiples of the quota: %s%n", title, shares);
    shares.forEach(
        (name, share) ->
            assertThat(share)
                .as(name)
                .isCloseTo(name.startsWith(HELD) ? 1 : 2, withinPercentage(10)));
  }

  @Override
  public void close() throws Exception {
    stopping = true;
    threads.shutdown();
    for (Future<?> loop : loops) {
      loop.get();
    }
  }

  /** What each writer should have sent by now. */
  private double dueBytes() {
    return 2.0 * quotaBytes * (System.nanoTime() - startNs) / 1e9;
  }

  private void write(String name, Producer<byte[], byte[]> producer, String topic) {
    records.put(name, () -> QuotaScenarios.endOffset(tenants, topic));
    loops.add(
        threads.submit(
            () -> {
              for (long sent = 0; !stopping; MILLISECONDS.sleep(10)) {
                for (; sent * RECORD_BYTES < dueBytes() && !stopping; sent++) {
                  var _ = producer.send(new ProducerRecord<>(topic, new byte[RECORD_BYTES]));
                }
              }
              return null;
            }));
  }

  private void read(String name, Function<Duration, ConsumerRecords<byte[], byte[]>> poll) {
    var count = new AtomicLong();
    records.put(name, count::get);
    loops.add(
        threads.submit(
            () -> {
              while (!stopping) {
                count.addAndGet(poll.apply(Duration.ofMillis(100)).count());
              }
            }));
  }

  private record Sample(long records, long atNs) {
    static Sample of(LongSupplier count) {
      return new Sample(count.getAsLong(), System.nanoTime());
    }

    double bytesPerS(Sample earlier) {
      return (records - earlier.records) * RECORD_BYTES * 1e9 / (atNs - earlier.atNs);
    }
  }
}
