package io.penstock.systemtest.contract;

import static io.penstock.systemtest.contract.Fixture.failureOf;
import static io.penstock.systemtest.contract.Fixture.get;
import static io.penstock.systemtest.contract.WorkQueue.commit;
import static io.penstock.systemtest.contract.WorkQueue.countsOf;
import static io.penstock.systemtest.contract.WorkQueue.take;
import static io.penstock.systemtest.contract.WorkQueue.valuesOf;
import static org.apache.kafka.clients.consumer.AcknowledgeType.ACCEPT;
import static org.apache.kafka.clients.consumer.AcknowledgeType.REJECT;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.Future;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.GroupListing;
import org.apache.kafka.clients.admin.ListGroupsOptions;
import org.apache.kafka.clients.admin.ListShareGroupOffsetsSpec;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.ShareConsumer;
import org.apache.kafka.common.GroupState;
import org.apache.kafka.common.GroupType;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.acl.AclOperation;
import org.apache.kafka.common.errors.GroupAuthorizationException;
import org.apache.kafka.common.errors.GroupIdNotFoundException;
import org.apache.kafka.common.errors.GroupNotEmptyException;
import org.apache.kafka.common.errors.InvalidConfigurationException;
import org.apache.kafka.common.errors.TopicAuthorizationException;
import org.apache.kafka.common.resource.ResourceType;

/** What the admin client sees of a share group, and what its changes mean to workers. */
interface ShareAdminContract {
  @ContractTest
  default void shareGroupIsListedAndDescribed(Fixture fixture) {
    List<TopicPartition> partitions = fixture.topic(2);
    var queue = new WorkQueue(fixture, partitions);
    ShareConsumer<String, String> worker = queue.worker("client.id", "described");
    queue.assertNothingLeftFor(worker);

    assertThat(queue.describe().groupState()).isEqualTo(GroupState.STABLE);
    assertThat(queue.describe().members())
        .singleElement()
        .satisfies(
            member -> {
              assertThat(member.clientId()).isEqualTo("described");
              assertThat(member.assignment().topicPartitions()).hasSameElementsAs(partitions);
            });
    assertThat(get(fixture.admin().listGroups(ListGroupsOptions.forShareGroups()).all()))
        .filteredOn(listing -> listing.groupId().equals(fixture.group()))
        .extracting(GroupListing::type, GroupListing::protocol)
        .containsExactly(tuple(Optional.of(GroupType.SHARE), "share"));

    worker.close();
    queue.awaitNoMembers();
    assertThat(queue.describe().groupState()).isEqualTo(GroupState.EMPTY);
    assertThat(failureOf(fixture.admin().describeShareGroups(List.of(fixture.newName())).all()))
        .isInstanceOf(GroupIdNotFoundException.class);
  }

  @ContractTest
  default void lagCountsTheJobsThatAreNotFinished(Fixture fixture) {
    var queue = WorkQueue.of(fixture);
    queue.add("held", "accepted", "rejected");
    ShareConsumer<String, String> worker = queue.worker();
    List<ConsumerRecord<String, String>> jobs = take(worker);
    worker.acknowledge(jobs.get(1));
    worker.acknowledge(jobs.get(2), REJECT);
    commit(worker);
    queue.add("waiting", "waiting");

    queue.awaitLag(3);
    assertThat(queue.offsets().get(queue.partition()).startOffset()).isZero();
  }

  @ContractTest
  default void alteredOffsetBeginsTheWorkAgain(Fixture fixture) {
    WorkQueue queue = finishedAndLeft(fixture);

    get(
        fixture
            .admin()
            .alterShareGroupOffsets(fixture.group(), Map.of(queue.partition(), 1L))
            .all());
    assertThat(queue.offsets().get(queue.partition()).startOffset()).isEqualTo(1);
    assertThat(countsOf(take(queue.worker(), 2, ACCEPT))).containsExactly("b#1", "c#1");
  }

  @ContractTest
  default void offsetMayBeSetBeforeTheGroupExists(Fixture fixture) {
    var queue = WorkQueue.of(fixture);
    queue.add("a", "b", "c");

    get(
        fixture
            .admin()
            .alterShareGroupOffsets(fixture.group(), Map.of(queue.partition(), 2L))
            .all());
    assertThat(valuesOf(take(queue.worker()))).containsExactly("c");
  }

  @ContractTest
  default void deletedOffsetsAreForgotten(Fixture fixture) {
    WorkQueue queue = finishedAndLeft(fixture);

    get(fixture.admin().deleteShareGroupOffsets(fixture.group(), Set.of(queue.topic())).all());
    assertThat(queue.offsets()).isEmpty();
    assertThat(countsOf(take(queue.worker()))).containsExactly("a#1", "b#1", "c#1");
  }

