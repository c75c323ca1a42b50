package io.penstock.systemtest.contract;

import static io.penstock.systemtest.contract.Fixture.eventually;
import static io.penstock.systemtest.contract.Fixture.failureOf;
import static io.penstock.systemtest.contract.Fixture.get;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Map;
import java.util.concurrent.Future;
import java.util.function.Supplier;
import org.apache.kafka.clients.admin.AlterConfigOp;
import org.apache.kafka.clients.admin.ConfigEntry;
import org.apache.kafka.clients.admin.StreamsGroupDescription;
import org.apache.kafka.common.GroupType;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.config.ConfigResource;
import org.apache.kafka.common.errors.InvalidConfigurationException;
import org.apache.kafka.common.message.StreamsGroupHeartbeatRequestData;
import org.apache.kafka.common.message.StreamsGroupHeartbeatRequestData.Subtopology;
import org.apache.kafka.common.message.StreamsGroupHeartbeatRequestData.TopicInfo;
import org.apache.kafka.common.message.StreamsGroupHeartbeatRequestData.Topology;
import org.apache.kafka.common.message.StreamsGroupHeartbeatResponseData;
import org.apache.kafka.common.protocol.Errors;

/** The protocols in which the coordinator assigns, heartbeat by heartbeat, and groups' configs. */
interface ConsumerProtocolWireContract {
  @ContractTest
  default void partitionThatIsAssignedBackDuringItsRevocationStaysWithItsMember(Fixture fixture) {
    TopicPartition topic = fixture.topic(2).getFirst();
    RawConsumer owner = new RawConsumer(fixture, topic).awaitAssigned(2);
    RawConsumer passing = new RawConsumer(fixture, topic).awaitAssigned(0);
    int epoch = owner.awaitAssigned(1).epoch;
    int revoked = 1 - owner.assigned.getFirst();

    assertThat(passing.awaitAssigned(0).leave()).isEqualTo(Errors.NONE);
    eventually()
        .until(
            () ->
                owner.heartbeat(List.of(0, 1)) == Errors.NONE
                    && targetSize(fixture, owner.id) == 2);
    assertThat(owner.commit(revoked, epoch)).isEqualTo(Errors.NONE);
    assertThat(owner.acknowledge()).isEqualTo(Errors.NONE);
    assertThat(owner.assigned).containsExactly(0, 1);

    RawConsumer later = new RawConsumer(fixture, topic).awaitAssigned(0);
    owner.awaitAssigned(1);
    assertThat(later.acknowledge()).isEqualTo(Errors.NONE);
    assertThat(later.assigned).as("before the owner has let go").isEmpty();
    owner.acknowledge();
    assertThat(later.awaitAssigned(1).assigned).doesNotContainAnyElementsOf(owner.assigned);
  }

  @ContractTest
  default void commitMayHaveAnyEpochSinceItsPartitionWasAssigned(Fixture fixture) {
    TopicPartition topic = fixture.topic(2).getFirst();
    RawConsumer first = new RawConsumer(fixture, topic).awaitAssigned(2);
    int assignedIn = first.epoch;
    RawConsumer second = new RawConsumer(fixture, topic).awaitAssigned(0);
    first.awaitAssigned(1).acknowledge();
    int kept = first.assigned.getFirst();
    int moved = second.awaitAssigned(1).assigned.getFirst();

    assertThat(first.epoch).isGreaterThan(assignedIn);
    assertThat(first.commit(kept, assignedIn)).isEqualTo(Errors.NONE);
    assertThat(
            List.of(
                first.commit(moved, assignedIn),
                second.commit(moved, assignedIn),
                first.commit(kept, first.epoch + 1)))
        .containsOnly(Errors.STALE_MEMBER_EPOCH);
  }

  @ContractTest
  default void heartbeatWhoseReplyWasLostMayBeRepeated(Fixture fixture) {
    TopicPartition topic = fixture.topic(2).getFirst();
    RawConsumer first = new RawConsumer(fixture, topic);
    first.heartbeatAndForget(List.of());
    first.awaitAssigned(2);
    RawConsumer second = new RawConsumer(fixture, topic).awaitAssigned(0);
    List<Integer> kept = first.awaitAssigned(1).assigned;

    var lost = first.heartbeatAndForget(kept);
    assertThat(lost.memberEpoch()).isGreaterThan(first.epoch);

    assertThat(first.acknowledge()).isEqualTo(Errors.NONE);
    assertThat(List.of(first.epoch, first.assigned)).isEqualTo(List.of(lost.memberEpoch(), kept));
    assertThat(second.awaitAssigned(1).assigned).doesNotContainAnyElementsOf(kept);
    assertThat(fixture.describeGroup().members()).hasSize(2);
  }

