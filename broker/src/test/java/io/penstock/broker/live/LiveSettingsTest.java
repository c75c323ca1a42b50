package io.penstock.broker.live;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.penstock.broker.Broker;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutionException;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.AlterConfigOp;
import org.apache.kafka.clients.admin.AlterConfigOp.OpType;
import org.apache.kafka.clients.admin.AlterConfigsOptions;
import org.apache.kafka.clients.admin.Config;
import org.apache.kafka.clients.admin.ConfigEntry;
import org.apache.kafka.clients.admin.ConfigEntry.ConfigType;
import org.apache.kafka.clients.admin.DescribeConfigsOptions;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.config.ConfigResource;
import org.apache.kafka.common.errors.InvalidRequestException;
import org.apache.kafka.common.errors.RecordTooLargeException;
import org.apache.kafka.common.serialization.StringSerializer;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class LiveSettingsTest {
  private static final ConfigResource CLUSTER = new ConfigResource(ConfigResource.Type.BROKER, "");
  private static final ConfigResource BROKER = new ConfigResource(ConfigResource.Type.BROKER, "1");
  private static final ConfigResource TOPIC =
      new ConfigResource(ConfigResource.Type.TOPIC, "plain");

  @TempDir static Path folder;
  private static Broker broker;
  private static Admin admin;

  @BeforeAll
  static void startWithATopic() {
    start();
    broker.createTopic(TOPIC.name(), 1, Map.of());
  }

  @AfterAll
  static void stop() {
    admin.close();
    broker.close();
  }

  @AfterEach
  void removeEverySetting() throws Exception {
    for (ConfigResource resource : List.of(BROKER, CLUSTER)) {
      for (ConfigEntry entry : describe(resource).entries()) {
        if (entry.source().name().startsWith("DYNAMIC")) {
          alter(resource, OpType.DELETE, entry.name(), "");
        }
      }
    }
  }

  @Test
  void aDefaultBindsTopicsThatExistUnlessTheyHaveTheirOwnAndOutlivesARestart() throws Exception {
    broker.createTopic("roomy", 1, Map.of("max.message.bytes", "5000"));
    alter(CLUSTER, OpType.SET, "message.max.bytes", "500");
    assertThatThrownBy(() -> send("plain")).hasCauseInstanceOf(RecordTooLargeException.class);
    assertThat(send("roomy")).isZero();

    stop();
    start();

    assertThatThrownBy(() -> send("plain")).hasCauseInstanceOf(RecordTooLargeException.class);
    assertThat(folder.resolve("cleanup-paused")).doesNotExist();
    alter(BROKER, OpType.SET, "message.max.bytes", "5000");
    assertThat(send("plain")).isNotNegative();
    alter(BROKER, OpType.DELETE, "message.max.bytes", "");
    assertThatThrownBy(() -> send("plain")).hasCauseInstanceOf(RecordTooLargeException.class);
  }

  @Test
  void eachLayerIsASynonymInTheOrderInWhichItWins() throws Exception {
    alter(CLUSTER, OpType.SET, "log.retention.ms", "3000000");
    alter(BROKER, OpType.SET, "log.retention.ms", "2000000");

    ConfigEntry ofTopic = describe(TOPIC).get("retention.ms");
    assertThat(ofTopic.value()).isEqualTo("2000000");
    assertThat(ofTopic.synonyms())
        .map(each -> each.source() + " " + each.name() + "=" + each.value())
        .containsExactly(
            "DYNAMIC_BROKER_CONFIG log.retention.ms=2000000",
            "DYNAMIC_DEFAULT_BROKER_CONFIG log.retention.ms=3000000",
            "STATIC_BROKER_CONFIG log.retention.hours=1",
            "DEFAULT_CONFIG log.retention.ms=604800000");
    Config ofBroker = describe(BROKER);
    assertThat(ofBroker.get("log.retention.ms"))
        .returns(ofTopic.synonyms(), ConfigEntry::synonyms)
        .returns(ConfigType.LONG, ConfigEntry::type)
        .returns(false, ConfigEntry::isReadOnly);
    assertThat(ofBroker.get("log.retention.hours"))
        .returns("1", ConfigEntry::value)
        .returns(ConfigType.INT, ConfigEntry::type)
        .returns(true, ConfigEntry::isReadOnly);
    assertThat(describe(CLUSTER).entries())
        .map(entry -> entry.name() + "=" + entry.value())
        .containsExactly("log.retention.ms=3000000");
  }

  @Test
  void aListStartsFromTheValueInForce() throws Exception {
    alter(BROKER, OpType.APPEND, "log.cleanup.policy", "compact");
    assertThat(describe(BROKER).get("log.cleanup.policy").value()).isEqualTo("delete,compact");
    alter(BROKER, OpType.SUBTRACT, "log.cleanup.policy", "compact");
    assertThat(describe(TOPIC).get("cleanup.policy").value()).isEqualTo("delete");
  }

  @Test
  void whatOnlyTunesKafkaIsKeptAndSaysThatItHasNoEffect() throws Exception {
    alter(CLUSTER, OpType.SET, "log.cleaner.threads", "2");

    assertThat(describe(BROKER).get("log.cleaner.threads"))
        .returns("2", ConfigEntry::value)
        .returns(ConfigType.INT, ConfigEntry::type)
        .satisfies(entry -> assertThat(entry.documentation()).contains("no effect"));
  }

  @Test
  void aTrialAndAChangeWithOneBadValueStoreNothing() throws Exception {
    var good =
        new AlterConfigOp(new ConfigEntry("log.cleaner.min.compaction.lag.ms", "9"), OpType.SET);
    var bad =
        new AlterConfigOp(new ConfigEntry("log.cleaner.max.compaction.lag.ms", "8"), OpType.SET);

    admin
        .incrementalAlterConfigs(
            Map.of(CLUSTER, List.of(good)), new AlterConfigsOptions().validateOnly(true))
        .all()
        .get();
    assertThatThrownBy(
            admin.incrementalAlterConfigs(Map.of(CLUSTER, List.of(good, bad))).all()::get)
        .hasCauseInstanceOf(InvalidRequestException.class)
        .hasMessageContaining("must not exceed");

    assertThat(describe(CLUSTER).entries()).isEmpty();
  }

  @ParameterizedTest
  @CsvSource({
    "1, SET, log.retention.hours, 1, set log.retention.ms instead",
    "1, SET, node.id, 2, restart the broker",
    "1, SET, log.retension.ms, 4, no broker setting that has an effect",
    "1, SET, num.io.threads, many, num.io.threads=many is invalid",
    "1, SET, log.segment.bytes, many, log.segment.bytes=many is invalid",
    "1, APPEND, log.segment.bytes, 1, not a list",
    "1, SET, min.insync.replicas, 2, for the whole cluster",
    "1, SET, listener.name.plaintext.log.roll.ms, 2, cannot be set for one listener",
    "1, SET, ssl.keystore.location, a.p12, set listener.name.NAME.ssl.keystore.location",
    "'', SET, listener.name.ssl.ssl.keystore.location, a.p12, name the broker",
    "1, SET, listener.name.plaintext.ssl.keystore.location, a.p12, none of the listeners with TLS",
  })
  void whatWouldHaveNoEffectIsRefused(
      String id, OpType type, String key, String value, String advice) throws Exception {
    assertThatThrownBy(
            () -> alter(new ConfigResource(ConfigResource.Type.BROKER, id), type, key, value))
        .isInstanceOf(ExecutionException.class)
        .hasMessageContaining(advice);

    assertThat(describe(BROKER).entries())
        .noneMatch(entry -> entry.source().name().startsWith("DYNAMIC"));
  }

  private static void start() {
    broker =
        Broker.start(
            Map.of(
                "listeners", "PLAINTEXT://127.0.0.1:0",
                "log.dirs", folder.toString(),
                "metadata.log.max.entries.between.snapshots", "2",
                "log.retention.hours", "1"));
    admin = Admin.create(Map.of("bootstrap.servers", broker.bootstrapServers()));
  }

  private static void alter(ConfigResource resource, OpType type, String key, String value)
      throws Exception {
    var change = new AlterConfigOp(new ConfigEntry(key, value), type);
    admin.incrementalAlterConfigs(Map.of(resource, List.of(change))).all().get();
  }

  private static Config describe(ConfigResource resource) throws Exception {
    var options = new DescribeConfigsOptions().includeSynonyms(true).includeDocumentation(true);
    return admin.describeConfigs(List.of(resource), options).all().get().get(resource);
  }

  private static long send(String topic) throws Exception {
    Map<String, Object> settings = Map.of("bootstrap.servers", broker.bootstrapServers());
    try (var producer =
        new KafkaProducer<>(settings, new StringSerializer(), new StringSerializer())) {
      return producer.send(new ProducerRecord<>(topic, "x".repeat(1000))).get().offset();
    }
  }
}
