package io.penstock.systemtest.contract;

import static io.penstock.systemtest.contract.Fixture.eventually;
import static io.penstock.systemtest.contract.Fixture.failureOf;
import static io.penstock.systemtest.contract.Fixture.get;
import static io.penstock.systemtest.contract.RawClient.batch;
import static org.apache.kafka.clients.admin.RecordsToDelete.beforeOffset;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.Future;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.AlterConfigOp;
import org.apache.kafka.clients.admin.AlterConfigOp.OpType;
import org.apache.kafka.clients.admin.Config;
import org.apache.kafka.clients.admin.ConfigEntry;
import org.apache.kafka.clients.admin.ConfigEntry.ConfigSource;
import org.apache.kafka.clients.admin.CreateTopicsOptions;
import org.apache.kafka.clients.admin.CreateTopicsResult;
import org.apache.kafka.clients.admin.DescribeClusterResult;
import org.apache.kafka.clients.admin.NewPartitions;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicCollection;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.config.ConfigResource;
import org.apache.kafka.common.errors.ApiException;
import org.apache.kafka.common.errors.InvalidConfigurationException;
import org.apache.kafka.common.errors.InvalidPartitionsException;
import org.apache.kafka.common.errors.InvalidReplicaAssignmentException;
import org.apache.kafka.common.errors.InvalidReplicationFactorException;
import org.apache.kafka.common.errors.InvalidRequestException;
import org.apache.kafka.common.errors.InvalidTopicException;
import org.apache.kafka.common.errors.PolicyViolationException;
import org.apache.kafka.common.errors.TopicExistsException;
import org.apache.kafka.common.errors.UnknownTopicOrPartitionException;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.record.internal.MemoryRecords;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Topics, their configs, and the cluster. */
interface AdminContract {
  static Config configOf(Fixture fixture, String topic) {
    ConfigResource resource = new ConfigResource(ConfigResource.Type.TOPIC, topic);
    return get(fixture.admin().describeConfigs(List.of(resource)).all()).get(resource);
  }

  @ContractTest
  default void topicWithNoCountsGetsTheBrokersDefaults(Fixture fixture) {
    String name = fixture.newName();
    CreateTopicsResult result =
        fixture
            .admin()
            .createTopics(List.of(new NewTopic(name, Optional.empty(), Optional.empty())));

    assertThat(get(result.numPartitions(name))).isEqualTo(2);
    assertThat(get(result.replicationFactor(name))).isOne();
    assertThat(get(result.config(name)).get("cleanup.policy").value()).isEqualTo("delete");
    eventually()
        .untilAsserted(
            () ->
                assertThat(fixture.describe(name).topicId()).isEqualTo(get(result.topicId(name))));
  }

  @ContractTest
  default void eachBadTopicIsRefusedWithItsOwnError(Fixture fixture) {
    Map<NewTopic, Class<?>> refusals =
        Map.of(
            new NewTopic(fixture.partition().topic(), 1, (short) 1),
            TopicExistsException.class,
            new NewTopic("../escape", 1, (short) 1),
            InvalidTopicException.class,
            new NewTopic("x".repeat(250), 1, (short) 1),
            InvalidTopicException.class,
            new NewTopic(fixture.newName(), 0, (short) 1),
            InvalidPartitionsException.class,
            new NewTopic(fixture.newName(), 1, (short) 2),
            InvalidReplicationFactorException.class,
            new NewTopic(fixture.newName(), Map.of(0, List.of(99))),
            InvalidReplicaAssignmentException.class,
            new NewTopic(fixture.newName(), 1, (short) 1).configs(Map.of("no.such.key", "1")),
            InvalidConfigurationException.class,
            new NewTopic(fixture.newName(), 1, (short) 1).configs(Map.of("retention.ms", "soon")),
            InvalidConfigurationException.class);
    NewTopic good = new NewTopic(fixture.newName(), 1, (short) 1);
    var results =
        fixture
            .admin()
            .createTopics(Stream.concat(refusals.keySet().stream(), Stream.of(good)).toList())
            .values();

    refusals.forEach(
        (topic, error) ->
            assertThat(failureOf(results.get(topic.name()))).as("%s", topic).isInstanceOf(error));
    get(results.get(good.name()));
  }

