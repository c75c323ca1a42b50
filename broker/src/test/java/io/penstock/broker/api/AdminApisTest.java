package io.penstock.broker.api;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.penstock.broker.Broker;
import io.penstock.broker.network.WireClient;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.AlterConfigOp;
import org.apache.kafka.clients.admin.ConfigEntry;
import org.apache.kafka.clients.admin.DescribeTopicsOptions;
import org.apache.kafka.clients.admin.NewPartitions;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.admin.RecordsToDelete;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.KafkaFuture;
import org.apache.kafka.common.TopicCollection;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.TopicPartitionInfo;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.acl.AclBindingFilter;
import org.apache.kafka.common.config.ConfigResource;
import org.apache.kafka.common.errors.InvalidConfigurationException;
import org.apache.kafka.common.errors.InvalidReplicationFactorException;
import org.apache.kafka.common.errors.InvalidRequestException;
import org.apache.kafka.common.errors.InvalidTopicException;
import org.apache.kafka.common.errors.SecurityDisabledException;
import org.apache.kafka.common.errors.TopicExistsException;
import org.apache.kafka.common.errors.UnknownTopicOrPartitionException;
import org.apache.kafka.common.errors.UnsupportedVersionException;
import org.apache.kafka.common.protocol.ApiKeys;
import org.apache.kafka.common.protocol.ApiMessage;
import org.apache.kafka.common.serialization.StringSerializer;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Kafka's admin client against an embedded broker. */
class AdminApisTest {
  private static Broker broker;
  private static Admin admin;

  @BeforeAll
  static void start(@TempDir Path folder) {
    broker =
        Broker.start(
            Map.of(
                "log.dirs",
                folder.toString(),
                "listeners",
                "PLAINTEXT://127.0.0.1:0",
                "log.retention.hours",
                "1"));
    admin = Admin.create(client());
  }

  @AfterAll
  static void stop() {
    admin.close();
    broker.close();
  }

  @Test
  void aTopicIsCreatedGrownDescribedInPagesAndDeleted() throws Exception {
    Uuid id = admin.createTopics(List.of(new NewTopic("life", 2, (short) 1))).topicId("life").get();
    admin.createPartitions(Map.of("life", NewPartitions.increaseTo(5))).all().get();

    var paged = new DescribeTopicsOptions().partitionSizeLimitPerResponse(2);
    assertThat(
            admin
                .describeTopics(List.of("life"), paged)
                .allTopicNames()
                .get()
                .get("life")
                .partitions())
        .extracting(TopicPartitionInfo::partition)
        .containsExactly(0, 1, 2, 3, 4);
    assertThat(
            admin
                .describeTopics(TopicCollection.ofTopicIds(List.of(id)))
                .allTopicIds()
                .get()
                .get(id)
                .name())
        .isEqualTo("life");

    admin.deleteTopics(TopicCollection.ofTopicIds(List.of(id))).all().get();
    assertFails(admin.deleteTopics(List.of("life")).all(), UnknownTopicOrPartitionException.class);
  }

  @Test
  void eachBadTopicGetsItsOwnError() throws Exception {
    create("taken");

    var results =
        admin
            .createTopics(
                List.of(
                    new NewTopic("taken", 1, (short) 1),
                    new NewTopic("../up", 1, (short) 1),
                    new NewTopic("wide", 1, (short) 2),
                    new NewTopic("odd", 1, (short) 1).configs(Map.of("retention", "1")),
                    new NewTopic("fine", 1, (short) 1)))
            .values();

    assertFails(results.get("taken"), TopicExistsException.class);
    assertFails(results.get("../up"), InvalidTopicException.class);
    assertFails(results.get("wide"), InvalidReplicationFactorException.class);
    assertFails(results.get("odd"), InvalidConfigurationException.class);
    assertThat(admin.listTopics().names().get()).contains("fine").doesNotContain("wide", "odd");
  }

