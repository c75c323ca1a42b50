package io.penstock.systemtest.contract;

import static io.penstock.systemtest.contract.Fixture.eventually;
import static io.penstock.systemtest.contract.Fixture.failureOf;
import static io.penstock.systemtest.contract.Fixture.get;
import static io.penstock.systemtest.contract.Fixture.numbers;
import static io.penstock.systemtest.contract.Fixture.pollUntil;
import static io.penstock.systemtest.contract.Fixture.pollValues;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.Future;
import java.util.function.Supplier;
import org.apache.kafka.clients.admin.ConsumerGroupDescription;
import org.apache.kafka.clients.admin.DeleteConsumerGroupOffsetsResult;
import org.apache.kafka.clients.admin.GroupListing;
import org.apache.kafka.clients.admin.ListGroupsOptions;
import org.apache.kafka.clients.admin.MemberDescription;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.GroupState;
import org.apache.kafka.common.GroupType;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.GroupIdNotFoundException;
import org.apache.kafka.common.errors.GroupNotEmptyException;
import org.apache.kafka.common.errors.GroupSubscribedToTopicException;
import org.apache.kafka.common.errors.UnknownMemberIdException;

/** Listing, describing, resetting and deleting groups. */
interface GroupAdminContract {
  @ContractTest
  default void groupIsListedAndDescribed(Fixture fixture) {
    TopicPartition partition = fixture.partition();
    Consumer<String, String> consumer =
        joined(fixture, partition, "client.id", "reporter", "group.instance.id", "one");

    ConsumerGroupDescription group = fixture.describeGroup();
    assertThat(List.<Object>of(group.groupState(), group.type(), group.partitionAssignor()))
        .isEqualTo(List.of(GroupState.STABLE, GroupType.CLASSIC, "range"));
    assertThat(group.members())
        .extracting(
            MemberDescription::consumerId,
            MemberDescription::groupInstanceId,
            MemberDescription::clientId,
            member -> member.assignment().topicPartitions())
        .containsExactly(
            tuple(
                consumer.groupMetadata().memberId(),
                Optional.of("one"),
                "reporter",
                Set.of(partition)));
    assertThat(listed(fixture, new ListGroupsOptions().inGroupStates(Set.of(GroupState.STABLE))))
        .contains(fixture.group());
    assertThat(listed(fixture, ListGroupsOptions.forConsumerGroups())).contains(fixture.group());
    assertThat(listed(fixture, new ListGroupsOptions().inGroupStates(Set.of(GroupState.EMPTY))))
        .doesNotContain(fixture.group());
    assertThat(listed(fixture, ListGroupsOptions.forShareGroups())).doesNotContain(fixture.group());
  }

  @ContractTest
  default void offsetsAreResetOnlyWhileTheGroupIsEmpty(Fixture fixture) {
    TopicPartition partition = fixture.partition();
    fixture.fill(partition, 0, 5);
    get(reset(fixture, partition, 3));
    Consumer<String, String> consumer = fixture.member();
    consumer.subscribe(List.of(partition.topic()));

    assertThat(pollValues(consumer, 2)).isEqualTo(numbers(3, 5));
    assertThat(failureOf(reset(fixture, partition, 0)))
        .isInstanceOf(UnknownMemberIdException.class);
  }

  @ContractTest
  default void groupIsDeletedWithItsOffsetsOnceEmpty(Fixture fixture) {
    Supplier<Future<Void>> delete =
        () -> fixture.admin().deleteConsumerGroups(List.of(fixture.group())).all();
    assertThat(failureOf(delete.get())).isInstanceOf(GroupIdNotFoundException.class);
    TopicPartition partition = fixture.partition();
    get(reset(fixture, partition, 0));
    Consumer<String, String> consumer = joined(fixture, partition);
    assertThat(failureOf(delete.get())).isInstanceOf(GroupNotEmptyException.class);

    consumer.close();
    get(delete.get());
    assertThat(fixture.committed()).isEmpty();
    assertThat(failureOf(fixture.admin().describeConsumerGroups(List.of(fixture.group())).all()))
        .isInstanceOf(GroupIdNotFoundException.class);
  }

  @ContractTest
  default void offsetIsDeletedUnlessItsTopicIsSubscribed(Fixture fixture) {
    TopicPartition used = fixture.partition();
    TopicPartition unused = fixture.partition();
    get(reset(fixture, used, 0));
    get(reset(fixture, unused, 0));
    joined(fixture, used);
    DeleteConsumerGroupOffsetsResult result =
        fixture.admin().deleteConsumerGroupOffsets(fixture.group(), Set.of(used, unused));

    assertThat(failureOf(result.partitionResult(used)))
        .isInstanceOf(GroupSubscribedToTopicException.class);
    get(result.partitionResult(unused));
    assertThat(fixture.committed()).containsOnlyKeys(used);
  }

  @ContractTest
  default void offsetsGoWithTheirTopic(Fixture fixture) {
    TopicPartition deleted = fixture.partition();
    TopicPartition kept = fixture.partition();
    get(reset(fixture, deleted, 7));
    get(reset(fixture, kept, 7));
    get(fixture.admin().deleteTopics(List.of(deleted.topic())).all());
    fixture.topicNamed(deleted.topic(), 1);

    eventually().untilAsserted(() -> assertThat(fixture.committed()).containsOnlyKeys(kept));
  }

  @ContractTest
  default void offsetsTopicIsInternalAndCompacted(Fixture fixture) {
    assertThat(fixture.describe("__consumer_offsets").isInternal()).isTrue();
    assertThat(get(fixture.admin().listTopics().names())).doesNotContain("__consumer_offsets");
    assertThat(AdminContract.configOf(fixture, "__consumer_offsets").get("cleanup.policy").value())
        .isEqualTo("compact");
  }

  private static Consumer<String, String> joined(
      Fixture fixture, TopicPartition partition, Object... settings) {
    Consumer<String, String> consumer = fixture.member(settings);
    consumer.subscribe(List.of(partition.topic()));
    pollUntil("an assignment", () -> !consumer.assignment().isEmpty(), consumer);
    return consumer;
  }

  private static Future<Void> reset(Fixture fixture, TopicPartition partition, long offset) {
    return fixture
        .admin()
        .alterConsumerGroupOffsets(
            fixture.group(), Map.of(partition, new OffsetAndMetadata(offset)))
        .all();
  }

  private static List<String> listed(Fixture fixture, ListGroupsOptions options) {
    return get(fixture.admin().listGroups(options).all()).stream()
        .map(GroupListing::groupId)
        .toList();
  }
}