  @ContractTest
  default void deletedShareGroupIsForgotten(Fixture fixture) {
    WorkQueue queue = finishedAndLeft(fixture);

    get(fixture.admin().deleteShareGroups(List.of(fixture.group())).all());
    assertThat(failureOf(fixture.admin().describeShareGroups(List.of(fixture.group())).all()))
        .isInstanceOf(GroupIdNotFoundException.class);
    WorkQueue.configure(fixture, fixture.group(), Map.of("share.auto.offset.reset", "earliest"));
    assertThat(countsOf(take(queue.worker()))).containsExactly("a#1", "b#1", "c#1");
  }

  @ContractTest
  default void groupWithWorkersKeepsItsOffsets(Fixture fixture) {
    var queue = WorkQueue.of(fixture);
    ShareConsumer<String, String> worker = queue.worker();
    queue.assertNothingLeftFor(worker);

    assertThat(changes(fixture, queue))
        .allSatisfy(
            change -> assertThat(failureOf(change)).isInstanceOf(GroupNotEmptyException.class));
    queue.assertNothingLeftFor(worker);
  }

  @ContractTest
  default void adminCallsNeedRightsOnTheGroup(Fixture fixture) {
    WorkQueue queue = finishedAndLeft(fixture);
    ShareMembershipContract.deny(fixture, AclOperation.ALL, ResourceType.GROUP, fixture.group());
    List<Future<?>> calls = new ArrayList<>(changes(fixture, queue));
    calls.add(fixture.admin().describeShareGroups(List.of(fixture.group())).all());
    calls.add(
        fixture
            .admin()
            .listShareGroupOffsets(Map.of(fixture.group(), new ListShareGroupOffsetsSpec()))
            .all());

    assertThat(calls)
        .allSatisfy(
            call -> assertThat(failureOf(call)).isInstanceOf(GroupAuthorizationException.class));
  }

  @ContractTest
  default void changingOffsetsNeedsToReadTheTopic(Fixture fixture) {
    WorkQueue queue = finishedAndLeft(fixture);
    ShareMembershipContract.deny(fixture, AclOperation.READ, ResourceType.TOPIC, queue.topic());
    Admin admin = fixture.admin();

    assertThat(
            failureOf(
                admin
                    .alterShareGroupOffsets(fixture.group(), Map.of(queue.partition(), 0L))
                    .partitionResult(queue.partition())))
        .isInstanceOf(TopicAuthorizationException.class);
    assertThat(
            failureOf(
                admin
                    .deleteShareGroupOffsets(fixture.group(), Set.of(queue.topic()))
                    .topicResult(queue.topic())))
        .isInstanceOf(TopicAuthorizationException.class);
    queue.awaitLag(0);
  }

  @ContractTest
  default void groupSettingsHaveKafkasDefaultsAndBounds(Fixture fixture) {
    assertThat(WorkQueue.settingsOf(fixture, fixture.group()))
        .containsEntry("share.record.lock.duration.ms", "30000")
        .containsEntry("share.delivery.count.limit", "5")
        .containsEntry("share.partition.max.record.locks", "2000")
        .containsEntry("share.isolation.level", "read_uncommitted");
    Map.of(
            "share.record.lock.duration.ms", "60001",
            "share.delivery.count.limit", "11",
            "share.partition.max.record.locks", "99",
            "share.auto.offset.reset", "none",
            "share.isolation.level", "serializable")
        .forEach(
            (key, value) ->
                assertThat(failureOf(WorkQueue.alter(fixture, fixture.group(), Map.of(key, value))))
                    .isInstanceOf(InvalidConfigurationException.class)
                    .hasMessageContaining(key));
  }

  /** A group that has accepted the jobs a, b and c, and has no members. */
  private static WorkQueue finishedAndLeft(Fixture fixture) {
    var queue = WorkQueue.of(fixture);
    queue.add("a", "b", "c");
    ShareConsumer<String, String> worker = queue.worker();
    WorkQueue.finish(worker, 3);
    worker.close();
    queue.awaitNoMembers();
    return queue;
  }

  private static List<Future<?>> changes(Fixture fixture, WorkQueue queue) {
    Admin admin = fixture.admin();
    return List.of(
        admin.alterShareGroupOffsets(fixture.group(), Map.of(queue.partition(), 0L)).all(),
        admin.deleteShareGroupOffsets(fixture.group(), Set.of(queue.topic())).all(),
        admin.deleteShareGroups(List.of(fixture.group())).all());
  }
}
