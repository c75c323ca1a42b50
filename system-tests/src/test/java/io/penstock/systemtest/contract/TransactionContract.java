package io.penstock.systemtest.contract;

import static io.penstock.systemtest.contract.Fixture.BRIEFLY;
import static io.penstock.systemtest.contract.Fixture.eventually;
import static io.penstock.systemtest.contract.Fixture.failureOf;
import static io.penstock.systemtest.contract.Fixture.get;
import static io.penstock.systemtest.contract.Fixture.numbers;
import static io.penstock.systemtest.contract.Fixture.poll;
import static io.penstock.systemtest.contract.Fixture.pollUntil;
import static io.penstock.systemtest.contract.Fixture.pollValues;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.penstock.systemtest.harness.Machine;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Future;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.consumer.CommitFailedException;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerGroupMetadata;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.clients.producer.RecordMetadata;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.InvalidProducerEpochException;
import org.apache.kafka.common.errors.ProducerFencedException;
import org.apache.kafka.common.errors.RecordTooLargeException;
import org.apache.kafka.common.errors.TimeoutException;
import org.apache.kafka.common.errors.TransactionAbortedException;

/** Transactions, as a producer and a {@code read_committed} consumer see them. */
interface TransactionContract {
  @ContractTest
  default void onlyCommittedTransactionsAreRead(Fixture fixture) {
    List<TopicPartition> partitions = fixture.topic(2);
    Producer<String, String> producer = transactional(fixture);
    for (String value : numbers(0, 5)) {
      producer.beginTransaction();
      partitions.forEach(partition -> get(producer.send(record(partition, value))));
      end(producer, Integer.parseInt(value) % 2 == 1);
    }

    for (TopicPartition partition : partitions) {
      // Each marker takes an offset. The readers begin late, so one fetch holds it all.
      eventually().until(() -> fixture.stableOffset(partition) == 10);
      Consumer<String, String> committed = committedReader(fixture, partition);
      assertThat(poll(committed, 2)).extracting(ConsumerRecord::offset).containsExactly(2L, 6L);
      pollUntil("the end", () -> committed.position(partition) == 10, committed);
      assertThat(pollValues(fixture.reader(partition), 5)).isEqualTo(numbers(0, 5));
    }
  }

  /** Kafka Streams commits by the next offsets, and would show a lag for ever. */
  @ContractTest
  default void markerThatCameDuringAPauseIsInTheNextOffsets(Fixture fixture) {
    List<TopicPartition> partitions = fixture.topic(2);
    TopicPartition paused = partitions.get(0);
    Producer<String, String> producer = begun(fixture, paused, "only");
    Consumer<String, String> consumer = fixture.consumer();
    consumer.assign(partitions);
    poll(consumer, 1);
    consumer.pause(Set.of(paused));
    producer.commitTransaction();
    eventually().until(() -> fixture.stableOffset(paused) == 2);
    for (int i = 0; i < 2; i++) { // So that it has had every chance to see the marker.
      fixture.fill(partitions.get(1), i, i + 1);
      poll(consumer, 1);
    }

    consumer.resume(Set.of(paused));
    assertThat(consumer.poll(Machine.patience()).nextOffsets().get(paused).offset()).isEqualTo(2);
  }

  @ContractTest
  default void anOpenTransactionHoldsBackAllThatFollowsIt(Fixture fixture) {
    TopicPartition partition = fixture.partition();
    fixture.fill(partition, 0, 1);
    Producer<String, String> first = begun(fixture, partition, "1");
    Producer<String, String> second = begun(fixture, partition, "2");
    second.commitTransaction();
    fixture.fill(partition, 3, 4);
    assertThat(pollValues(fixture.reader(partition), 4)).isEqualTo(numbers(0, 4));

    Consumer<String, String> consumer = committedReader(fixture, partition);
    assertThat(pollValues(consumer, 1)).containsExactly("0");
    assertThat(consumer.endOffsets(Set.of(partition))).containsEntry(partition, 1L);
    assertThat(consumer.poll(BRIEFLY)).isEmpty();
    first.commitTransaction();
    assertThat(pollValues(consumer, 3)).isEqualTo(numbers(1, 4));
  }

  @ContractTest
  default void commitSendsWhatLingersAndRunsItsCallbacks(Fixture fixture) {
    TopicPartition partition = fixture.partition();
    Producer<String, String> producer =
        transactional(fixture, "linger.ms", 60_000, "batch.size", 500, "compression.type", "gzip");
    List<Exception> answers = new CopyOnWriteArrayList<>();
    for (int from = 0; from < 600; from += 200) {
      producer.beginTransaction();
      for (String value : numbers(from, from + 200)) {
        var ignored =
            producer.send(record(partition, value), (sent, failure) -> answers.add(failure));
      }
      producer.commitTransaction();
      assertThat(answers).hasSize(from + 200).containsOnlyNulls();
    }
    assertThat(pollValues(committedReader(fixture, partition), 600)).isEqualTo(numbers(0, 600));
  }

