package io.penstock.systemtest.contract;

import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.client.PenstockClient;
import io.penstock.systemtest.harness.Machine;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BooleanSupplier;
import java.util.stream.IntStream;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.ConsumerGroupDescription;
import org.apache.kafka.clients.admin.ListOffsetsOptions;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.admin.TopicDescription;
import org.apache.kafka.clients.consumer.CloseOptions;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.consumer.ShareConsumer;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.IsolationLevel;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.serialization.Deserializer;
import org.apache.kafka.common.serialization.Serializer;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.apache.kafka.common.serialization.StringSerializer;
import org.awaitility.core.ConditionFactory;

/** One test's topics, group and clients. Settings are given as key, value, key, value. */
public final class Fixture implements AutoCloseable {
  static final Duration BRIEFLY = Duration.ofMillis(20);

  private static final AtomicInteger NEXT_NAME = new AtomicInteger();

  private final String testName;
  private final String group;
  private final String bootstrapServers;
  private final Admin admin;
  private final Clients clients;
  private final List<Runnable> closers = new CopyOnWriteArrayList<>();

  Fixture(String testName, String bootstrapServers, Admin admin, Clients clients) {
    this.testName = testName;
    this.bootstrapServers = bootstrapServers;
    this.admin = admin;
    this.clients = clients;
    group = newName();
  }

  static <T> T get(Future<T> future) {
    try {
      return future.get(Machine.patience().toMillis(), TimeUnit.MILLISECONDS);
    } catch (ExecutionException | InterruptedException | TimeoutException e) {
      throw new AssertionError(e);
    }
  }

  /** Why the future failed. */
  static Throwable failureOf(Future<?> future) {
    return assertThat(future)
        .failsWithin(Machine.patience())
        .withThrowableOfType(ExecutionException.class)
        .actual()
        .getCause();
  }

  /** For what Apache Kafka applies some time after it has answered. */
  static ConditionFactory eventually() {
    return Machine.await("the broker to catch up");
  }

  /**
   * The decimal numbers from {@code from} up to {@code to}, which {@link #fill} sends as values.
   */
  static List<String> numbers(int from, int to) {
    return IntStream.range(from, to).mapToObj(Integer::toString).toList();
  }

  /** Polls until at least so many records have come. */
  static <K, V> List<ConsumerRecord<K, V>> poll(Consumer<K, V> consumer, int count) {
    List<ConsumerRecord<K, V>> records = new ArrayList<>();
    pollUntil(
        count + " records",
        () -> {
          consumer.poll(BRIEFLY).forEach(records::add);
          return records.size() >= count;
        });
    return records;
  }

  static List<String> pollValues(Consumer<String, String> consumer, int count) {
    return poll(consumer, count).stream().map(ConsumerRecord::value).toList();
  }

  /** Keeps the consumers polling until the condition holds, and drops what they read. */
  static void pollUntil(String what, BooleanSupplier condition, Consumer<?, ?>... consumers) {
    long deadlineNs = System.nanoTime() + Machine.patience().toNanos();
    while (!condition.getAsBoolean()) {
      assertThat(deadlineNs - System.nanoTime()).as("time left to wait for %s", what).isPositive();
      for (Consumer<?, ?> consumer : consumers) {
        consumer.poll(BRIEFLY);
      }
    }
  }

  Admin admin() {
    return admin;
  }

  String bootstrapServers() {
    return bootstrapServers;
  }

  String group() {
    return group;
  }

  String newName() {
    return testName + "-" + NEXT_NAME.incrementAndGet();
  }

  /** Creates a topic, and waits until it is served. */
  List<TopicPartition> topic(int partitions, String... configs) {
    return topicNamed(newName(), partitions, configs);
  }

  List<TopicPartition> topicNamed(String name, int partitions, String... configs) {
    Map<String, String> settings = new HashMap<>();
    putPairs(settings, configs);
    get(
        admin
            .createTopics(List.of(new NewTopic(name, partitions, (short) 1).configs(settings)))
            .all());
    List<TopicPartition> all =
        IntStream.range(0, partitions).mapToObj(i -> new TopicPartition(name, i)).toList();
    eventually()
        .untilAsserted(() -> all.forEach(partition -> offset(partition, OffsetSpec.latest())));
    return all;
  }

  /** The only partition of a new topic. */
  TopicPartition partition(String... configs) {
    return topic(1, configs).get(0);
  }

  Uuid topicId(TopicPartition partition) {
    return describe(partition.topic()).topicId();
  }

  TopicDescription describe(String topic) {
    return get(admin.describeTopics(List.of(topic)).allTopicNames()).get(topic);
  }

  long offset(TopicPartition partition, OffsetSpec which) {
    return get(admin.listOffsets(Map.of(partition, which)).partitionResult(partition)).offset();
  }

  /** The offset at which a {@code read_committed} consumer would stop. */
  long stableOffset(TopicPartition partition) {
    var committed = new ListOffsetsOptions(IsolationLevel.READ_COMMITTED);
    var result = admin.listOffsets(Map.of(partition, OffsetSpec.latest()), committed);
    return get(result.partitionResult(partition)).offset();
  }

  /** The group's offsets, as Kafka's tools see them. */
  Map<TopicPartition, OffsetAndMetadata> committed() {
    return get(admin.listConsumerGroupOffsets(group).partitionsToOffsetAndMetadata());
  }

