package io.penstock.broker.controller;

import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.broker.BrokerSettings;
import io.penstock.broker.metadata.PartitionInfo;
import io.penstock.broker.metadata.TopicInfo;
import io.penstock.broker.metadata.TopicSpec;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ReplicationDefaultsTest {
  private final Scenario s = new Scenario().start(1, 2, 3, 4, 5);

  @ParameterizedTest
  @CsvSource({"1, 1, 1", "2, 2, 1", "3, 3, 2", "5, 3, 2"})
  void aTopicHasAReplicaForEachVoterUpToThree(int voters, int replicas, int minimum) {
    s.controller.setVoters(IntStream.rangeClosed(1, voters).boxed().toList());

    PartitionInfo partition = create("t");

    assertThat(partition.replicas()).hasSize(replicas);
    assertThat(partition.minInSync(PartitionInfo.DEFAULT_MINIMUM)).isEqualTo(minimum);
  }

  @Test
  void aTopicIsNoWeakerForBeingMadeWhileBrokersAreDown() {
    s.controller.setVoters(List.of(1, 2, 3));
    s.kill(3, 4, 5);

    assertThat(create("t").replicas()).hasSize(3);
  }

  @Test
  void growingToThreeReplicasStopsNoWrites() {
    s.withReplicas(1).run(new Command.Reassign(Scenario.T0, List.of(1, 2, 3)));
    assertThat(s.partition().minInSync(PartitionInfo.DEFAULT_MINIMUM)).isEqualTo(1);

    s.run(s.proposal(1, 2, 3));
    assertThat(s.partition().minInSync(PartitionInfo.DEFAULT_MINIMUM)).isEqualTo(2);
  }

  @Test
  void theSettingsAreServed() {
    configure(Map.of("default.replication.factor", "1", "offsets.topic.replication.factor", "4"));

    assertThat(create("t").replicas()).hasSize(1);
    assertThat(create(TopicInfo.OFFSETS_TOPIC).replicas()).hasSize(4);
  }

  @Test
  void theOffsetsTopicGrowsToItsFactorAsBrokersJoin() {
    configure(Map.of("offsets.topic.replication.factor", "6"));
    assertThat(create(TopicInfo.OFFSETS_TOPIC).replicas()).hasSize(5);

    s.start(6, 7);

    assertThat(s.image.topic(TopicInfo.OFFSETS_TOPIC).partition(0).replicas()).hasSize(6);
  }

  private void configure(Map<String, String> settings) {
    var config = ControllerConfig.from(BrokerSettings.SCHEMA.check(List.of(settings), _ -> {}));
    s.controller = new Controller(config, s.image, s.nowNs);
    s.controller.setVoters(List.of(1, 2, 3));
  }

  private PartitionInfo create(String topic) {
    return s.create(TopicSpec.of(topic)).partition(0);
  }
}