  @ContractTest
  default void abortFailsWhatHasNotLeft(Fixture fixture) {
    TopicPartition partition = fixture.partition();
    Producer<String, String> producer = transactional(fixture, "linger.ms", 60_000);
    producer.beginTransaction();
    Future<RecordMetadata> unsent = producer.send(record(partition, "unsent"));
    producer.abortTransaction();
    assertThat(unsent).isDone();
    // Kafka's sender, if it happens to be awake, takes the abort for a flush.
    if (fixture.offset(partition, OffsetSpec.latest()) == 0) {
      assertThat(failureOf(unsent)).isInstanceOf(TransactionAbortedException.class);
    }

    for (boolean commit : List.of(true, false)) {
      producer.beginTransaction();
      end(producer, commit);
    }
    assertNextTransactionIsReadFirst(fixture, producer, partition);
  }

  @ContractTest
  default void aBatchThatIsSplitStaysInItsTransaction(Fixture fixture) {
    TopicPartition partition = fixture.partition("max.message.bytes", "3000");
    Producer<String, String> producer = transactional(fixture, "linger.ms", 60_000);
    producer.beginTransaction();
    numbers(0, 8).forEach(value -> send(producer, partition, value.repeat(1000)));
    producer.flush();
    producer.abortTransaction();

    assertThat(poll(fixture.reader(partition), 8)).hasSize(8);
    assertNextTransactionIsReadFirst(fixture, producer, partition);
  }

  @ContractTest
  default void aRecordThatFailsLeavesOnlyAnAbort(Fixture fixture) {
    TopicPartition partition = fixture.partition("max.message.bytes", "1000");
    Producer<String, String> producer = transactional(fixture, "max.request.size", 5000);
    // The broker refuses the first, and the producer itself the second.
    for (int sizeBytes : List.of(2000, 9000)) {
      producer.beginTransaction();
      get(producer.send(record(partition, "doomed")));
      assertThat(failureOf(producer.send(record(partition, "x".repeat(sizeBytes)))))
          .isInstanceOf(RecordTooLargeException.class);
      // Kafka's producer fails the future before the transaction, so a commit may come in between.
      assertThatThrownBy(producer::commitTransaction)
          .satisfiesAnyOf(
              failure -> assertThat(failure).isInstanceOf(RecordTooLargeException.class),
              failure -> assertThat(failure).hasCauseInstanceOf(RecordTooLargeException.class));
      assertThatThrownBy(producer::commitTransaction)
          .isExactlyInstanceOf(KafkaException.class)
          .hasCauseInstanceOf(RecordTooLargeException.class);
      assertThatThrownBy(producer::beginTransaction).isExactlyInstanceOf(KafkaException.class);
      producer.abortTransaction();
    }
    assertNextTransactionIsReadFirst(fixture, producer, partition);
  }

  @ContractTest
  default void aRecordThatFailsDuringACommitFailsTheCommit(Fixture fixture) {
    TopicPartition partition = fixture.partition("max.message.bytes", "1000");
    Producer<String, String> producer = transactional(fixture, "linger.ms", 60_000);
    producer.beginTransaction();
    send(producer, partition, "x".repeat(2000));
    assertThatThrownBy(producer::commitTransaction).isInstanceOf(RecordTooLargeException.class);
    producer.abortTransaction();
    assertNextTransactionIsReadFirst(fixture, producer, partition);
  }

  @ContractTest
  default void aSuccessorAbortsTheTransactionAndFencesItsProducer(Fixture fixture) {
    TopicPartition partition = fixture.partition();
    String id = fixture.newName();
    Producer<String, String> old = begun(fixture, partition, "old", "transactional.id", id);
    Producer<String, String> successor = transactional(fixture, "transactional.id", id);

    assertThatThrownBy(old::commitTransaction).isInstanceOf(ProducerFencedException.class);
    assertThatThrownBy(old::abortTransaction).isInstanceOf(ProducerFencedException.class);
    assertThatThrownBy(old::beginTransaction).isInstanceOf(ProducerFencedException.class);
    assertThat(failureOf(old.send(record(partition, "late"))))
        .isInstanceOf(ProducerFencedException.class);
    assertNextTransactionIsReadFirst(fixture, successor, partition);
  }

