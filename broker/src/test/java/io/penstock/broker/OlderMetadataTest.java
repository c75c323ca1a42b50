package io.penstock.broker;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.AlterConfigOp;
import org.apache.kafka.clients.admin.ConfigEntry;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.config.ConfigResource;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.apache.kafka.common.serialization.StringSerializer;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** An operator puts back an older copy of the metadata folder. */
class OlderMetadataTest {
  @TempDir Path data;
  @TempDir Path copies;
  private Broker broker;

  @BeforeEach
  void start() {
    broker =
        Broker.start(
            Map.of(
                "log.dirs", data.toString(),
                "listeners", "PLAINTEXT://127.0.0.1:0",
                "log.retention.check.interval.ms", "20"));
  }

  @AfterEach
  void stop() {
    broker.close();
  }

  @Test
  void anUnknownTopicIsSetAsideAndComesBackWithTheNewerMetadata() throws Exception {
    copyMetadata("old");
    Uuid id = create("orders", Map.of());
    send("orders", "a");
    copyMetadata("new");

    restore("old");
    assertThat(data.resolve("set-aside/orders-0." + id)).isNotEmptyDirectory();

    restore("new");
    assertThat(read("orders")).extracting(ConsumerRecord::value).containsExactly("a");
    assertThat(data.resolve("set-aside")).isEmptyDirectory();
  }

  @Test
  void aRaftLogThatHasLostItsTailDeletesNothing() throws Exception {
    Path raftLog = metadataFiles("log_inprogress_").getFirst();
    byte[] withoutTheTail = Files.readAllBytes(raftLog);
    Uuid id = create("orders", Map.of());
    send("orders", "a");
    stop();
    // Only an orderly stop has taken these.
    for (Path snapshot : metadataFiles("snapshot.")) {
      Files.delete(snapshot);
    }
    Files.write(raftLog, withoutTheTail);

    start();

    assertThat(data.resolve("set-aside/orders-0." + id)).isDirectoryContaining("glob:**.log");
  }

  @Test
  void aLogThatWasSetAsideCanTakeTheNewTopicsPlace() throws Exception {
    copyMetadata("old");
    Uuid id = create("orders", Map.of());
    send("orders", "a");
    restore("old");

    Path place = data.resolve("orders-0." + create("orders", Map.of()));
    stop();
    Files.move(place, copies.resolve("empty"));
    Files.move(data.resolve("set-aside/orders-0." + id), place);
    start();

    send("orders", "b");
    assertThat(read("orders")).extracting(ConsumerRecord::value).containsExactly("a", "b");
  }

  @Test
  void neitherProducerIdsNorLeaderEpochsAreUsedTwice() throws Exception {
    create("orders", Map.of());
    copyMetadata("old");
    stop();
    start();
    send("orders", "a");

    restore("old");
    send("orders", "b");

    var records = read("orders");
    assertThat(records).extracting(ConsumerRecord::value).containsExactly("a", "b");
    assertThat(records.getLast().leaderEpoch().get())
        .isGreaterThan(records.getFirst().leaderEpoch().get());
  }

  @Test
  void aFormerRetentionDeletesNothingUntilTheOperatorAgrees() throws Exception {
    create("orders", Map.of("retention.ms", "1"));
    copyMetadata("old");
    try (Admin admin = Admin.create(client())) {
      var keep = new AlterConfigOp(new ConfigEntry("retention.ms", "-1"), AlterConfigOp.OpType.SET);
      var topic = new ConfigResource(ConfigResource.Type.TOPIC, "orders");
      admin.incrementalAlterConfigs(Map.of(topic, List.of(keep))).all().get();
    }
    send("orders", "a");

    restore("old");
    stop();
    start();
    await().during(Duration.ofMillis(300)).until(() -> read("orders").size() == 1);

    Files.delete(data.resolve("cleanup-paused"));
    await().until(() -> read("orders").isEmpty());
  }

  private List<Path> metadataFiles(String prefix) throws IOException {
    try (Stream<Path> files = Files.walk(data.resolve("metadata"))) {
      return files.filter(file -> file.getFileName().toString().startsWith(prefix)).toList();
    }
  }

  private void copyMetadata(String name) throws IOException {
    stop();
    Path metadata = data.resolve("metadata");
    try (Stream<Path> files = Files.walk(metadata)) {
      for (Path file : files.toList()) {
        Files.copy(file, copies.resolve(name).resolve(metadata.relativize(file)));
      }
    }
    start();
  }

  private void restore(String name) throws IOException {
    stop();
    Files.move(data.resolve("metadata"), copies.resolve("before-" + name));
    Files.move(copies.resolve(name), data.resolve("metadata"));
    start();
  }

  private Uuid create(String topic, Map<String, String> configs) throws Exception {
    try (Admin admin = Admin.create(client())) {
      var spec = new NewTopic(topic, 1, (short) 1).configs(configs);
      return admin.createTopics(List.of(spec)).topicId(topic).get();
    }
  }

  private void send(String topic, String value) throws Exception {
    try (var producer =
        new KafkaProducer<>(client(), new StringSerializer(), new StringSerializer())) {
      producer.send(new ProducerRecord<>(topic, value)).get();
    }
  }

  private List<ConsumerRecord<String, String>> read(String topic) {
    TopicPartition partition = new TopicPartition(topic, 0);
    Map<String, Object> settings =
        Map.of(
            "bootstrap.servers", broker.bootstrapServers(),
            "auto.offset.reset", "earliest",
            "fetch.max.wait.ms", "10");
    try (var consumer =
        new KafkaConsumer<>(settings, new StringDeserializer(), new StringDeserializer())) {
      consumer.assign(List.of(partition));
      long end = consumer.endOffsets(List.of(partition)).get(partition);
      List<ConsumerRecord<String, String>> records = new ArrayList<>();
      while (consumer.position(partition) < end) {
        consumer.poll(Duration.ofMillis(100)).forEach(records::add);
      }
      return records;
    }
  }

  private Map<String, Object> client() {
    return Map.of("bootstrap.servers", broker.bootstrapServers());
  }
}
