package io.penstock.systemtest.streams;

import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.systemtest.harness.Machine;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.concurrent.Callable;
import java.util.stream.IntStream;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.admin.TransactionState;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.KafkaFuture;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.apache.kafka.common.serialization.StringSerializer;
import org.apache.kafka.streams.KafkaStreams;
import org.apache.kafka.streams.StreamsBuilder;

/** One test's topics and instances. Kafka's own clients feed it, and read what it commits. */
final class Application implements AutoCloseable {
  static final int PARTITIONS = 2;
  static final List<String> WORDS = List.of("a", "b", "c", "d", "e", "f", "g", "h");

  final String id = "app" + Uuid.randomUuid();
  final String input = id + "-in";
  final String output = id + "-out";
  final Admin admin;

  private final Path stateFolder;
  private final Properties settings = new Properties();
  private final KafkaProducer<String, String> feeder;
  private final KafkaConsumer<String, String> reader;
  private final List<KafkaStreams> instances = new ArrayList<>();
  private final Map<String, List<String>> results = new HashMap<>();
  private int rounds;

  Application(String servers, Map<String, Object> clients, Path stateFolder) {
    this.stateFolder = stateFolder;
    Map<String, Object> client =
        Map.of(
            "bootstrap.servers",
            servers,
            "isolation.level",
            "read_committed",
            "auto.offset.reset",
            "earliest",
            "fetch.max.wait.ms",
            50,
            "enable.metrics.push",
            false);
    admin = Admin.create(client);
    feeder = new KafkaProducer<>(client, new StringSerializer(), new StringSerializer());
    reader = new KafkaConsumer<>(client, new StringDeserializer(), new StringDeserializer());
    createTopics(input, output);
    reader.assign(partitions(output));

    settings.putAll(clients);
    set("bootstrap.servers", servers);
    set("application.id", id);
    set("default.key.serde", Serdes.StringSerde.class);
    set("default.value.serde", Serdes.StringSerde.class);
    set("statestore.cache.max.bytes", 0); // So that every update is sent on.
    set("commit.interval.ms", 50);
    set("repartition.purge.interval.ms", 50);
    set("linger.ms", 5);
    set("heartbeat.interval.ms", 100);
  }

  static <T> T get(KafkaFuture<T> future) {
    return future.toCompletionStage().toCompletableFuture().join();
  }

  static List<TopicPartition> partitions(String topic) {
    return IntStream.range(0, PARTITIONS).mapToObj(i -> new TopicPartition(topic, i)).toList();
  }

  /** For the instances made from now on. */
  void set(String key, Object value) {
    settings.put(key, value);
  }

  void createTopics(String... names) {
    for (String name : names) {
      get(admin.createTopics(List.of(new NewTopic(name, PARTITIONS, (short) 1))).all());
    }
  }

  /** An instance with no local state, not yet started. */
  KafkaStreams instance(StreamsBuilder builder) {
    set("state.dir", stateFolder.resolve("instance-" + instances.size()).toString());
    var instance = new KafkaStreams(builder.build(), settings);
    instances.add(instance);
    return instance;
  }

  KafkaStreams start(StreamsBuilder builder) {
    KafkaStreams instance = instance(builder);
    instance.start();
    return instance;
  }

  void send(String topic, Long timestampMs, String key, String value) {
    var _ = feeder.send(new ProducerRecord<>(topic, null, timestampMs, key, value));
  }

  void flush() {
    feeder.flush();
  }

  /** Sends each of the {@link #WORDS} so many times, as values under other keys. */
  void feed(int times) {
    for (int i = 0; i < times; i++, rounds++) {
      WORDS.forEach(word -> send(input, null, word + rounds, word));
    }
    flush();
  }

  /** Waits until each word has come out as 1, 2, 3 and so on, once for each time it was fed. */
  void awaitNumbering() {
    List<String> numbers = IntStream.rangeClosed(1, rounds).mapToObj(String::valueOf).toList();
    WORDS.forEach(word -> assertThat(awaitResults(word, rounds)).as(word).isEqualTo(numbers));
  }

  List<String> awaitResults(String key, int count) {
    await(count + " results for " + key, () -> results(key).size() >= count);
    return results(key);
  }

  /** The values committed under the key so far. */
  List<String> results(String key) {
    for (var record : reader.poll(Duration.ZERO)) {
      results.computeIfAbsent(record.key(), first -> new ArrayList<>()).add(record.value());
    }
    return results.getOrDefault(key, List.of());
  }

  /** Waits for the open transaction, and then for its coordinator to give up on it. */
  void awaitAbort() {
    for (var state : List.of(TransactionState.ONGOING, TransactionState.COMPLETE_ABORT)) {
      Machine.await("the transaction to be " + state)
          .until(
              () ->
                  get(admin.listTransactions().all()).stream()
                      .anyMatch(
                          each -> each.transactionalId().startsWith(id) && each.state() == state));
    }
  }

  void await(String what, Callable<Boolean> condition) {
    Machine.await(what)
        .failFast(
            "an instance has failed",
            () -> instances.stream().anyMatch(each -> each.state() == KafkaStreams.State.ERROR))
        .until(condition);
  }

  long offset(TopicPartition partition, OffsetSpec which) {
    return get(admin.listOffsets(Map.of(partition, which)).partitionResult(partition)).offset();
  }

  int members() {
    return get(admin.describeConsumerGroups(List.of(id)).all()).get(id).members().size();
  }

  @Override
  public void close() {
    instances.forEach(instance -> instance.close(Duration.ZERO)); // Side by side.
    instances.forEach(instance -> instance.close(Machine.patience()));
    reader.close();
    feeder.close();
    admin.close();
  }
}
