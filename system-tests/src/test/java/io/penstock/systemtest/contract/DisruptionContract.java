package io.penstock.systemtest.contract;

import static io.penstock.systemtest.contract.Fixture.BRIEFLY;
import static io.penstock.systemtest.contract.Fixture.eventually;
import static io.penstock.systemtest.contract.Fixture.numbers;
import static io.penstock.systemtest.contract.Fixture.poll;
import static io.penstock.systemtest.contract.Fixture.pollValues;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRebalanceListener;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.InterruptException;
import org.apache.kafka.common.errors.WakeupException;

/** A listener that throws, a wake-up or an interrupt, at a moment when a member has work to do. */
interface DisruptionContract {
  /** Notes each call, and throws from it while it is told to. */
  final class Failing implements ConsumerRebalanceListener {
    final List<String> seen = new ArrayList<>();
    RuntimeException onAssigned;
    RuntimeException onRevoked;

    @Override
    public void onPartitionsAssigned(Collection<TopicPartition> partitions) {
      note("assigned " + partitions.size(), onAssigned);
    }

    @Override
    public void onPartitionsRevoked(Collection<TopicPartition> partitions) {
      note("revoked " + partitions.size(), onRevoked);
    }

    private void note(String call, RuntimeException failure) {
      seen.add(call);
      if (failure != null) {
        throw failure;
      }
    }
  }

  @ContractTest
  default void listenerThatThrowsOnAssignmentIsCalledAgainBeforeAnyRecord(Fixture fixture) {
    TopicPartition partition = fixture.partition();
    fixture.fill(partition, 0, 3);
    var listener = new Failing();
    listener.onAssigned = new IllegalStateException("not ready");
    Consumer<String, String> consumer = fixture.member();
    consumer.subscribe(List.of(partition.topic()), listener);

    for (int i = 0; i < 2; i++) {
      assertThatThrownBy(() -> poll(consumer, 1))
          .isExactlyInstanceOf(KafkaException.class)
          .hasCause(listener.onAssigned);
    }
    listener.onAssigned = null;

    assertThat(pollValues(consumer, 3)).isEqualTo(numbers(0, 3));
    assertThat(listener.seen).containsExactly("assigned 1", "assigned 0", "assigned 0");
  }

  @ContractTest
  default void listenerThatThrowsOnRevocationStillLosesThePartitions(Fixture fixture) {
    var listener = new Failing();
    Consumer<String, String> consumer = afterThreeRecords(fixture, fixture.partition(), listener);
    listener.onRevoked = new KafkaException("no");
    consumer.enforceRebalance();

    assertThatThrownBy(() -> poll(consumer, 1)).hasCause(listener.onRevoked);
    listener.onRevoked = null;

    assertThat(consumer.assignment()).isEmpty();
    assertThat(pollValues(consumer, 3)).isEqualTo(numbers(0, 3));
  }

  @ContractTest
  default void wakeupDuringRevocationKeepsThePositionsAndCloseRevokesAgain(Fixture fixture) {
    TopicPartition partition = fixture.partition();
    var listener = new Failing();
    Consumer<String, String> consumer = afterThreeRecords(fixture, partition, listener);
    listener.onRevoked = new WakeupException();
    consumer.enforceRebalance();

    assertThatThrownBy(() -> poll(consumer, 1)).isSameAs(listener.onRevoked);
    listener.onRevoked = null;
    consumer.commitSync();
    consumer.close();

    assertThat(fixture.committed().get(partition).offset()).isEqualTo(3);
    assertThat(listener.seen).containsExactly("assigned 1", "revoked 1", "revoked 1");
  }

  @ContractTest
  default void unsubscribeThatAListenerFailsCanBeRepeated(Fixture fixture) {
    TopicPartition partition = fixture.partition();
    var listener = new Failing();
    Consumer<String, String> consumer = afterThreeRecords(fixture, partition, listener);
    listener.onRevoked = new IllegalStateException("no");

    assertThatThrownBy(consumer::unsubscribe).hasCause(listener.onRevoked);

    assertThat(consumer.subscription()).containsExactly(partition.topic());
    assertThat(consumer.assignment()).isEmpty();
    assertThat(consumer.poll(BRIEFLY)).isEmpty();
    consumer.unsubscribe();
    assertThat(consumer.subscription()).isEmpty();
  }

  @ContractTest
  default void closeOnAnInterruptedThreadStillCommits(Fixture fixture) {
    TopicPartition partition = fixture.partition();
    Consumer<String, String> consumer =
        afterThreeRecords(
            fixture,
            partition,
            new Failing(),
            "enable.auto.commit",
            true,
            "auto.commit.interval.ms",
            3_600_000);

    Thread.currentThread().interrupt();
    try {
      assertThatThrownBy(consumer::close).isInstanceOf(InterruptException.class);
    } finally {
      assertThat(Thread.interrupted()).isTrue();
    }

    awaitCommit(fixture, partition, 3);
  }

  @ContractTest
  default void commitThatAWakeupEndsIsOnItsWay(Fixture fixture) {
    TopicPartition partition = fixture.partition();
    Consumer<String, String> consumer = afterThreeRecords(fixture, partition, new Failing());

    consumer.wakeup();
    consumer.commitSync(Map.of());
    assertThatThrownBy(consumer::commitSync).isInstanceOf(WakeupException.class);

    awaitCommit(fixture, partition, 3);
  }

  private static void awaitCommit(Fixture fixture, TopicPartition partition, long offset) {
    eventually()
        .untilAsserted(
            () ->
                assertThat(fixture.committed().values())
                    .as("the commit of %s", partition)
                    .extracting(OffsetAndMetadata::offset)
                    .containsExactly(offset));
  }

  private static Consumer<String, String> afterThreeRecords(
      Fixture fixture, TopicPartition partition, Failing listener, Object... settings) {
    fixture.fill(partition, 0, 3);
    Consumer<String, String> consumer = fixture.member(settings);
    consumer.subscribe(List.of(partition.topic()), listener);
    poll(consumer, 3);
    return consumer;
  }
}
