package io.penstock.systemtest.contract;

import static io.penstock.systemtest.contract.Fixture.BRIEFLY;
import static io.penstock.systemtest.contract.Fixture.eventually;
import static io.penstock.systemtest.contract.Fixture.get;
import static io.penstock.systemtest.contract.Fixture.poll;
import static io.penstock.systemtest.contract.Fixture.pollUntil;
import static io.penstock.systemtest.contract.Fixture.pollValues;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.penstock.systemtest.contract.RebalanceContract.Calls;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BooleanSupplier;
import java.util.regex.Pattern;
import org.apache.kafka.clients.admin.NewPartitions;
import org.apache.kafka.clients.consumer.CommitFailedException;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRebalanceListener;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.consumer.RangeAssignor;
import org.apache.kafka.clients.consumer.SubscriptionPattern;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.GroupType;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.InvalidRegularExpression;
import org.apache.kafka.common.errors.UnsupportedAssignorException;

/** Members with {@code group.protocol=consumer}, to whom the coordinator assigns partitions. */
interface ConsumerProtocolContract {
  @ContractTest
  default void coordinatorRevokesOnlyWhatMoves(Fixture fixture) {
    List<String> topic = List.of(fixture.topic(4).get(0).topic());
    Calls calls = new Calls();
    Consumer<String, String> first = fixture.newerMember("group.remote.assignor", "range");
    first.subscribe(topic, calls);
    pollUntil("all partitions", () -> first.assignment().size() == 4, first);
    assertThat(fixture.describeGroup().type()).isEqualTo(GroupType.CONSUMER);
    assertThat(fixture.describeGroup().partitionAssignor()).isEqualTo("range");

    Consumer<String, String> peer = fixture.newerMember();
    peer.subscribe(topic);
    pollUntil(
        "half each",
        () -> first.assignment().size() == 2 && peer.assignment().size() == 2,
        first,
        peer);
    assertThat(first.assignment()).doesNotContainAnyElementsOf(peer.assignment());
    peer.close();
    pollUntil("all partitions again", () -> first.assignment().size() == 4, first);
    first.close();

    assertThat(calls.seen).containsExactly("assigned 4", "revoked 2", "assigned 2", "revoked 4");
    assertThat(fixture.describeGroup().members()).isEmpty();
  }

  @ContractTest
  default void autoCommitHandsAPartitionOverWithNoRepeat(Fixture fixture) {
    List<TopicPartition> partitions = fixture.topic(2);
    List<String> topic = List.of(partitions.get(0).topic());
    partitions.forEach(partition -> fixture.fill(partition, 0, 3));
    Consumer<String, String> first =
        fixture.newerMember("enable.auto.commit", true, "auto.commit.interval.ms", 600_000);
    first.subscribe(topic);
    poll(first, 6);

    Consumer<String, String> second = fixture.newerMember();
    second.subscribe(topic);
    pollUntil(
        "a partition each",
        () -> first.assignment().size() == 1 && second.assignment().size() == 1,
        first,
        second);
    partitions.forEach(partition -> fixture.fill(partition, 3, 4));

    assertThat(pollValues(first, 1)).containsExactly("3");
    assertThat(pollValues(second, 1)).containsExactly("3");
  }

  @ContractTest
  default void commitFollowsAnEpochThatNoListenerHeardOf(Fixture fixture) {
    List<TopicPartition> partitions = List.of(fixture.partition(), fixture.partition());
    Consumer<String, String> first = fixture.newerMember();
    first.subscribe(List.of(partitions.get(0).topic()));
    pollUntil("its partition", () -> !first.assignment().isEmpty(), first);
    first.commitSync(Map.of(partitions.get(0), new OffsetAndMetadata(1)));
    int epoch = first.groupMetadata().generationId();

    Consumer<String, String> other = fixture.newerMember();
    other.subscribe(List.of(partitions.get(1).topic()));
    pollUntil("the next epoch", () -> first.groupMetadata().generationId() > epoch, other);

    // Only the current epoch may commit a partition that is not the member's own.
    var offsets =
        Map.of(
            partitions.get(0),
            new OffsetAndMetadata(2),
            partitions.get(1),
            new OffsetAndMetadata(3));
    eventually().pollInSameThread().untilAsserted(() -> first.commitSync(offsets));
    assertThat(fixture.committed()).isEqualTo(offsets);
  }