  @ContractTest
  default void nameOfKafkasMetadataLogIsRefused(Fixture fixture) {
    NewTopic topic = new NewTopic("__cluster_metadata", 1, (short) 1);
    var send = fixture.producer("max.block.ms", 300).send(new ProducerRecord<>(topic.name(), "x"));
    assertThat(failureOf(send)).isInstanceOf(ApiException.class);
    assertThat(failureOf(fixture.admin().createTopics(List.of(topic)).all()))
        .isInstanceOf(InvalidRequestException.class);
  }

  @ParameterizedTest
  @Execution(ExecutionMode.CONCURRENT)
  @CsvSource(
      delimiter = '=',
      value = {"compression.gzip.level=0", "leader.replication.throttled.replicas=*,0:1"})
  default void valueThatMeansNothingIsRefused(String key, String value, Fixture fixture) {
    NewTopic topic = new NewTopic(fixture.newName(), 1, (short) 1).configs(Map.of(key, value));
    assertThat(failureOf(fixture.admin().createTopics(List.of(topic)).all()))
        .isInstanceOf(InvalidConfigurationException.class);
    assertThat(failureOf(alter(fixture, fixture.partition(), OpType.SET, key, value)))
        .isInstanceOf(InvalidConfigurationException.class);
  }

  @ContractTest
  default void recordsAreDeletedUnlessThePolicyIsCompactAlone(Fixture fixture) {
    TopicPartition kept = fixture.partition("cleanup.policy", "");
    TopicPartition compacted = fixture.partition("cleanup.policy", "compact");
    fixture.fill(kept, 0, 3);
    var results =
        fixture
            .admin()
            .deleteRecords(Map.of(kept, beforeOffset(2), compacted, beforeOffset(0)))
            .lowWatermarks();

    assertThat(get(results.get(kept)).lowWatermark()).isEqualTo(2);
    assertThat(failureOf(results.get(compacted))).isInstanceOf(PolicyViolationException.class);
  }

  @ContractTest
  default void validationCreatesNothing(Fixture fixture) {
    String name = fixture.newName();
    get(
        fixture
            .admin()
            .createTopics(
                List.of(new NewTopic(name, 1, (short) 1)),
                new CreateTopicsOptions().validateOnly(true))
            .all());
    assertThat(failureOf(fixture.admin().describeTopics(List.of(name)).allTopicNames()))
        .isInstanceOf(UnknownTopicOrPartitionException.class);
  }

  @ContractTest
  default void topicCreatedAgainIsEmptyAndHasANewId(Fixture fixture) {
    TopicPartition partition = fixture.partition();
    fixture.fill(partition, 0, 3);
    Uuid formerId = fixture.topicId(partition);
    get(fixture.admin().deleteTopics(TopicCollection.ofTopicIds(List.of(formerId))).all());
    assertThat(failureOf(fixture.admin().deleteTopics(List.of(partition.topic())).all()))
        .isInstanceOf(UnknownTopicOrPartitionException.class);
    fixture.topicNamed(partition.topic(), 1);

    eventually()
        .untilAsserted(
            () -> {
              assertThat(fixture.topicId(partition)).isNotEqualTo(formerId);
              assertThat(fixture.offset(partition, OffsetSpec.latest())).isZero();
            });
  }

