package io.penstock.bench.load;

import static java.util.concurrent.TimeUnit.MINUTES;

import io.penstock.bench.load.Driver.Sender;
import io.penstock.bench.load.Driver.Tuning;
import io.penstock.bench.report.Metric;
import io.penstock.bench.report.Samples;
import io.penstock.streams.PenstockClientSupplier;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.common.utils.Bytes;
import org.apache.kafka.streams.KafkaStreams;
import org.apache.kafka.streams.StreamsBuilder;
import org.apache.kafka.streams.Topology;
import org.apache.kafka.streams.errors.StreamsUncaughtExceptionHandler.StreamThreadExceptionResponse;
import org.apache.kafka.streams.kstream.Consumed;
import org.apache.kafka.streams.kstream.Grouped;
import org.apache.kafka.streams.kstream.Materialized;
import org.apache.kafka.streams.kstream.Produced;
import org.apache.kafka.streams.state.KeyValueStore;

/**
 * One run of a Kafka Streams job with default settings. It regroups a backlog of everyday records
 * by account, through a repartition topic, and keeps each account's bytes in a RocksDB store.
 */
final class StreamsLoad {
  private static final int ACCOUNTS = 10_000;
  private static final long PATIENCE_MINUTES = 10;

  private final Job job;
  private final String input;
  private final String output;
  private final long count;

  /** Has the rate, once the last record has been added up. */
  private final CompletableFuture<Double> rate = new CompletableFuture<>();

  // Of the one stream thread.
  private long startNs;
  private long read;
  private long added;

  private StreamsLoad(Job job, String input, String output, long count) {
    this.job = job;
    this.input = input;
    this.output = output;
    this.count = count;
  }

  /** Times it from the first record that it reads, and so leaves out forming the group. */
  static void measure(Job job, Driver driver, String input, long count, Samples samples) {
    try (Sender sender = driver.sender(input, Tuning.THROUGHPUT)) {
      Throughput.begin(sender, job.shape().records(0), count);
    }
    String output = driver.createTopic();
    try {
      var load = new StreamsLoad(job, input, output, count);
      samples.add(Metric.THROUGH, load.run(driver));
      load.checkTotals();
    } finally {
      driver.deleteTopic(output);
    }
  }

  private double run(Driver driver) {
    var streams = new KafkaStreams(topology(), settings());
    streams.setUncaughtExceptionHandler(
        failure -> {
          rate.completeExceptionally(failure);
          return StreamThreadExceptionResponse.SHUTDOWN_CLIENT;
        });
    double measured;
    try (streams) {
      streams.start();
      measured = rate.orTimeout(PATIENCE_MINUTES, MINUTES).join();
    }
    streams.cleanUp();
    driver.deleteTopic(input + "-accounts-repartition");
    driver.deleteTopic(input + "-totals-changelog");
    return measured;
  }

  private Properties settings() {
    var settings = new Properties();
    settings.putAll(job.settings());
    settings.put("application.id", input);
    settings.put("replication.factor", job.replicas());
    if (job.api() != Job.Api.STOCK) {
      settings.put("default.client.supplier", PenstockClientSupplier.class);
    }
    return settings;
  }

  private Topology topology() {
    var builder = new StreamsBuilder();
    builder.stream(input, Consumed.with(Serdes.Long(), Serdes.ByteArray()))
        .groupBy(this::accountOf, Grouped.with("accounts", Serdes.Long(), Serdes.ByteArray()))
        .aggregate(
            () -> 0L,
            this::add,
            Materialized.<Long, Long, KeyValueStore<Bytes, byte[]>>as("totals")
                .withValueSerde(Serdes.Long()))
        .toStream()
        .to(output, Produced.with(Serdes.Long(), Serdes.Long()));
    return builder.build();
  }

  private Long accountOf(Long sequence, byte[] value) {
    if (read++ == 0) {
      startNs = System.nanoTime();
    }
    return (long) Records.pick(sequence, ACCOUNTS);
  }

  private Long add(Long account, byte[] value, Long totalBytes) {
    if (++added == count) {
      rate.complete(Throughput.millionsPerSecond(count, startNs));
    }
    return totalBytes + value.length;
  }

  /** Fails unless the output ends with every account's true total. */
  private void checkTotals() {
    Map<Long, Long> expected = new HashMap<>();
    Records records = job.shape().records(0);
    for (long sequence = 0; sequence < count; sequence++) {
      expected.merge(
          (long) Records.pick(sequence, ACCOUNTS), (long) records.next().length, Long::sum);
    }
    Map<Long, Long> totals = new HashMap<>();
    try (Consumer<byte[], byte[]> consumer = KafkaClients.consumer(job, Tuning.THROUGHPUT)) {
      List<TopicPartition> partitions = ScratchTopics.partitions(output, job.shape().partitions());
      consumer.assign(partitions);
      Map<TopicPartition, Long> ends = consumer.endOffsets(partitions);
      while (partitions.stream()
          .anyMatch(each -> consumer.position(each) < ends.getOrDefault(each, 0L))) {
        for (var record : consumer.poll(Duration.ofSeconds(1))) {
          totals.put(
              ByteBuffer.wrap(record.key()).getLong(), ByteBuffer.wrap(record.value()).getLong());
        }
      }
    }
    if (!totals.equals(expected)) {
      throw new IllegalStateException("The job's totals differ from those of its input");
    }
  }
}
