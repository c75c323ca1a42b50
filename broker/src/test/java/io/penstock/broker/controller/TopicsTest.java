package io.penstock.broker.controller;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.penstock.broker.config.Settings;
import io.penstock.broker.metadata.MetadataRecord;
import io.penstock.broker.metadata.PartitionInfo;
import io.penstock.broker.metadata.ScramCredential;
import io.penstock.broker.metadata.TopicConfig;
import io.penstock.broker.metadata.TopicDefaults;
import io.penstock.broker.metadata.TopicInfo;
import io.penstock.broker.metadata.TopicSetting;
import io.penstock.broker.metadata.TopicSpec;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.AlterConfigOp;
import org.apache.kafka.clients.admin.ConfigEntry;
import org.apache.kafka.clients.admin.ScramMechanism;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.acl.AccessControlEntry;
import org.apache.kafka.common.acl.AclBinding;
import org.apache.kafka.common.acl.AclBindingFilter;
import org.apache.kafka.common.acl.AclOperation;
import org.apache.kafka.common.acl.AclPermissionType;
import org.apache.kafka.common.errors.ApiException;
import org.apache.kafka.common.errors.InvalidConfigurationException;
import org.apache.kafka.common.errors.InvalidPartitionsException;
import org.apache.kafka.common.errors.InvalidReplicaAssignmentException;
import org.apache.kafka.common.errors.InvalidReplicationFactorException;
import org.apache.kafka.common.errors.InvalidTopicException;
import org.apache.kafka.common.errors.PolicyViolationException;
import org.apache.kafka.common.errors.ResourceNotFoundException;
import org.apache.kafka.common.errors.TopicExistsException;
import org.apache.kafka.common.errors.UnknownTopicIdException;
import org.apache.kafka.common.resource.PatternType;
import org.apache.kafka.common.resource.ResourcePattern;
import org.apache.kafka.common.resource.ResourceType;
import org.junit.jupiter.api.Test;

class TopicsTest {
  private final Scenario s = new Scenario().start(1, 2, 3);

  @Test
  void minusOneMeansTheDefaults() {
    assertThat(s.create(TopicSpec.of("t")).partitions())
        .hasSize(2)
        .allSatisfy(partition -> assertThat(partition.replicas()).hasSize(1));
  }

  @Test
  void refusesWhatKafkaRefuses() {
    s.create(TopicSpec.of("a.b"));
    for (String name : List.of("", ".", "..", "a b", "a/b", "é", "x".repeat(250), "a_b")) {
      assertRefused(TopicSpec.of(name), InvalidTopicException.class);
    }
    assertRefused(TopicSpec.of("a.b"), TopicExistsException.class);
    assertRefused(TopicSpec.of("t", 0, 1, Map.of()), InvalidPartitionsException.class);
    assertRefused(
        TopicSpec.of("t", Integer.MAX_VALUE, 1, Map.of()), PolicyViolationException.class);
    assertRefused(TopicSpec.of("t", 1, 0, Map.of()), InvalidReplicationFactorException.class);
    assertRefused(TopicSpec.of("t", 1, 4, Map.of()), InvalidReplicationFactorException.class);
    for (Map<String, String> configs :
        List.of(
            Map.of("retention", "1"),
            Map.of("retention.ms", "soon"),
            Map.of("cleanup.policy", "shred"),
            Map.of("remote.storage.enable", "true"))) {
      assertRefused(TopicSpec.of("t", 1, 1, configs), InvalidConfigurationException.class);
    }
    for (Map<Integer, List<Integer>> assignments :
        List.of(
            Map.of(1, List.of(1)),
            Map.of(0, List.of(1, 1)),
            Map.of(0, List.of(9)),
            Map.of(0, List.of(1), 1, List.of(1, 2)))) {
      assertRefused(
          new TopicSpec("t", -1, -1, assignments, Map.of()),
          InvalidReplicaAssignmentException.class);
    }
  }

