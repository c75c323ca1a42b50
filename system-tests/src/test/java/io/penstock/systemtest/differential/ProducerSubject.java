package io.penstock.systemtest.differential;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.penstock.systemtest.harness.Machine;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewPartitions;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.consumer.CloseOptions;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.Callback;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.clients.producer.RecordMetadata;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.StringDeserializer;

/** A producer, its own topics, and what became of its records, in words that runs can share. */
final class ProducerSubject implements AutoCloseable {
  /** The topics, which between them refuse records in every way. */
  @SuppressWarnings("ImmutableEnumChecker") // Map.of is immutable.
  enum Topic {
    PLAIN(2, Map.of("retention.ms", "-1")),
    STRICT(1, Map.of("cleanup.policy", "compact", "message.timestamp.before.max.ms", "3600000")),
    SMALL(1, Map.of("retention.ms", "-1", "max.message.bytes", "2000")),
    STAMPED(1, Map.of("message.timestamp.type", "LogAppendTime", "compression.type", "zstd"));

    final int partitions;
    private final Map<String, String> configs;

    Topic(int partitions, Map<String, String> configs) {
      this.partitions = partitions;
      this.configs = configs;
    }
  }

  private static final AtomicInteger NEXT_NAME = new AtomicInteger();

  final Producer<Object, Object> producer;

  private final String prefix = "produced-" + NEXT_NAME.incrementAndGet() + "-";
  private final long startMs = System.currentTimeMillis();
  private final String servers;
  private final Admin admin;
  private final Map<Topic, Integer> partitionCounts = new TreeMap<>();
  private final List<Future<RecordMetadata>> unreported = new ArrayList<>();

  /** By partition, since only there is their order promised. */
  private final Map<String, List<String>> callbacks = new ConcurrentSkipListMap<>();

  ProducerSubject(
      String servers,
      Admin admin,
      Function<Map<String, Object>, Producer<Object, Object>> newProducer,
      Map<String, Object> settings) {
    this.servers = servers;
    this.admin = admin;
    for (Topic topic : Topic.values()) {
      partitionCounts.put(topic, topic.partitions);
    }
    create(List.of(Topic.values()));
    Map<String, Object> all = new HashMap<>(settings);
    all.put("bootstrap.servers", servers);
    producer = newProducer.apply(all);
  }

  String name(Topic topic) {
    return prefix + topic;
  }

  String send(ProducerRecord<Object, Object> record, boolean withCallback) {
    String number = "#" + unreported.size();
    Callback callback =
        (metadata, failure) ->
            callbacks
                .computeIfAbsent(placeOf(metadata), _ -> new CopyOnWriteArrayList<>())
                .add(number + " " + describe(metadata) + (failure == null ? "" : nameOf(failure)));
    Future<RecordMetadata> future = producer.send(record, withCallback ? callback : null);
    unreported.add(future);
    return number + " " + outcomeOf(future);
  }

  /** The futures and callbacks since the last report. */
  String report() {
    String text = unreported.stream().map(this::outcomeOf).toList() + ", callbacks " + callbacks;
    unreported.clear();
    callbacks.clear();
    return text;
  }

  void grow(Topic topic, int partitions) {
    get(admin.createPartitions(Map.of(name(topic), NewPartitions.increaseTo(partitions))).all());
    partitionCounts.put(topic, partitions);
    awaitServed();
  }

  void createAgain(Topic topic) {
    get(admin.deleteTopics(List.of(name(topic))).all());
    create(List.of(topic));
  }

  /** Every record in the topics, as Kafka's consumer reads it. */
  Map<String, List<String>> stored() {
    Map<String, Object> settings =
        Map.of(
            "bootstrap.servers",
            servers,
            "auto.offset.reset",
            "earliest",
            "fetch.max.wait.ms",
            10,
            "enable.metrics.push",
            false);
    Consumer<String, String> consumer =
        new KafkaConsumer<>(settings, new StringDeserializer(), new StringDeserializer());
    try {
      List<TopicPartition> partitions = partitions();
      consumer.assign(partitions);
      Map<TopicPartition, Long> ends = consumer.endOffsets(partitions);
      Map<String, List<String>> records = new TreeMap<>();
      Machine.await("the stored records")
          .pollInterval(Duration.ofMillis(1))
          .until(
              () -> {
                for (var record : consumer.poll(Duration.ofMillis(20))) {
                  records
                      .computeIfAbsent(
                          placeOf(record.topic(), record.partition()), _ -> new ArrayList<>())
                      .add(describe(record));
                }
                return partitions.stream().allMatch(p -> consumer.position(p) == ends.get(p));
              });
      return records;
    } finally {
      consumer.close(CloseOptions.timeout(Duration.ZERO));
    }
  }

  @Override
  public void close() {
    producer.close(Duration.ZERO);
    get(admin.deleteTopics(partitionCounts.keySet().stream().map(this::name).toList()).all());
  }

  private void create(List<Topic> topics) {
    List<NewTopic> all =
        topics.stream()
            .map(t -> new NewTopic(name(t), partitionCounts.get(t), (short) 1).configs(t.configs))
            .toList();
    get(admin.createTopics(all).all());
    awaitServed();
  }

  /** Apache Kafka's broker hears of a change some time after its controller has answered. */
  private void awaitServed() {
    var ends = partitions().stream().collect(Collectors.toMap(p -> p, _ -> OffsetSpec.latest()));
    Machine.await("the topics to be served")
        .untilAsserted(() -> get(admin.listOffsets(ends).all()));
  }

  private List<TopicPartition> partitions() {
    return partitionCounts.keySet().stream()
        .flatMap(
            topic ->
                IntStream.range(0, partitionCounts.get(topic))
                    .mapToObj(index -> new TopicPartition(name(topic), index)))
        .toList();
  }

  private String outcomeOf(Future<RecordMetadata> future) {
    try {
      return future.isDone() ? placeOf(future.get()) + describe(future.get()) : "pending";
    } catch (ExecutionException e) {
      return nameOf(e.getCause());
    } catch (InterruptedException e) {
      throw new AssertionError(e);
    }
  }

  private static String nameOf(Throwable failure) {
    return failure.getClass().getSimpleName();
  }

  private String placeOf(RecordMetadata metadata) {
    return placeOf(metadata.topic(), metadata.partition());
  }

  private String placeOf(String topic, int partition) {
    return topic.replace(prefix, "") + "/" + partition;
  }

  private String describe(RecordMetadata metadata) {
    return "(offset %d, time %s, bytes %d+%d)"
        .formatted(
            metadata.offset(),
            describeTime(metadata.timestamp()),
            metadata.serializedKeySize(),
            metadata.serializedValueSize());
  }

  private String describe(ConsumerRecord<String, String> record) {
    return "(offset %d, %s %s, key %s, value hash %d, headers %s)"
        .formatted(
            record.offset(),
            record.timestampType(),
            describeTime(record.timestamp()),
            record.key(),
            Objects.hashCode(record.value()),
            Arrays.toString(record.headers().toArray()));
  }

  private String describeTime(long timeMs) {
    return timeMs >= startMs && timeMs <= System.currentTimeMillis() ? "now" : "" + timeMs;
  }

  private static void get(Future<?> future) {
    try {
      future.get(Machine.patience().toMillis(), MILLISECONDS);
    } catch (ExecutionException | InterruptedException | TimeoutException e) {
      throw new AssertionError(e);
    }
  }
}
