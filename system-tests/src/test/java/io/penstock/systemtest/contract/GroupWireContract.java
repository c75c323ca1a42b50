package io.penstock.systemtest.contract;

import static io.penstock.systemtest.contract.Fixture.eventually;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.systemtest.harness.Machine;
import java.util.List;
import java.util.stream.Stream;
import org.apache.kafka.common.TopicIdPartition;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.message.DeleteGroupsRequestData;
import org.apache.kafka.common.message.DeleteGroupsResponseData;
import org.apache.kafka.common.message.DescribeGroupsResponseData.DescribedGroup;
import org.apache.kafka.common.message.FindCoordinatorRequestData;
import org.apache.kafka.common.message.FindCoordinatorResponseData;
import org.apache.kafka.common.message.JoinGroupResponseData;
import org.apache.kafka.common.message.ListGroupsRequestData;
import org.apache.kafka.common.message.ListGroupsResponseData;
import org.apache.kafka.common.message.ListGroupsResponseData.ListedGroup;
import org.apache.kafka.common.message.OffsetFetchResponseData.OffsetFetchResponsePartitions;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.requests.FindCoordinatorResponse;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The group protocol, request by request. */
interface GroupWireContract {
  int LATEST = Short.MAX_VALUE;

  @ParameterizedTest
  @Execution(ExecutionMode.CONCURRENT)
  @ValueSource(ints = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10})
  default void groupLivesItsLifeAtEveryVersion(int version, Fixture fixture) {
    TopicIdPartition partition = withId(fixture, fixture.partition());
    RawMember member = new RawMember(fixture.raw(), fixture.group(), version);
    var find =
        version < 4
            ? new FindCoordinatorRequestData().setKey(fixture.group())
            : new FindCoordinatorRequestData().setCoordinatorKeys(List.of(fixture.group()));
    var found =
        new FindCoordinatorResponse(member.call(find, FindCoordinatorResponseData.class))
            .coordinators()
            .getFirst();
    assertThat(found.host() + ":" + found.port()).isEqualTo(fixture.bootstrapServers());

    if (version >= 4) {
      assertThat(Errors.forCode(member.joinOnce().errorCode()))
          .isEqualTo(Errors.MEMBER_ID_REQUIRED);
    }
    JoinGroupResponseData joined = member.joinOnce();
    assertThat(List.of(joined.generationId(), joined.leader(), joined.protocolName()))
        .isEqualTo(List.of(1, member.id, "only"));
    assertThat(joined.members().getFirst().metadata()).asString(UTF_8).isEqualTo("subscription");
    assertThat(member.commit(partition, 1)).isEqualTo(Errors.REBALANCE_IN_PROGRESS);
    assertThat(member.sync().assignment()).asString(UTF_8).isEqualTo("assignment");
    assertThat(member.heartbeat()).isEqualTo(Errors.NONE);

    assertThat(member.committed(partition))
        .isEqualTo(new OffsetFetchResponsePartitions().setCommittedOffset(-1));
    assertThat(member.commit(partition, 42)).isEqualTo(Errors.NONE);
    assertThat(member.committed(partition))
        .isEqualTo(
            new OffsetFetchResponsePartitions()
                .setCommittedOffset(42)
                .setCommittedLeaderEpoch(version < 6 ? -1 : 7));

    DescribedGroup described = member.describe();
    assertThat(List.of(described.groupState(), described.protocolType(), described.protocolData()))
        .containsExactly("Stable", "raw", "only");
    assertThat(described.members().getFirst().clientHost()).isEqualTo("/" + Machine.address());
    assertThat(member.call(new ListGroupsRequestData(), ListGroupsResponseData.class).groups())
        .contains(
            new ListedGroup()
                .setGroupId(fixture.group())
                .setProtocolType("raw")
                .setGroupState(version < 4 ? "" : "Stable")
                .setGroupType(version < 5 ? "" : "classic"));

    assertThat(member.leave()).isEqualTo(Errors.NONE);
    assertThat(member.leave()).isEqualTo(Errors.UNKNOWN_MEMBER_ID);
    var delete = new DeleteGroupsRequestData().setGroupsNames(List.of(fixture.group()));
    assertThat(
            member
                .call(delete, DeleteGroupsResponseData.class)
                .results()
                .find(fixture.group())
                .errorCode())
        .isZero();

    assertThat(member.describe().groupState()).isEqualTo("Dead");
    assertThat(Errors.forCode(member.describe().errorCode()))
        .isEqualTo(version < 6 ? Errors.NONE : Errors.GROUP_ID_NOT_FOUND);
    assertThat(member.commit(partition, 43))
        .isEqualTo(version < 9 ? Errors.ILLEGAL_GENERATION : Errors.GROUP_ID_NOT_FOUND);
    assertThat(member.heartbeat()).isEqualTo(Errors.UNKNOWN_MEMBER_ID);
    assertThat(member.leave()).isEqualTo(Errors.UNKNOWN_MEMBER_ID);
  }

  @ContractTest
  default void badJoinsAreRefused(Fixture fixture) {
    assertThat(errorOf(new RawMember(fixture.raw(), "", LATEST).join()))
        .isEqualTo(Errors.INVALID_GROUP_ID);
    assertThat(errorOf(member(fixture).join())).isEqualTo(Errors.NONE);

    RawMember hasty = member(fixture);
    hasty.sessionMs = 1;
    RawMember foreign = member(fixture);
    foreign.protocol = "other";
    RawMember stranger = member(fixture);
    stranger.id = "stranger";
    assertThat(Stream.of(hasty, foreign, stranger).map(member -> errorOf(member.join())))
        .containsExactly(
            Errors.INVALID_SESSION_TIMEOUT,
            Errors.INCONSISTENT_GROUP_PROTOCOL,
            Errors.UNKNOWN_MEMBER_ID);
  }

  @ContractTest
  default void staleGenerationIsRefused(Fixture fixture) {
    TopicIdPartition partition = withId(fixture, fixture.partition());
    RawMember member = member(fixture);
    member.join();
    member.sync();
    member.generation--;
    assertThat(
            List.of(
                member.heartbeat(),
                member.commit(partition, 1),
                Errors.forCode(member.sync().errorCode())))
        .containsOnly(Errors.ILLEGAL_GENERATION);
  }

  @ContractTest
  default void commitToWhatDoesNotExistIsRefused(Fixture fixture) {
    TopicIdPartition real = withId(fixture, fixture.partition());
    TopicIdPartition noTopic = new TopicIdPartition(Uuid.randomUuid(), 0, fixture.newName());
    assertThat(member(fixture).commit(new TopicIdPartition(real.topicId(), 7, real.topic()), 1))
        .isEqualTo(Errors.UNKNOWN_TOPIC_OR_PARTITION);
    assertThat(member(fixture).commit(noTopic, 1)).isEqualTo(Errors.UNKNOWN_TOPIC_ID);
    assertThat(new RawMember(fixture.raw(), fixture.group(), 9).commit(noTopic, 1))
        .isEqualTo(Errors.UNKNOWN_TOPIC_OR_PARTITION);
    assertThat(Errors.forCode(member(fixture).committed(noTopic).errorCode()))
        .isEqualTo(Errors.UNKNOWN_TOPIC_ID);
  }

  @ContractTest
  default void staticMemberThatRejoinsDuringAssignmentRebalancesWithItsNewTimeout(Fixture fixture) {
    RawMember former = member(fixture);
    former.instanceId = "static";
    former.sessionMs = 600_000;
    former.join();
    assertThat(former.describe().groupState()).isEqualTo("CompletingRebalance");

    RawMember restarted = member(fixture);
    restarted.instanceId = "static";
    restarted.sessionMs = 1500;
    assertThat(restarted.join().generationId()).isEqualTo(former.generation + 1);
    assertThat(former.heartbeat()).isEqualTo(Errors.FENCED_INSTANCE_ID);
    eventually().until(() -> restarted.describe().members().isEmpty());
  }

  private static RawMember member(Fixture fixture) {
    return new RawMember(fixture.raw(), fixture.group(), LATEST);
  }

  private static TopicIdPartition withId(Fixture fixture, TopicPartition partition) {
    return new TopicIdPartition(fixture.topicId(partition), partition);
  }

  private static Errors errorOf(JoinGroupResponseData response) {
    return Errors.forCode(response.errorCode());
  }
}
