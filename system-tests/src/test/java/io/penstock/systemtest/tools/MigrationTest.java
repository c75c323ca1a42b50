package io.penstock.systemtest.tools;

import static io.penstock.systemtest.tools.Topics.get;
import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.systemtest.harness.ApacheKafka;
import io.penstock.systemtest.harness.BrokerProcess;
import io.penstock.systemtest.harness.Child;
import io.penstock.systemtest.harness.Machine;
import io.penstock.systemtest.harness.Peers;
import io.penstock.systemtest.harness.Rig;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.admin.RecordsToDelete;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.config.ConfigResource;
import org.apache.kafka.common.header.Header;
import org.apache.kafka.common.header.internals.RecordHeader;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Follows docs/migration.md, with the very settings that it shows. */
@Tag("long")
class MigrationTest {
  @RegisterExtension static final Rig rig = new Rig();

  private static final TopicPartition ORDERS = new TopicPartition("orders", 1);

  @Test
  void mirrorMakerCopiesATopicAndItsGroupsOffsets() throws IOException {
    ApacheKafka kafka = ApacheKafka.launch(rig, Map.of());
    BrokerProcess penstock = rig.broker().start();
    String source = kafka.awaitReady().bootstrapServers();
    Admin sourceAdmin = rig.admin(source);
    rig.createTopic(
        source,
        new NewTopic(ORDERS.topic(), 2, (short) 1).configs(Map.of("retention.ms", "123456789")));
    Topics.write(source, IntStream.range(0, 100).mapToObj(MigrationTest::order).toList());
    // The copy starts at offset 0, so the groups' offsets have to be translated.
    get(sourceAdmin.deleteRecords(Map.of(ORDERS, RecordsToDelete.beforeOffset(20))).all());
    get(
        sourceAdmin
            .alterConsumerGroupOffsets("drained", Map.of(ORDERS, new OffsetAndMetadata(100)))
            .all());
    get(
        sourceAdmin
            .alterConsumerGroupOffsets("lagging", Map.of(ORDERS, new OffsetAndMetadata(70)))
            .all());

    Path settings =
        Files.writeString(
            rig.newFolder("mirror").resolve("mirror.properties"),
            documentedSettings()
                .replace("kafka.example:9092", source)
                .replace("penstock.example:9092", penstock.bootstrapServers()));
    Child mirror =
        rig.java(
                Peers.mirrorMaker(),
                "org.apache.kafka.connect.mirror.MirrorMaker",
                settings.toString())
            .jvmOptions("-Dorg.slf4j.simpleLogger.defaultLogLevel=warn")
            .start();

    Admin target = penstock.admin();
    Machine.await("the offsets")
        .pollInterval(Duration.ofMillis(250))
        .failFast(() -> !mirror.isAlive())
        .untilAsserted(
            () -> {
              assertThat(Topics.committed(target, "drained")).containsEntry(ORDERS, 80L);
              assertThat(Topics.committed(target, "lagging").get(ORDERS)).isBetween(1L, 50L);
            });
    get(
        sourceAdmin
            .alterConsumerGroupOffsets("late", Map.of(ORDERS, new OffsetAndMetadata(100)))
            .all());
    Machine.await("a group that appeared after the mirror had started")
        .pollInterval(Duration.ofMillis(250))
        .failFast(() -> !mirror.isAlive())
        .untilAsserted(
            () -> assertThat(Topics.committed(target, "late")).containsEntry(ORDERS, 80L));
    assertThat(contents(penstock.bootstrapServers())).hasSize(80).isEqualTo(contents(source));
    ConfigResource topic = new ConfigResource(ConfigResource.Type.TOPIC, ORDERS.topic());
    assertThat(
            get(target.describeConfigs(List.of(topic)).all())
                .get(topic)
                .get("retention.ms")
                .value())
        .isEqualTo("123456789");
    assertThat(get(sourceAdmin.listTopics().names()))
        .as("topics of the old cluster")
        .containsExactly(ORDERS.topic());
  }

  private static ProducerRecord<String, String> order(int number) {
    List<Header> headers = List.of(new RecordHeader("number", new byte[] {(byte) number}));
    return new ProducerRecord<>(
        ORDERS.topic(), ORDERS.partition(), "key" + number, "value" + number, headers);
  }

  private static List<List<Object>> contents(String servers) {
    return Topics.read(servers, ORDERS).stream()
        .map(
            record ->
                List.<Object>of(record.key(), record.value(), record.headers(), record.timestamp()))
        .toList();
  }

  private static String documentedSettings() throws IOException {
    String page = Files.readString(Machine.checkout().resolve("docs/migration.md"));
    return Pattern.compile("```properties\n(.*?)```", Pattern.DOTALL)
        .matcher(page)
        .results()
        .findFirst()
        .orElseThrow()
        .group(1);
  }
}