  @ContractTest
  default void aFencedProducerStoresNothing(Fixture fixture) {
    TopicPartition partition = fixture.partition();
    String id = fixture.newName();
    Producer<String, String> old = begun(fixture, partition, "old", "transactional.id", id);
    transactional(fixture, "transactional.id", id);

    assertThat(failureOf(old.send(record(partition, "late"))))
        .isInstanceOf(InvalidProducerEpochException.class);
    assertThatThrownBy(old::commitTransaction).isInstanceOf(InvalidProducerEpochException.class);
    assertThatThrownBy(old::abortTransaction).isInstanceOf(ProducerFencedException.class);
    assertThat(fixture.stableOffset(partition)).isEqualTo(2);
  }

  @ContractTest
  default void theCoordinatorAbortsATransactionThatTakesTooLong(Fixture fixture) {
    TopicPartition partition = fixture.partition();
    Producer<String, String> slow = begun(fixture, partition, "x", "transaction.timeout.ms", 2000);
    fixture.fill(partition, 0, 1);

    assertThat(pollValues(committedReader(fixture, partition), 1)).containsExactly("0");
    assertThatThrownBy(slow::commitTransaction).isInstanceOf(KafkaException.class);
    assertThatThrownBy(() -> transactional(fixture, "transaction.timeout.ms", Integer.MAX_VALUE))
        .isExactlyInstanceOf(KafkaException.class)
        .hasMessageContaining("transaction.max.timeout.ms");
  }

  @ContractTest
  default void closeAbortsAnOpenTransaction(Fixture fixture) {
    TopicPartition partition = fixture.partition();
    Producer<String, String> producer =
        begun(fixture, partition, "open", "transaction.timeout.ms", 900_000);
    producer.close();
    assertThatIllegalStateException().isThrownBy(producer::commitTransaction);
    assertNextTransactionIsReadFirst(fixture, transactional(fixture), partition);
  }

  @ContractTest
  default void callsOutOfTurnAreRefusedAndSpoilNothing(Fixture fixture) {
    TopicPartition partition = fixture.partition();
    Producer<String, String> producer = fixture.producer("transactional.id", fixture.newName());
    assertThatIllegalStateException().isThrownBy(producer::beginTransaction);
    producer.initTransactions();
    assertThatIllegalStateException().isThrownBy(producer::initTransactions);
    assertThatIllegalStateException().isThrownBy(producer::commitTransaction);
    assertThatIllegalStateException().isThrownBy(producer::abortTransaction);
    ConsumerGroupMetadata group = fixture.member().groupMetadata();
    assertThatIllegalStateException()
        .isThrownBy(() -> producer.sendOffsetsToTransaction(at(partition, 1), group));
    producer.beginTransaction();
    assertThatIllegalStateException().isThrownBy(producer::beginTransaction);
    assertThatThrownBy(() -> producer.sendOffsetsToTransaction(at(partition, 1), null))
        .isInstanceOf(IllegalArgumentException.class);
    producer.commitTransaction();
    assertNextTransactionIsReadFirst(fixture, producer, partition);
    assertThatIllegalStateException().isThrownBy(() -> send(producer, partition, "outside"));
  }

  @ContractTest
  default void aCallThatTimedOutMustBeRepeated(Fixture fixture) {
    TopicPartition partition = fixture.partition();
    Producer<String, String> producer =
        fixture.producer("transactional.id", fixture.newName(), "max.block.ms", 0);
    assertThatThrownBy(producer::initTransactions).isInstanceOf(TimeoutException.class);
    assertThatIllegalStateException()
        .isThrownBy(producer::beginTransaction)
        .withMessageContaining("must be retried");
    repeatWhileTimingOut(producer::initTransactions);
    repeatWhileTimingOut(() -> producer.partitionsFor(partition.topic()));

    for (String value : numbers(0, 3)) {
      producer.beginTransaction();
      send(producer, partition, value);
      repeatWhileTimingOut(() -> end(producer, !value.equals("1")));
    }
    assertThat(pollValues(committedReader(fixture, partition), 2)).containsExactly("0", "2");
  }

  @ContractTest
  default void offsetsAreCommittedOnlyWithTheirTransaction(Fixture fixture) {
    TopicPartition partition = fixture.partition();
    Consumer<String, String> member = fixture.member();
    Producer<String, String> producer = transactional(fixture);
    for (int offset : List.of(1, 2)) {
      producer.beginTransaction();
      producer.sendOffsetsToTransaction(at(partition, offset), member.groupMetadata());
      assertThatThrownBy(() -> member.committed(Set.of(partition), Duration.ofMillis(200)))
          .isInstanceOf(TimeoutException.class);
      end(producer, offset == 1);
      assertThat(member.committed(Set.of(partition))).isEqualTo(at(partition, 1));
    }
  }

