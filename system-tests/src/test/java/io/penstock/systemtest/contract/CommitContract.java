package io.penstock.systemtest.contract;

import static io.penstock.systemtest.contract.Fixture.eventually;
import static io.penstock.systemtest.contract.Fixture.numbers;
import static io.penstock.systemtest.contract.Fixture.poll;
import static io.penstock.systemtest.contract.Fixture.pollUntil;
import static io.penstock.systemtest.contract.Fixture.pollValues;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.penstock.systemtest.harness.Machine;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.IntConsumer;
import java.util.stream.LongStream;
import org.apache.kafka.clients.consumer.CommitFailedException;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.CooperativeStickyAssignor;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.OffsetMetadataTooLarge;

/** Committing offsets, and starting from them. */
interface CommitContract {
  @ContractTest
  default void successorResumesAtTheCommitWithItsLeaderEpoch(Fixture fixture) {
    TopicPartition partition = fixture.partition();
    fixture.fill(partition, 0, 5);
    Consumer<String, String> first = subscribed(fixture, partition, "max.poll.records", 1);
    Optional<Integer> epoch = poll(first, 2).get(1).leaderEpoch();
    first.commitSync();
    first.close();

    assertThat(epoch).isPresent();
    assertThat(fixture.committed())
        .isEqualTo(Map.of(partition, new OffsetAndMetadata(2, epoch, "")));
    assertThat(pollValues(subscribed(fixture, partition), 3)).isEqualTo(numbers(2, 5));
  }

  @ContractTest
  default void asyncCommitsAreAnsweredInOrderOnTheCallersThread(Fixture fixture) {
    TopicPartition partition = fixture.partition();
    fixture.fill(partition, 0, 20);
    Consumer<String, String> consumer = subscribed(fixture, partition, "max.poll.records", 1);
    Thread caller = Thread.currentThread();
    List<Object> answers = new CopyOnWriteArrayList<>();
    for (int i = 0; i < 20; i++) {
      poll(consumer, 1);
      consumer.commitAsync(
          (offsets, error) ->
              answers.add(
                  error == null && caller.equals(Thread.currentThread())
                      ? offsets.get(partition).offset()
                      : "failed: " + error));
    }
    pollUntil("the callbacks", () -> answers.size() == 20, consumer);

    List<Long> inOrder = LongStream.rangeClosed(1, 20).boxed().toList();
    if (consumer instanceof KafkaConsumer) {
      // Its heartbeat thread completes replies too, and now and then swaps two of them.
      assertThat(answers).containsExactlyInAnyOrderElementsOf(inOrder);
    } else {
      assertThat(answers).isEqualTo(inOrder);
    }
    assertThat(fixture.committed().get(partition).offset()).isEqualTo(20);
  }

  @ContractTest
  default void lastCommitWinsEvenIfItGoesBack(Fixture fixture) {
    TopicPartition partition = fixture.partition();
    fixture.fill(partition, 0, 5);
    Consumer<String, String> consumer = subscribed(fixture, partition);
    poll(consumer, 5);
    for (OffsetAndMetadata last :
        List.of(
            new OffsetAndMetadata(2),
            new OffsetAndMetadata(3, "größe"),
            new OffsetAndMetadata(5))) {
      consumer.commitAsync(Map.of(partition, new OffsetAndMetadata(4)), null);
      consumer.commitSync(Map.of(partition, last));
      assertThat(consumer.committed(Set.of(partition))).containsEntry(partition, last);
    }
    consumer.commitSync(Map.of(partition, new OffsetAndMetadata(1)));
    consumer.close();
    assertThat(fixture.committed().get(partition).offset()).isOne();
  }

  @ContractTest
  default void partitionAssignedAgainStartsAtTheLastAsyncCommit(Fixture fixture) {
    TopicPartition partition = fixture.partition();
    fixture.fill(partition, 0, 20);
    Consumer<String, String> consumer = fixture.member();
    consumer.assign(List.of(partition));
    poll(consumer, 20);
    IntConsumer commitAndAssignAgain =
        last -> {
          for (int offset = 1; offset <= last; offset++) {
            // Metadata gives each commit a request of its own.
            consumer.commitAsync(Map.of(partition, new OffsetAndMetadata(offset, "m")), null);
          }
          consumer.unsubscribe();
          consumer.assign(List.of(partition));
        };

    commitAndAssignAgain.accept(10);
    assertThat(consumer.position(partition)).isEqualTo(10);
    commitAndAssignAgain.accept(19);
    assertThat(pollValues(consumer, 1)).containsExactly("19");
  }