  ConsumerGroupDescription describeGroup() {
    return get(admin.describeConsumerGroups(List.of(group)).all()).get(group);
  }

  /** Sends the {@link #numbers} from {@code from} up to {@code to}. */
  void fill(TopicPartition partition, int from, int to) {
    try (Producer<String, String> producer = producer()) {
      numbers(from, to).stream()
          .map(
              value ->
                  producer.send(
                      new ProducerRecord<>(partition.topic(), partition.partition(), null, value)))
          .toList()
          .forEach(Fixture::get);
    }
  }

  Producer<String, String> producer(Object... settings) {
    return producerOf(StringSerializer.class, settings);
  }

  @SuppressWarnings("unchecked") // The serializers among the settings decide the types.
  <V> Producer<String, V> producerOf(
      Class<? extends Serializer<V>> valueSerializer, Object... settings) {
    Map<String, Object> all = writerSettings();
    putPairs(
        all,
        "key.serializer",
        StringSerializer.class,
        "value.serializer",
        valueSerializer,
        "linger.ms",
        0);
    putPairs(all, settings);
    Producer<String, V> producer = (Producer<String, V>) clients.newProducer().apply(all);
    closers.add(() -> producer.close(Duration.ZERO));
    return producer;
  }

  /** A consumer with no group, which starts at the earliest offset. */
  Consumer<String, String> consumer(Object... settings) {
    return consumerOf(StringDeserializer.class, settings);
  }

  <V> Consumer<String, V> consumerOf(
      Class<? extends Deserializer<V>> valueDeserializer, Object... settings) {
    return newConsumer(clients, Map.of("value.deserializer", valueDeserializer), settings);
  }

  /** A {@link #consumer} that is assigned the partition. */
  Consumer<String, String> reader(TopicPartition partition, Object... settings) {
    Consumer<String, String> consumer = consumer(settings);
    consumer.assign(List.of(partition));
    return consumer;
  }

  /** A consumer of this test's group that commits only when told to. */
  Consumer<String, String> member(Object... settings) {
    return memberUsing(clients, settings);
  }

  /** The same with {@code group.protocol=consumer}. */
  Consumer<String, String> newerMember(Object... settings) {
    return newConsumer(
        clients,
        Map.of("group.id", group, "enable.auto.commit", false, "group.protocol", "consumer"),
        settings);
  }

  Consumer<String, String> memberUsing(Clients kind, Object... settings) {
    return newConsumer(
        kind,
        Map.of("group.id", group, "enable.auto.commit", false, "heartbeat.interval.ms", 100),
        settings);
  }

  Clients clients() {
    return clients;
  }

  /** A share consumer of this test's group. */
  @SuppressWarnings("unchecked") // The deserializers among the settings decide the types.
  ShareConsumer<String, String> shareConsumer(Clients kind, Object... settings) {
    Map<String, Object> all = commonSettings(kind);
    putPairs(
        all,
        "key.deserializer",
        StringDeserializer.class,
        "value.deserializer",
        StringDeserializer.class);
    // Kafka's client acknowledges only between fetches, so a long wait would hold up each commit.
    putPairs(all, "group.id", group, "fetch.max.wait.ms", 50);
    putPairs(all, settings);
    var consumer = (ShareConsumer<String, String>) kind.newShareConsumer().apply(all);
    closers.add(() -> consumer.close(Duration.ZERO));
    return consumer;
  }

  /** The zero-copy API, on the transport of this target's clients. */
  PenstockClient client(Object... settings) {
    Map<String, Object> all = writerSettings();
    putPairs(all, settings);
    var client = new PenstockClient(all);
    closers.add(client::close);
    return client;
  }

  RawClient raw() {
    RawClient client = new RawClient(bootstrapServers);
    closers.add(client::close);
    return client;
  }

  @Override
  public void close() {
    for (int i = closers.size() - 1; i >= 0; i--) {
      closers.get(i).run();
    }
  }

  @SuppressWarnings("unchecked") // The deserializers among the settings decide the types.
  private <V> Consumer<String, V> newConsumer(
      Clients kind, Map<String, Object> base, Object... settings) {
    Map<String, Object> all = commonSettings(kind);
    putPairs(
        all,
        "key.deserializer",
        StringDeserializer.class,
        "value.deserializer",
        StringDeserializer.class);
    putPairs(all, "auto.offset.reset", "earliest", "fetch.max.wait.ms", 100);
    all.putAll(base);
    putPairs(all, settings);
    Consumer<String, V> consumer = (Consumer<String, V>) kind.newConsumer().apply(all);
    closers.add(() -> consumer.close(CloseOptions.timeout(Duration.ZERO)));
    return consumer;
  }

  private Map<String, Object> commonSettings(Clients kind) {
    Map<String, Object> settings = new HashMap<>(kind.settings());
    putPairs(
        settings,
        "bootstrap.servers",
        bootstrapServers,
        "retry.backoff.ms",
        20,
        "enable.metrics.push",
        false);
    return settings;
  }

  private Map<String, Object> writerSettings() {
    Map<String, Object> settings = commonSettings(clients);
    // In the guest, a test can keep a transaction open for longer than the default minute.
    settings.put("transaction.timeout.ms", (int) Machine.patience().toMillis());
    return settings;
  }

  @SafeVarargs
  private static <V> void putPairs(Map<String, V> into, V... pairs) {
    for (int i = 0; i < pairs.length; i += 2) {
      into.put((String) pairs[i], pairs[i + 1]);
    }
  }
}
