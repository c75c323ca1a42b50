package io.penstock.systemtest.contract;

import static io.penstock.systemtest.contract.Fixture.eventually;
import static io.penstock.systemtest.contract.Fixture.get;
import static io.penstock.systemtest.contract.WorkQueue.countsOf;
import static io.penstock.systemtest.contract.WorkQueue.take;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.assertj.core.api.Assertions.tuple;

import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.admin.NewPartitions;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.ShareConsumer;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.acl.AccessControlEntry;
import org.apache.kafka.common.acl.AclBinding;
import org.apache.kafka.common.acl.AclOperation;
import org.apache.kafka.common.acl.AclPermissionType;
import org.apache.kafka.common.errors.GroupAuthorizationException;
import org.apache.kafka.common.errors.TopicAuthorizationException;
import org.apache.kafka.common.resource.PatternType;
import org.apache.kafka.common.resource.ResourcePattern;
import org.apache.kafka.common.resource.ResourceType;

/** Who belongs to a share group, what each is assigned, and who is refused. */
interface ShareMembershipContract {
  @ContractTest
  default void eachGroupGetsEveryJob(Fixture fixture) {
    var queue = WorkQueue.of(fixture);
    String otherGroup = fixture.newName();
    WorkQueue.configure(fixture, otherGroup, Map.of("share.auto.offset.reset", "earliest"));
    queue.add("a", "b");

    assertThat(WorkQueue.finish(queue.worker(), 2)).containsExactly("a", "b");
    assertThat(countsOf(take(queue.worker("group.id", otherGroup)))).containsExactly("a#1", "b#1");
  }

  @ContractTest
  default void workerFollowsItsSubscription(Fixture fixture) {
    var queue = WorkQueue.of(fixture);
    TopicPartition other = fixture.partition();
    queue.add("first");
    queue.add(other, List.of("second"));
    ShareConsumer<String, String> worker = queue.worker();
    assertThat(WorkQueue.finish(worker, 1)).containsExactly("first");

    worker.subscribe(List.of(other.topic()));
    assertThat(worker.subscription()).containsExactly(other.topic());
    assertThat(WorkQueue.finish(worker, 1)).containsExactly("second");

    worker.unsubscribe();
    assertThat(worker.subscription()).isEmpty();
    queue.awaitNoMembers();
    worker.subscribe(List.of(queue.topic()));
    queue.assertNothingLeftFor(worker);
  }

  @ContractTest
  default void workerGetsTheJobsOfANewPartition(Fixture fixture) {
    var queue = WorkQueue.of(fixture);
    ShareConsumer<String, String> worker = queue.worker("metadata.max.age.ms", 200);
    queue.assertNothingLeftFor(worker);

    get(fixture.admin().createPartitions(Map.of(queue.topic(), NewPartitions.increaseTo(2))).all());
    var added = new TopicPartition(queue.topic(), 1);
    eventually().untilAsserted(() -> queue.add(added, List.of("job")));
    assertThat(take(worker))
        .extracting(ConsumerRecord::partition, ConsumerRecord::value)
        .containsExactly(tuple(1, "job"));
  }

  @ContractTest
  default void topicThatIsMadeAgainIsWorkedFromItsStart(Fixture fixture) {
    var queue = WorkQueue.of(fixture);
    queue.add("old", "old");
    ShareConsumer<String, String> worker = queue.worker();
    WorkQueue.finish(worker, 2);
    worker.close();

    Uuid oldId = fixture.topicId(queue.partition());
    get(fixture.admin().deleteTopics(List.of(queue.topic())).all());
    fixture.topicNamed(queue.topic(), 1);
    eventually()
        .untilAsserted(() -> assertThat(fixture.topicId(queue.partition())).isNotEqualTo(oldId));
    eventually().untilAsserted(() -> queue.add("new"));
    assertThat(take(queue.worker()))
        .extracting(ConsumerRecord::offset, ConsumerRecord::value)
        .containsExactly(tuple(0L, "new"));
  }

  @ContractTest
  default void workerCannotJoinAConsumerGroup(Fixture fixture) {
    var queue = WorkQueue.of(fixture);
    queue.add("job");
    Consumer<String, String> member = fixture.newerMember();
    member.subscribe(List.of(queue.topic()));
    Fixture.poll(member, 1);

    assertThat(refusalOf(queue.worker()))
        .isInstanceOf(KafkaException.class)
        .hasMessageContaining("not a share group");
  }

  @ContractTest
  default void workerNeedsToReadItsGroup(Fixture fixture) {
    var queue = WorkQueue.of(fixture);
    queue.add("secret");
    deny(fixture, AclOperation.READ, ResourceType.GROUP, fixture.group());

    assertThat(refusalOf(queue.worker())).isInstanceOf(GroupAuthorizationException.class);
  }

  @ContractTest
  default void workerNeedsToReadItsTopic(Fixture fixture) {
    var queue = WorkQueue.of(fixture);
    queue.add("secret");
    deny(fixture, AclOperation.READ, ResourceType.TOPIC, queue.topic());

    assertThat(refusalOf(queue.worker())).isInstanceOf(TopicAuthorizationException.class);
  }

  @ContractTest
  default void workerThatLosesItsRightIsStopped(Fixture fixture) {
    var queue = WorkQueue.of(fixture);
    ShareConsumer<String, String> worker = queue.worker();
    queue.assertNothingLeftFor(worker);
    deny(fixture, AclOperation.READ, ResourceType.TOPIC, queue.topic());

    assertThat(refusalOf(worker)).isInstanceOf(TopicAuthorizationException.class);
  }

  /** A refused heartbeat does not end a poll of Kafka's client, so these are short. */
  private static Throwable refusalOf(ShareConsumer<String, String> worker) {
    return catchThrowable(() -> WorkQueue.idleUntil("a refusal", () -> false, worker));
  }

  /** Takes one right from everybody, and leaves them the rest. */
  static void deny(Fixture fixture, AclOperation operation, ResourceType type, String name) {
    var resource = new ResourcePattern(type, name, PatternType.LITERAL);
    for (var entry :
        List.of(
            new AccessControlEntry("User:*", "*", AclOperation.ALL, AclPermissionType.ALLOW),
            new AccessControlEntry("User:*", "*", operation, AclPermissionType.DENY))) {
      var acl = new AclBinding(resource, entry);
      get(fixture.admin().createAcls(List.of(acl)).all());
      eventually()
          .until(() -> get(fixture.admin().describeAcls(acl.toFilter()).values()).contains(acl));
    }
  }
}