  @ContractTest
  default void memberThatTheCoordinatorDroppedCannotCommitAndJoinsAgain(Fixture fixture) {
    TopicPartition partition = fixture.partition();
    fixture.fill(partition, 0, 1);
    Calls calls = new Calls();
    Consumer<String, String> consumer = fixture.newerMember("max.poll.interval.ms", 3000);
    consumer.subscribe(List.of(partition.topic()), calls);
    poll(consumer, 1);
    Consumer<String, String> successor = fixture.newerMember();
    successor.subscribe(List.of(partition.topic()));
    poll(successor, 1);

    assertThatThrownBy(() -> consumer.commitSync(Map.of(partition, new OffsetAndMetadata(1))))
        .isInstanceOf(CommitFailedException.class);
    assertThat(fixture.committed()).isEmpty();

    successor.close();
    pollUntil("its partition again", () -> calls.seen.size() >= 3, consumer);
    assertThat(calls.seen).startsWith("assigned 1", "lost 1", "assigned 1");
  }

  @ContractTest
  default void revocationThatFailsIsRepeated(Fixture fixture) {
    List<String> topic = List.of(fixture.topic(2).get(0).topic());
    List<Long> positions = new ArrayList<>();
    Consumer<String, String> first = fixture.newerMember();
    first.subscribe(
        topic,
        new ConsumerRebalanceListener() {
          @Override
          public void onPartitionsRevoked(Collection<TopicPartition> revoked) {
            positions.add(first.position(revoked.iterator().next()));
            if (positions.size() == 1) {
              throw new KafkaException("not yet");
            }
          }

          @Override
          public void onPartitionsAssigned(Collection<TopicPartition> assigned) {
            assigned.forEach(partition -> first.seek(partition, 0));
          }
        });
    pollUntil("both partitions", () -> first.assignment().size() == 2, first);
    Consumer<String, String> second = fixture.newerMember();
    second.subscribe(topic);

    assertThatThrownBy(() -> pollUntil("a failure", () -> false, first, second))
        .hasMessage("not yet");
    pollUntil("the hand-over", () -> second.assignment().size() == 1, first, second);
    assertThat(positions).containsExactly(0L, 0L);
  }

  @ContractTest
  default void coordinatorMatchesARegularExpression(Fixture fixture) {
    String prefix = fixture.newName();
    TopicPartition matching = fixture.topicNamed(prefix + ".a", 1).get(0);
    fixture.topicNamed(prefix + ".1", 1);
    fixture.fill(matching, 0, 1);
    Consumer<String, String> consumer = fixture.newerMember();
    consumer.subscribe(new SubscriptionPattern(prefix + "\\.[a-z]"));

    assertThat(pollValues(consumer, 1)).containsExactly("0");
    assertThat(consumer.assignment()).containsExactly(matching);
    assertThatThrownBy(() -> consumer.subscribe(List.of(matching.topic())))
        .isInstanceOf(IllegalStateException.class);

    get(
        fixture
            .admin()
            .createPartitions(Map.of(matching.topic(), NewPartitions.increaseTo(2)))
            .all());
    pollUntil("the new partition", () -> consumer.assignment().size() == 2, consumer);
    consumer.unsubscribe();
    assertThat(consumer.assignment()).isEmpty();
    consumer.commitSync(Map.of(matching, new OffsetAndMetadata(1)));

    consumer.subscribe(Pattern.compile(prefix + "\\.\\d"));
    pollUntil(
        "the other topic",
        () -> consumer.assignment().equals(Set.of(new TopicPartition(prefix + ".1", 0))),
        consumer);
  }

  @ContractTest
  default void badExpressionAndUnknownAssignorAreReported(Fixture fixture) {
    Consumer<String, String> malformed = fixture.newerMember();
    malformed.subscribe(new SubscriptionPattern("(unclosed"));
    assertThatThrownBy(() -> poll(malformed, 1)).isInstanceOf(InvalidRegularExpression.class);

    Consumer<String, String> choosy = fixture.newerMember("group.remote.assignor", "unheard-of");
    choosy.subscribe(List.of(fixture.partition().topic()));
    assertThatThrownBy(() -> poll(choosy, 1)).isInstanceOf(UnsupportedAssignorException.class);
  }

