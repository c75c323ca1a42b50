package io.penstock.systemtest.contract;

import static io.penstock.systemtest.contract.Fixture.BRIEFLY;
import static io.penstock.systemtest.contract.Fixture.numbers;
import static io.penstock.systemtest.contract.Fixture.pollUntil;
import static io.penstock.systemtest.contract.Fixture.pollValues;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.atomic.AtomicBoolean;
import org.apache.kafka.clients.consumer.CommitFailedException;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerGroupMetadata;
import org.apache.kafka.clients.consumer.CooperativeStickyAssignor;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.TimeoutException;

/** What a consumer answers from what it knows, without waiting for a broker or a rebalance. */
interface ConsumerStateContract {
  @ContractTest
  default void lookUpsWithNoTimeGiveWhatIsKnown(Fixture fixture) {
    TopicPartition partition = fixture.partition();
    Consumer<String, String> consumer = fixture.reader(partition);
    consumer.position(partition);

    assertThat(consumer.beginningOffsets(List.of(partition), Duration.ZERO)).isEmpty();
    assertThat(consumer.endOffsets(List.of(partition), Duration.ZERO)).isEmpty();
    assertThat(consumer.offsetsForTimes(Map.of(partition, 0L), Duration.ZERO))
        .containsEntry(partition, null);
    assertThat(consumer.partitionsFor(partition.topic(), Duration.ZERO)).hasSize(1);
  }

  @ContractTest
  default void committedWithNoTimeAnswersOnALaterCall(Fixture fixture) {
    TopicPartition partition = fixture.partition();
    Consumer<String, String> consumer = fixture.member();
    consumer.commitSync(Map.of(partition, new OffsetAndMetadata(7)));

    Fixture.eventually()
        .pollInSameThread()
        .ignoreException(TimeoutException.class)
        .until(
            () ->
                consumer.committed(Set.of(partition), Duration.ZERO).get(partition).offset() == 7);
  }

  @ContractTest
  default void groupMetadataHasTheInstanceIdAndOutlastsTheSubscription(Fixture fixture) {
    Consumer<String, String> consumer = fixture.member("group.instance.id", "one");
    assertThat(consumer.groupMetadata().groupInstanceId()).contains("one");

    consumer.subscribe(List.of(fixture.partition().topic()));
    pollUntil("an assignment", () -> !consumer.assignment().isEmpty(), consumer);
    ConsumerGroupMetadata joined = consumer.groupMetadata();
    consumer.unsubscribe();

    assertThat(joined.groupInstanceId()).contains("one");
    assertThat(consumer.groupMetadata()).isEqualTo(joined);
  }

  @ContractTest
  default void subscriberCannotCommitBeforeItHasJoined(Fixture fixture) {
    TopicPartition partition = fixture.partition();
    Consumer<String, String> consumer = fixture.member();
    consumer.subscribe(List.of(partition.topic()));

    assertThatThrownBy(() -> consumer.commitSync(Map.of(partition, new OffsetAndMetadata(1))))
        .isInstanceOf(CommitFailedException.class);
    assertThat(fixture.committed()).isEmpty();
  }

  @ContractTest
  default void commitAsyncRunsTheCallbacksThatAreDue(Fixture fixture) {
    Consumer<String, String> consumer = fixture.member();
    var answered = new AtomicBoolean();

    consumer.commitAsync(Map.of(), (ignored, alsoIgnored) -> answered.set(true));
    assertThat(answered).isFalse();
    consumer.commitAsync(Map.of(), null);

    assertThat(answered).isTrue();
  }

  @ContractTest
  default void topicDroppedDuringARebalanceYieldsNoMoreRecords(Fixture fixture) {
    TopicPartition kept = fixture.partition();
    TopicPartition dropped = fixture.partition();
    Object[] cooperative = {
      "partition.assignment.strategy", CooperativeStickyAssignor.class.getName()
    };
    Consumer<String, String> consumer = fixture.member(cooperative);
    Consumer<String, String> idle = fixture.member(cooperative);
    consumer.subscribe(List.of(kept.topic(), dropped.topic()));
    idle.subscribe(List.of(fixture.partition().topic()));
    pollUntil(
        "both to settle",
        () ->
            consumer.assignment().size() == 2
                && idle.assignment().size() == 1
                && consumer.groupMetadata().generationId() == idle.groupMetadata().generationId(),
        consumer,
        idle);
    consumer.assignment().forEach(consumer::position);
    // The rebalance lasts as long as the idle member does not poll.
    consumer.enforceRebalance();
    consumer.poll(BRIEFLY);

    consumer.subscribe(List.of(kept.topic()));
    fixture.fill(dropped, 10, 11);
    fixture.fill(kept, 0, 2);

    assertThat(pollValues(consumer, 2)).isEqualTo(numbers(0, 2));
    assertThat(consumer.poll(BRIEFLY)).isEmpty();
    assertThat(consumer.paused()).isEmpty();
  }

  @ContractTest
  default void positionBeyondTheEndOfItsEpochFallsBackToThatEnd(Fixture fixture) {
    TopicPartition partition = fixture.partition();
    fixture.fill(partition, 0, 3);
    Consumer<String, String> consumer = fixture.reader(partition);
    Optional<Integer> epoch = Fixture.poll(consumer, 3).get(2).leaderEpoch();

    consumer.seek(partition, new OffsetAndMetadata(100, epoch, ""));

    assertThat(consumer.position(partition)).isEqualTo(3);
  }

  @ContractTest
  default void consumerWithNoGroupCannotRebalance(Fixture fixture) {
    assertThatThrownBy(fixture.consumer()::enforceRebalance)
        .isInstanceOf(IllegalStateException.class);
  }
}