  @ContractTest
  default void longMetadataIsRefused(Fixture fixture) {
    TopicPartition partition = fixture.partition();
    Consumer<String, String> consumer = fixture.member();
    assertThatThrownBy(
            () ->
                consumer.commitSync(Map.of(partition, new OffsetAndMetadata(1, "x".repeat(4097)))))
        .isInstanceOf(OffsetMetadataTooLarge.class);
    assertThat(consumer.committed(Set.of(partition)).get(partition)).isNull();
  }

  @ContractTest
  default void autoCommitRunsWhilePollingAndOnClose(Fixture fixture) {
    TopicPartition partition = fixture.partition();
    fixture.fill(partition, 0, 3);
    Consumer<String, String> often =
        subscribed(fixture, partition, "enable.auto.commit", true, "auto.commit.interval.ms", 50);
    pollUntil(
        "a commit",
        () -> fixture.committed().values().stream().anyMatch(offset -> offset.offset() == 3),
        often);
    often.close();

    fixture.fill(partition, 3, 5);
    Consumer<String, String> seldom =
        subscribed(
            fixture, partition, "enable.auto.commit", true, "auto.commit.interval.ms", 600_000);
    assertThat(pollValues(seldom, 2)).isEqualTo(numbers(3, 5));
    seldom.close();
    assertThat(fixture.committed().get(partition).offset()).isEqualTo(5);
  }

  @ContractTest
  default void consumerThatAssignsItselfCommitsOnlyWhileTheGroupIsEmpty(Fixture fixture) {
    TopicPartition partition = fixture.partition();
    fixture.fill(partition, 0, 5);
    Consumer<String, String> loner = fixture.member("max.poll.records", 1);
    loner.assign(List.of(partition));
    poll(loner, 2);
    loner.commitSync();

    assertThat(pollValues(subscribed(fixture, partition), 3)).isEqualTo(numbers(2, 5));
    poll(loner, 1);
    assertThatThrownBy(loner::commitSync).isInstanceOf(CommitFailedException.class);
    assertThat(fixture.committed().get(partition).offset()).isEqualTo(2);
  }

  @ContractTest
  default void memberThatStoppedPollingCannotMoveTheOffset(Fixture fixture) {
    TopicPartition partition = fixture.partition();
    fixture.fill(partition, 0, 5);
    int intervalMs = (int) Machine.scaled(Duration.ofSeconds(2)).toMillis();
    Consumer<String, String> slow =
        subscribed(fixture, partition, "max.poll.interval.ms", intervalMs);
    poll(slow, 5);
    slow.commitSync(Map.of(partition, new OffsetAndMetadata(1)));
    eventually().until(() -> fixture.describeGroup().members().isEmpty());

    assertThatThrownBy(slow::commitSync).isInstanceOf(CommitFailedException.class);
    assertThat(fixture.committed().get(partition).offset()).isOne();
  }

  @ContractTest
  default void cooperativeRebalanceCommitsThePartitionsThatStay(Fixture fixture) {
    TopicPartition partition = fixture.partition();
    fixture.fill(partition, 0, 3);
    Consumer<String, String> consumer =
        subscribed(
            fixture,
            partition,
            "enable.auto.commit",
            true,
            "auto.commit.interval.ms",
            3_600_000,
            "partition.assignment.strategy",
            CooperativeStickyAssignor.class.getName());
    poll(consumer, 3);

    consumer.enforceRebalance();

    pollUntil("the commit", () -> !fixture.committed().isEmpty(), consumer);
    assertThat(fixture.committed().get(partition).offset()).isEqualTo(3);
  }

  @ContractTest
  default void formerMemberMayCommitAsSoonAsItHasUnsubscribed(Fixture fixture) {
    TopicPartition partition = fixture.partition();
    Consumer<String, String> consumer = fixture.member();
    for (int offset = 0; offset < 10; offset++) {
      consumer.subscribe(List.of(partition.topic()));
      pollUntil("an assignment", () -> !consumer.assignment().isEmpty(), consumer);
      consumer.unsubscribe();
      consumer.commitSync(Map.of(partition, new OffsetAndMetadata(offset)));
    }
    assertThat(fixture.committed().get(partition).offset()).isEqualTo(9);
  }

  private static Consumer<String, String> subscribed(
      Fixture fixture, TopicPartition partition, Object... settings) {
    Consumer<String, String> consumer = fixture.member(settings);
    consumer.subscribe(List.of(partition.topic()));
    return consumer;
  }
}