  @ContractTest
  default void streamsGroupGetsItsTopicsAndThenItsTasks(Fixture fixture) {
    String input = fixture.topic(3).getFirst().topic();
    String changelog = fixture.newName();
    RawClient raw = fixture.raw();
    var join = joinStreams(fixture, input, changelog);

    eventually()
        .until(
            () -> {
              var reply = raw.call(join, 0, StreamsGroupHeartbeatResponseData.class);
              return reply.activeTasks() != null && !reply.activeTasks().isEmpty();
            });

    assertThat(fixture.describe(changelog).partitions()).hasSize(3);
    StreamsGroupDescription group =
        get(fixture.admin().describeStreamsGroups(List.of(fixture.group())).all())
            .get(fixture.group());
    assertThat(group.members().iterator().next().assignment().activeTasks().getFirst().partitions())
        .containsExactlyInAnyOrder(0, 1, 2);
    assertThat(get(fixture.admin().listGroups().all()))
        .filteredOn(listed -> listed.groupId().equals(fixture.group()))
        .extracting(listed -> listed.type().orElseThrow())
        .containsExactly(GroupType.STREAMS);
  }

  @ContractTest
  default void topologyMayNotUseAnInternalOrIllegalTopic(Fixture fixture) {
    for (String input : List.of("__consumer_offsets", "not/legal")) {
      var join = joinStreams(fixture, input, fixture.newName());
      var reply = fixture.raw().call(join, 0, StreamsGroupHeartbeatResponseData.class);
      assertThat(Errors.forCode(reply.errorCode())).isEqualTo(Errors.STREAMS_INVALID_TOPOLOGY);
    }
  }

  @ContractTest
  default void groupHasItsOwnConfigsWithinTheBrokersBounds(Fixture fixture) {
    String name = "consumer.heartbeat.interval.ms";
    var group = new ConfigResource(ConfigResource.Type.GROUP, fixture.group());
    RawConsumer member = new RawConsumer(fixture, fixture.partition());
    Supplier<ConfigEntry> described =
        () -> get(fixture.admin().describeConfigs(List.of(group)).all()).get(group).get(name);
    int usualMs = member.heartbeatAndForget(List.of()).heartbeatIntervalMs();

    get(alter(fixture, group, AlterConfigOp.OpType.SET, name, "1234"));
    eventually().until(() -> member.heartbeatAndForget(List.of()).heartbeatIntervalMs() == 1234);
    assertThat(described.get().value()).isEqualTo("1234");
    assertThat(described.get().source()).isEqualTo(ConfigEntry.ConfigSource.DYNAMIC_GROUP_CONFIG);

    for (List<String> bad :
        List.of(List.of(name, "1"), List.of(name, "soon"), List.of("no.such", "1"))) {
      assertThat(failureOf(alter(fixture, group, AlterConfigOp.OpType.SET, bad.get(0), bad.get(1))))
          .isInstanceOf(InvalidConfigurationException.class);
    }

    get(alter(fixture, group, AlterConfigOp.OpType.DELETE, name, null));
    eventually().until(() -> member.heartbeatAndForget(List.of()).heartbeatIntervalMs() == usualMs);
    assertThat(described.get().value()).isEqualTo(Integer.toString(usualMs));
  }

  private static Future<Void> alter(
      Fixture fixture, ConfigResource group, AlterConfigOp.OpType type, String name, String value) {
    var change = new AlterConfigOp(new ConfigEntry(name, value), type);
    return fixture.admin().incrementalAlterConfigs(Map.of(group, List.of(change))).all();
  }

  private static int targetSize(Fixture fixture, String memberId) {
    return fixture.describeGroup().members().stream()
        .filter(member -> member.consumerId().equals(memberId))
        .mapToInt(member -> member.targetAssignment().orElseThrow().topicPartitions().size())
        .sum();
  }

  static StreamsGroupHeartbeatRequestData joinStreams(
      Fixture fixture, String input, String changelog) {
    var part =
        new Subtopology()
            .setSubtopologyId("0")
            .setSourceTopics(List.of(input))
            .setStateChangelogTopics(List.of(new TopicInfo().setName(changelog)));
    return new StreamsGroupHeartbeatRequestData()
        .setGroupId(fixture.group())
        .setMemberId("member")
        .setProcessId("process")
        .setRebalanceTimeoutMs(600_000)
        .setTopology(new Topology().setSubtopologies(List.of(part)))
        .setActiveTasks(List.of())
        .setStandbyTasks(List.of())
        .setWarmupTasks(List.of());
  }
}