  @ContractTest
  default void aRebalanceFencesLaterOffsetsButNotEarlierOnes(Fixture fixture) {
    TopicPartition partition = fixture.topic(2).get(0);
    Consumer<String, String> first = fixture.member();
    first.subscribe(List.of(partition.topic()));
    pollUntil("an assignment", () -> first.assignment().size() == 2, first);
    ConsumerGroupMetadata before = first.groupMetadata();
    Producer<String, String> producer = transactional(fixture);
    producer.beginTransaction();
    producer.sendOffsetsToTransaction(at(partition, 0), before);

    Consumer<String, String> second = fixture.member();
    second.subscribe(List.of(partition.topic()));
    pollUntil("a rebalance", () -> second.assignment().size() == 1, first, second);
    producer.commitTransaction();
    assertThat(second.committed(Set.of(partition))).isEqualTo(at(partition, 0));

    producer.beginTransaction();
    assertThatThrownBy(() -> producer.sendOffsetsToTransaction(at(partition, 5), before))
        .isInstanceOf(CommitFailedException.class);
    assertThatThrownBy(producer::commitTransaction).hasCauseInstanceOf(CommitFailedException.class);
    producer.abortTransaction();
    assertNextTransactionIsReadFirst(fixture, producer, partition);
    assertThat(second.committed(Set.of(partition))).isEqualTo(at(partition, 0));
  }

  @ContractTest
  default void compactionKeepsCommittedValuesAndStopsAtAnOpenTransaction(Fixture fixture) {
    TopicPartition partition = CleanupContract.compacted(fixture, "0");
    Producer<String, String> producer = transactional(fixture);
    for (String value : List.of("replaced", "kept", "aborted")) {
      producer.beginTransaction();
      get(producer.send(new ProducerRecord<>(partition.topic(), "key", value)));
      end(producer, !value.equals("aborted"));
    }
    eventually().until(() -> fixture.stableOffset(partition) == 6);
    RawClient raw = fixture.raw();
    CleanupContract.closeSegment(raw, partition);
    producer.beginTransaction();
    get(producer.send(new ProducerRecord<>(partition.topic(), "key", "open")));
    CleanupContract.closeSegment(raw, partition);

    eventually().until(() -> !RawClient.valuesOf(raw.fetch(partition, 0)).contains("replaced"));
    producer.abortTransaction();
    producer.beginTransaction();
    get(producer.send(new ProducerRecord<>(partition.topic(), "last", "last")));
    producer.commitTransaction();

    Consumer<String, String> consumer = committedReader(fixture, partition);
    List<String> values = new ArrayList<>();
    while (!values.contains("last")) {
      values.addAll(pollValues(consumer, 1));
    }
    assertThat(values).filteredOn(value -> value.length() < 100).containsExactly("kept", "last");
  }

  /** A producer that is ready for its first transaction. */
  static Producer<String, String> transactional(Fixture fixture, Object... settings) {
    Stream<Object> id = Stream.of("transactional.id", fixture.newName());
    Producer<String, String> producer =
        fixture.producer(Stream.concat(id, Stream.of(settings)).toArray());
    producer.initTransactions();
    return producer;
  }

  /** A producer with one record stored in an open transaction. */
  static Producer<String, String> begun(
      Fixture fixture, TopicPartition partition, String value, Object... settings) {
    Producer<String, String> producer = transactional(fixture, settings);
    producer.beginTransaction();
    get(producer.send(record(partition, value)));
    return producer;
  }

  static Consumer<String, String> committedReader(Fixture fixture, TopicPartition partition) {
    return fixture.reader(partition, "isolation.level", "read_committed");
  }

  static Map<TopicPartition, OffsetAndMetadata> at(TopicPartition partition, long offset) {
    return Map.of(partition, new OffsetAndMetadata(offset, "note"));
  }

  private static void assertNextTransactionIsReadFirst(
      Fixture fixture, Producer<String, String> producer, TopicPartition partition) {
    producer.beginTransaction();
    send(producer, partition, "next");
    producer.commitTransaction();
    assertThat(pollValues(committedReader(fixture, partition), 1)).containsExactly("next");
  }

  private static void repeatWhileTimingOut(Runnable call) {
    eventually().ignoreException(TimeoutException.class).untilAsserted(call::run);
  }

  private static void end(Producer<String, String> producer, boolean commit) {
    if (commit) {
      producer.commitTransaction();
    } else {
      producer.abortTransaction();
    }
  }

  private static void send(Producer<String, String> producer, TopicPartition to, String value) {
    var ignored = producer.send(record(to, value));
  }

  private static ProducerRecord<String, String> record(TopicPartition partition, String value) {
    return new ProducerRecord<>(partition.topic(), partition.partition(), null, value);
  }
}