  @Test
  void acceptsEveryKnownConfigAtItsDefault() {
    Map<String, String> all =
        Stream.of(TopicSetting.values())
            .collect(Collectors.toMap(TopicSetting::key, TopicSetting::defaultText));
    assertThat(s.create(TopicSpec.of("t", 1, 1, all)).configs()).isEqualTo(all);
  }

  @Test
  void validatingChangesNothingAndRepeatingIsHarmless() {
    assertThat(s.run(new Command.CreateTopic(s.newId(), TopicSpec.of("t"), true)).reply())
        .hasSize(3);
    assertThat(s.image.topics()).isEmpty();

    Command create = new Command.CreateTopic(s.newId(), TopicSpec.of("t"), false);
    List<MetadataRecord> created = s.run(create).records();
    assertThat(s.run(create)).isEqualTo(Decision.reply(created));
  }

  @Test
  void growsAndDeletes() {
    Uuid id = s.create(TopicSpec.of("t", 1, 2, Map.of())).id();
    s.run(new Command.AddPartitions("t", 2, List.of(List.of(3, 1)), false));
    assertThat(s.image.partition(id, 1).replicas()).containsExactly(3, 1);
    assertThatThrownBy(() -> s.run(new Command.AddPartitions("t", 2, List.of(), false)))
        .isInstanceOf(InvalidPartitionsException.class);

    s.run(new Command.DeleteTopic(id));
    assertThat(s.create(TopicSpec.of("t")).id()).isNotEqualTo(id);
    assertThatThrownBy(() -> s.run(new Command.DeleteTopic(id)))
        .isInstanceOf(UnknownTopicIdException.class);
  }

  @Test
  void altersConfigs() {
    s.create(TopicSpec.of("t", 1, 1, Map.of("retention.ms", "1", "segment.ms", "2")));
    s.run(
        new Command.AlterConfigs(
            "t",
            false,
            List.of(
                op("cleanup.policy", "compact", AlterConfigOp.OpType.APPEND),
                op("segment.ms", null, AlterConfigOp.OpType.DELETE)),
            false));
    assertThat(s.image.topic("t").configs())
        .isEqualTo(Map.of("retention.ms", "1", "cleanup.policy", "delete,compact"));

    s.run(
        new Command.AlterConfigs(
            "t", true, List.of(op("flush.ms", "3", AlterConfigOp.OpType.SET)), false));
    assertThat(s.image.topic("t").configs()).isEqualTo(Map.of("flush.ms", "3"));
  }

  @Test
  void aTopicsOwnConfigWinsOverTheBrokersFinestUnit() {
    TopicDefaults defaults =
        new TopicDefaults(
            Settings.of(
                Map.of(
                    "log.retention.hours",
                    "1",
                    "log.retention.minutes",
                    "2",
                    "message.max.bytes",
                    "5")));
    TopicConfig config =
        defaults.resolve(s.create(TopicSpec.of("t", 1, 1, Map.of("max.message.bytes", "7"))));
    assertThat(config.retentionMs()).isEqualTo(120_000);
    assertThat(config.maxMessageBytes()).isEqualTo(7);
  }

  @Test
  void theOffsetsTopicGrowsWithTheVoters() {
    assertThat(s.create(TopicSpec.of(TopicInfo.OFFSETS_TOPIC)).partition(0).replicas()).hasSize(1);
    s.controller.setVoters(List.of(1, 2));
    s.settle();
    s.controller.setVoters(List.of(1, 2, 3, 4, 5));
    s.start(4, 5);
    assertThat(s.image.topic(TopicInfo.OFFSETS_TOPIC).partitions())
        .allSatisfy(
            partition -> {
              assertThat(partition.replicas()).hasSize(3);
              assertThat(partition.isr()).hasSize(1);
            });
  }