  @ContractTest
  default void partitionsAreAddedButNeverRemoved(Fixture fixture) {
    String topic = fixture.partition().topic();
    get(fixture.admin().createPartitions(Map.of(topic, NewPartitions.increaseTo(3))).all());
    fixture.fill(new TopicPartition(topic, 2), 0, 1);

    assertThat(fixture.describe(topic).partitions())
        .hasSize(3)
        .allSatisfy(partition -> assertThat(partition.isr()).containsExactly(partition.leader()));
    assertThat(
            failureOf(
                fixture.admin().createPartitions(Map.of(topic, NewPartitions.increaseTo(2))).all()))
        .isInstanceOf(InvalidPartitionsException.class);
  }

  @ContractTest
  default void configsAreReportedWithTheirSource(Fixture fixture) {
    Config config = configOf(fixture, fixture.partition("retention.ms", "12345678").topic());
    assertThat(Stream.of("retention.ms", "max.message.bytes").map(config::get))
        .extracting(ConfigEntry::value, ConfigEntry::source)
        .containsExactly(
            tuple("12345678", ConfigSource.DYNAMIC_TOPIC_CONFIG),
            tuple("1048588", ConfigSource.DEFAULT_CONFIG));

    ConfigResource broker = new ConfigResource(ConfigResource.Type.BROKER, "1");
    ConfigEntry partitions =
        get(fixture.admin().describeConfigs(List.of(broker)).all())
            .get(broker)
            .get("num.partitions");
    assertThat(List.of(partitions.value(), partitions.source()))
        .isEqualTo(List.of("2", ConfigSource.STATIC_BROKER_CONFIG));
  }

  @ContractTest
  default void alteredConfigsTakeEffect(Fixture fixture) {
    TopicPartition partition = fixture.partition("retention.ms", "12345678");
    get(alter(fixture, partition, OpType.SET, "max.message.bytes", "100"));
    RawClient raw = fixture.raw();
    eventually()
        .until(
            () ->
                raw.produce(partition, batch("x".repeat(100))).errorCode()
                    == Errors.MESSAGE_TOO_LARGE.code());

    get(alter(fixture, partition, OpType.APPEND, "cleanup.policy", "compact"));
    get(alter(fixture, partition, OpType.DELETE, "retention.ms", null));
    eventually()
        .untilAsserted(
            () -> {
              Config config = configOf(fixture, partition.topic());
              assertThat(config.get("cleanup.policy").value()).isEqualTo("delete,compact");
              assertThat(config.get("retention.ms").value()).isEqualTo("604800000");
            });
    assertThat(failureOf(alter(fixture, partition, OpType.SET, "no.such.key", "1")))
        .isInstanceOf(InvalidConfigurationException.class);
  }

  @ContractTest
  default void clusterIsDescribed(Fixture fixture) {
    DescribeClusterResult cluster = fixture.admin().describeCluster();
    assertThat(get(cluster.nodes()))
        .extracting(node -> node.host() + ":" + node.port())
        .containsExactly(fixture.bootstrapServers());
    assertThat(get(cluster.controller()).id()).isOne();
    assertThat(get(cluster.clusterId())).isNotBlank();
  }

  @ContractTest
  default void logDirsHaveRealSizes(Fixture fixture) {
    TopicPartition partition = fixture.partition();
    MemoryRecords batch = batch("x".repeat(5000));
    fixture.raw().produce(partition, batch);

    assertThat(get(fixture.admin().describeLogDirs(List.of(1)).allDescriptions()).get(1).values())
        .singleElement()
        .satisfies(
            folder -> {
              assertThat(folder.replicaInfos().get(partition).size())
                  .isEqualTo(batch.sizeInBytes());
              assertThat(folder.usableBytes().orElseThrow())
                  .isBetween(1L, folder.totalBytes().orElseThrow());
            });
  }

  private static Future<Void> alter(
      Fixture fixture, TopicPartition partition, OpType operation, String key, String value) {
    ConfigResource topic = new ConfigResource(ConfigResource.Type.TOPIC, partition.topic());
    return fixture
        .admin()
        .incrementalAlterConfigs(
            Map.of(topic, List.of(new AlterConfigOp(new ConfigEntry(key, value), operation))))
        .all();
  }
}