  @Test
  void configsSayWhereTheirValuesCameFrom() throws Exception {
    create("tuned");
    var topic = new ConfigResource(ConfigResource.Type.TOPIC, "tuned");
    var append =
        new AlterConfigOp(
            new ConfigEntry("cleanup.policy", "compact"), AlterConfigOp.OpType.APPEND);
    admin.incrementalAlterConfigs(Map.of(topic, List.of(append))).all().get();

    var config = admin.describeConfigs(List.of(topic)).all().get().get(topic);

    assertThat(Stream.of("cleanup.policy", "retention.ms", "retention.bytes").map(config::get))
        .map(entry -> entry.value() + " " + entry.source())
        .containsExactly(
            "delete,compact DYNAMIC_TOPIC_CONFIG",
            "3600000 STATIC_BROKER_CONFIG",
            "-1 DEFAULT_CONFIG");
    assertThat(admin.listConfigResources().all().get()).contains(topic);
    var thisBroker = new ConfigResource(ConfigResource.Type.BROKER, "1");
    assertFails(
        admin.incrementalAlterConfigs(Map.of(thisBroker, List.of(append))).all(),
        InvalidRequestException.class);
  }

  @Test
  void aProducerCreatesItsTopicWhoseRecordsAreMeasuredAndDeleted() throws Exception {
    var partition = new TopicPartition("auto", 0);
    try (var producer =
        new KafkaProducer<>(client(), new StringSerializer(), new StringSerializer())) {
      for (int i = 0; i < 10; i++) {
        assertThat(producer.send(new ProducerRecord<>("auto", "x".repeat(1000))).get().offset())
            .isEqualTo(i);
      }
    }

    var folder =
        admin.describeLogDirs(List.of(1)).allDescriptions().get().get(1).values().iterator().next();
    admin.deleteRecords(Map.of(partition, RecordsToDelete.beforeOffset(4))).all().get();

    assertThat(folder.replicaInfos().get(partition).size()).isBetween(10_000L, 11_000L);
    assertThat(
            admin
                .listOffsets(Map.of(partition, OffsetSpec.earliest()))
                .partitionResult(partition)
                .get()
                .offset())
        .isEqualTo(4);
  }

  @Test
  void whatIsNotServedFailsAtOnce() {
    assertFails(
        admin.describeDelegationToken().delegationTokens(), UnsupportedVersionException.class);
    assertFails(admin.describeAcls(AclBindingFilter.ANY).values(), SecurityDisabledException.class);
  }

  @Test
  void everyVersionOfEveryAdminApiAnswersAnEmptyRequest() throws IOException {
    try (var client = new WireClient(broker.bootstrapServers())) {
      for (ApiKeys key :
          List.of(
              ApiKeys.API_VERSIONS,
              ApiKeys.METADATA,
              ApiKeys.CREATE_TOPICS,
              ApiKeys.DELETE_TOPICS,
              ApiKeys.CREATE_PARTITIONS,
              ApiKeys.DESCRIBE_CONFIGS,
              ApiKeys.ALTER_CONFIGS,
              ApiKeys.INCREMENTAL_ALTER_CONFIGS,
              ApiKeys.LIST_CONFIG_RESOURCES,
              ApiKeys.DESCRIBE_CLUSTER,
              ApiKeys.DESCRIBE_LOG_DIRS,
              ApiKeys.DELETE_RECORDS,
              ApiKeys.OFFSET_FOR_LEADER_EPOCH)) {
        for (short version : key.allVersions()) {
          ApiMessage response =
              client.call(key.messageType.newRequest(), version, ApiMessage.class);
          assertThat(response.apiKey()).as("%s v%d", key, version).isEqualTo(key.id);
        }
      }
    }
  }

  private static Map<String, Object> client() {
    return Map.of("bootstrap.servers", broker.bootstrapServers());
  }

  private static void create(String topic) throws Exception {
    admin.createTopics(List.of(new NewTopic(topic, 1, (short) 1))).all().get();
  }

  private static void assertFails(KafkaFuture<?> result, Class<? extends Exception> error) {
    assertThatThrownBy(result::get).hasCauseInstanceOf(error);
  }
}