  @ContractTest
  default void staticMemberTakesItsPartitionBack(Fixture fixture) {
    List<String> topic = List.of(fixture.topic(2).get(0).topic());
    Consumer<String, String> staying = fixture.newerMember();
    Consumer<String, String> stopping = fixture.newerMember("group.instance.id", "restarting");
    staying.subscribe(topic);
    stopping.subscribe(topic);
    pollUntil(
        "a partition each",
        () -> staying.assignment().size() == 1 && stopping.assignment().size() == 1,
        staying,
        stopping);
    Set<TopicPartition> owned = stopping.assignment();
    var epoch = fixture.describeGroup().groupEpoch();
    stopping.close();

    Consumer<String, String> restarted = fixture.newerMember("group.instance.id", "restarting");
    restarted.subscribe(topic);
    pollUntil("its partition", () -> restarted.assignment().equals(owned), staying, restarted);
    assertThat(fixture.describeGroup().groupEpoch()).isEqualTo(epoch);
  }

  @ContractTest
  default void groupMovesToTheConsumerProtocolAndBackWhileItConsumes(Fixture fixture) {
    var group = new Rolling(fixture);
    group.add(group.classic());
    group.add(group.classic());
    group.consumeAs(GroupType.CLASSIC);

    group.replaceOldest(fixture.newerMember());
    group.consumeAs(GroupType.CONSUMER);
    group.replaceOldest(fixture.newerMember());
    group.consumeAs(GroupType.CONSUMER);
    group.replaceOldest(group.classic());
    group.consumeAs(GroupType.CONSUMER);
    group.replaceOldest(group.classic());
    group.consumeAs(GroupType.CLASSIC);

    group.assertEachRecordWasReadOnce();
  }

  /** Members that are replaced one at a time while records keep coming. */
  final class Rolling {
    private final Fixture fixture;
    private final List<TopicPartition> partitions;
    private final Producer<String, String> producer;
    private final Deque<Consumer<String, String>> members = new ArrayDeque<>();
    private final List<String> read = new ArrayList<>();
    private int sent;

    Rolling(Fixture fixture) {
      this.fixture = fixture;
      partitions = fixture.topic(4);
      producer = fixture.producer();
    }

    /** An eager one: it commits before it rejoins, when the commit can't meet a rebalance. */
    Consumer<String, String> classic() {
      return fixture.member("partition.assignment.strategy", RangeAssignor.class.getName());
    }

    void add(Consumer<String, String> member) {
      members.add(member);
      member.subscribe(
          List.of(partitions.get(0).topic()),
          new ConsumerRebalanceListener() {
            @Override
            public void onPartitionsRevoked(Collection<TopicPartition> revoked) {
              member.commitSync();
            }

            @Override
            public void onPartitionsAssigned(Collection<TopicPartition> assigned) {}
          });
    }

    /** The group is never empty, so each change of protocol happens to a live group. */
    void replaceOldest(Consumer<String, String> successor) {
      add(successor);
      consumeUntil(() -> !successor.assignment().isEmpty());
      members.remove().close();
    }

    void consumeAs(GroupType type) {
      consumeUntil(
          () ->
              members.stream().allMatch(member -> member.assignment().size() == 2)
                  && fixture.describeGroup().type() == type);
      int target = sent + partitions.size();
      consumeUntil(() -> read.size() >= target);
    }

    void assertEachRecordWasReadOnce() {
      pollUntil("the last records", () -> pollAll() >= sent);
      assertThat(read).containsExactlyInAnyOrderElementsOf(Fixture.numbers(0, sent));
    }

    private void consumeUntil(BooleanSupplier condition) {
      pollUntil(
          "the group to settle",
          () -> {
            TopicPartition next = partitions.get(sent % partitions.size());
            get(
                producer.send(
                    new ProducerRecord<>(next.topic(), next.partition(), null, "" + sent++)));
            pollAll();
            return condition.getAsBoolean();
          });
    }

    private int pollAll() {
      members.forEach(member -> member.poll(BRIEFLY).forEach(record -> read.add(record.value())));
      return read.size();
    }
  }
}