  @Test
  void spreadsLeadersAndReplicasEvenly() {
    for (int brokers = 3; brokers <= 7; brokers++) {
      for (int factor = 1; factor <= 3; factor++) {
        Scenario cluster =
            new Scenario().start(IntStream.rangeClosed(1, brokers).boxed().toArray(Integer[]::new));
        cluster.create(TopicSpec.of("wide", 4 * brokers, factor, Map.of()));
        for (int i = 0; i < 2 * brokers; i++) {
          cluster.create(TopicSpec.of("narrow-" + i, 1, factor, Map.of()));
        }
        List<PartitionInfo> all =
            cluster.image.topics().stream().flatMap(topic -> topic.partitions().stream()).toList();
        long share = 6L * factor;
        assertThat(counts(all.stream().map(PartitionInfo::leader)))
            .hasSize(brokers)
            .containsOnly(6L);
        assertThat(counts(all.stream().flatMap(partition -> partition.replicas().stream())))
            .allSatisfy(count -> assertThat(count).isBetween(share - 1, share + 1));
      }
    }
  }

  @Test
  void aBrokersPartitionsFailOverToSeveralOthers() {
    List<PartitionInfo> partitions = s.create(TopicSpec.of("t", 12, 3, Map.of())).partitions();
    assertThat(
            counts(
                partitions.stream()
                    .filter(partition -> partition.leader() == 1)
                    .map(partition -> partition.replicas().get(1))))
        .containsExactly(2L, 2L);
  }

  @Test
  void spreadsAcrossRacksAndStartsWithoutAStoppedBroker() {
    Scenario cluster = new Scenario();
    cluster.racks.putAll(Map.of(1, "a", 2, "a", 3, "a", 4, "b", 5, "c"));
    cluster.start(1, 2, 3, 4, 5);
    assertThat(cluster.create(TopicSpec.of("t", 10, 3, Map.of())).partitions())
        .allSatisfy(
            partition ->
                assertThat(partition.replicas())
                    .map(cluster.racks::get)
                    .containsExactlyInAnyOrder("a", "b", "c"));

    s.kill(2);
    assertThat(s.create(TopicSpec.of("t", 4, 3, Map.of())).partitions())
        .allSatisfy(partition -> assertThat(partition.isr()).containsExactlyInAnyOrder(1, 3));
  }

  @Test
  void keepsAclsAndCredentials() {
    AclBinding acl =
        new AclBinding(
            new ResourcePattern(ResourceType.TOPIC, "t", PatternType.LITERAL),
            new AccessControlEntry("User:ann", "*", AclOperation.READ, AclPermissionType.ALLOW));
    s.run(new Command.CreateAcl(acl));
    assertThat(s.image.acls()).containsExactly(acl);
    assertThat(s.run(new Command.DeleteAcls(AclBindingFilter.ANY)).reply())
        .containsExactly(new MetadataRecord.RemoveAcl(acl));
    assertThat(s.image.acls()).isEmpty();

    ScramCredential.Key key = new ScramCredential.Key("ann", ScramMechanism.SCRAM_SHA_256);
    s.run(new Command.PutCredential(new ScramCredential(key, 4096, "c2FsdA==", "YQ==", "Yg==")));
    s.run(new Command.DeleteCredential(key));
    assertThatThrownBy(() -> s.run(new Command.DeleteCredential(key)))
        .isInstanceOf(ResourceNotFoundException.class);
  }

  private void assertRefused(TopicSpec spec, Class<? extends ApiException> error) {
    assertThatThrownBy(() -> s.create(spec), "%s", spec).isInstanceOf(error);
  }

  private static Collection<Long> counts(Stream<Integer> brokers) {
    return brokers.collect(Collectors.groupingBy(id -> id, Collectors.counting())).values();
  }

  private static AlterConfigOp op(String key, String value, AlterConfigOp.OpType type) {
    return new AlterConfigOp(new ConfigEntry(key, value), type);
  }
}
