package io.penstock.systemtest.contract;

import static io.penstock.systemtest.contract.Fixture.BRIEFLY;
import static io.penstock.systemtest.contract.Fixture.get;
import static io.penstock.systemtest.contract.Fixture.numbers;
import static io.penstock.systemtest.contract.Fixture.poll;
import static io.penstock.systemtest.contract.Fixture.pollUntil;
import static io.penstock.systemtest.contract.Fixture.pollValues;
import static io.penstock.systemtest.contract.RawClient.batch;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.assertj.core.api.Assertions.tuple;

import io.penstock.systemtest.harness.Machine;
import io.penstock.systemtest.harness.Threads;
import java.time.Duration;
import java.util.ConcurrentModificationException;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import java.util.stream.LongStream;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.consumer.NoOffsetForPartitionException;
import org.apache.kafka.clients.consumer.OffsetAndTimestamp;
import org.apache.kafka.clients.consumer.OffsetOutOfRangeException;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.compress.Compression;
import org.apache.kafka.common.config.ConfigException;
import org.apache.kafka.common.errors.InterruptException;
import org.apache.kafka.common.errors.InvalidGroupIdException;
import org.apache.kafka.common.errors.TimeoutException;
import org.apache.kafka.common.errors.WakeupException;
import org.apache.kafka.common.record.internal.MemoryRecords;
import org.apache.kafka.common.record.internal.SimpleRecord;

/** Positions, flow control and errors of a consumer that assigns its own partitions. */
interface ConsumerContract {
  @ContractTest
  default void resetPolicyPicksTheFirstPosition(Fixture fixture) {
    TopicPartition partition = fixture.partition();
    fixture.fill(partition, 0, 3);
    Consumer<String, String> latest = fixture.reader(partition, "auto.offset.reset", "latest");
    assertThat(latest.position(partition)).isEqualTo(3);
    fixture.fill(partition, 3, 4);

    assertThat(pollValues(latest, 1)).containsExactly("3");
    assertThat(pollValues(fixture.reader(partition), 4)).isEqualTo(numbers(0, 4));
    assertThatThrownBy(() -> poll(fixture.reader(partition, "auto.offset.reset", "none"), 1))
        .isInstanceOf(NoOffsetForPartitionException.class);
  }

  @ContractTest
  default void seekMovesAnywhereEvenIntoABatch(Fixture fixture) {
    TopicPartition partition = fixture.partition();
    fixture.raw().produce(partition, batch("0", "1", "2", "3", "4"));
    Consumer<String, String> consumer = fixture.reader(partition);

    consumer.seek(partition, 3);
    assertThat(pollValues(consumer, 2)).isEqualTo(numbers(3, 5));
    consumer.seekToBeginning(List.of());
    assertThat(pollValues(consumer, 5)).isEqualTo(numbers(0, 5));
    consumer.seek(partition, 1);
    consumer.seekToEnd(List.of(partition));
    assertThat(consumer.position(partition)).isEqualTo(5);
    assertThat(consumer.poll(BRIEFLY)).isEmpty();
  }

  @ContractTest
  default void offsetOutOfRangeResetsOrThrows(Fixture fixture) {
    TopicPartition partition = fixture.partition();
    fixture.fill(partition, 0, 3);
    Consumer<String, String> resetting = fixture.reader(partition);
    Consumer<String, String> strict = fixture.reader(partition, "auto.offset.reset", "none");
    resetting.seek(partition, 100);
    strict.seek(partition, 100);

    assertThat(pollValues(resetting, 3)).isEqualTo(numbers(0, 3));
    assertThatThrownBy(() -> poll(strict, 1))
        .isInstanceOfSatisfying(
            OffsetOutOfRangeException.class,
            e -> assertThat(e.offsetOutOfRangePartitions()).isEqualTo(Map.of(partition, 100L)));
  }

  @ContractTest
  default void timeFindsTheFirstRecordAtOrAfterItInsideACompressedBatch(Fixture fixture) {
    TopicPartition partition = fixture.partition("retention.ms", "-1");
    SimpleRecord[] records =
        LongStream.of(1000, 2000, 4000, 3000)
            .mapToObj(time -> new SimpleRecord(time, new byte[1]))
            .toArray(SimpleRecord[]::new);
    fixture
        .raw()
        .produce(partition, MemoryRecords.withRecords(Compression.gzip().build(), records));
    Consumer<String, String> consumer = fixture.consumer();

    assertThat(
            LongStream.of(0, 2000, 2001)
                .mapToObj(time -> consumer.offsetsForTimes(Map.of(partition, time)).get(partition)))
        .extracting(OffsetAndTimestamp::offset, OffsetAndTimestamp::timestamp)
        .containsExactly(tuple(0L, 1000L), tuple(1L, 2000L), tuple(2L, 4000L));
    assertThat(consumer.offsetsForTimes(Map.of(partition, 4001L))).containsEntry(partition, null);
    assertThat(fixture.offset(partition, OffsetSpec.forTimestamp(4001))).isEqualTo(-1);
    assertThat(fixture.offset(partition, OffsetSpec.maxTimestamp())).isEqualTo(2);
  }

  @ContractTest
  default void pollReturnsNoMoreThanAskedAndLagIsWhatIsLeft(Fixture fixture) {
    TopicPartition partition = fixture.partition();
    fixture.raw().produce(partition, batch("0", "1", "2", "3", "4"));
    Consumer<String, String> consumer = fixture.reader(partition, "max.poll.records", 2);

    assertThat(pollValues(consumer, 1)).isEqualTo(numbers(0, 2));
    assertThat(consumer.position(partition)).isEqualTo(2);
    assertThat(consumer.currentLag(partition)).hasValue(3);
    ConsumerRecords<String, String> next = consumer.poll(Machine.patience());
    assertThat(next.count()).isEqualTo(2);
    assertThat(next.nextOffsets().get(partition).offset()).isEqualTo(4);
  }

  @ContractTest
  default void pausedPartitionYieldsNothingAndLosesNothing(Fixture fixture) {
    List<TopicPartition> partitions = fixture.topic(2);
    fixture.fill(partitions.get(0), 0, 3);
    Consumer<String, String> consumer = fixture.consumer("max.poll.records", 1);
    consumer.assign(partitions);
    assertThat(pollValues(consumer, 1)).containsExactly("0");

    consumer.pause(partitions.subList(0, 1));
    fixture.fill(partitions.get(1), 10, 12);
    assertThat(pollValues(consumer, 2)).isEqualTo(numbers(10, 12));
    assertThat(consumer.poll(BRIEFLY)).isEmpty();
    assertThat(consumer.paused()).containsExactly(partitions.get(0));

    consumer.resume(partitions);
    assertThat(pollValues(consumer, 2)).isEqualTo(numbers(1, 3));
  }

  @ContractTest
  default void lagOfAPausedPartitionIsLookedUpOnceAndThenFollowsEndOffsets(Fixture fixture) {
    TopicPartition partition = fixture.partition();
    fixture.fill(partition, 0, 3);
    Consumer<String, String> consumer = fixture.reader(partition);
    consumer.pause(List.of(partition));
    consumer.seek(partition, 1);

    pollUntil("the lag", () -> consumer.currentLag(partition).isPresent(), consumer);
    assertThat(consumer.currentLag(partition)).hasValue(2);

    fixture.fill(partition, 3, 5);
    consumer.endOffsets(List.of(partition));
    assertThat(consumer.currentLag(partition)).hasValue(4);

    fixture.fill(partition, 5, 6);
    consumer.resume(List.of(partition));
    assertThat(pollValues(consumer, 5)).isEqualTo(numbers(1, 6));
    assertThat(consumer.currentLag(partition)).hasValue(0);
  }

  @ContractTest
  default void wakeupEndsOnePollWheneverItComes(Fixture fixture) {
    TopicPartition partition = fixture.partition();
    Consumer<String, String> consumer = fixture.reader(partition);
    consumer.wakeup();
    assertThatThrownBy(() -> consumer.poll(Machine.patience())).isInstanceOf(WakeupException.class);

    CompletableFuture.delayedExecutor(200, TimeUnit.MILLISECONDS).execute(consumer::wakeup);
    assertThatThrownBy(() -> consumer.poll(Machine.patience())).isInstanceOf(WakeupException.class);
    fixture.fill(partition, 0, 1);
    assertThat(pollValues(consumer, 1)).containsExactly("0");
  }

  @ContractTest
  default void interruptEndsAPoll(Fixture fixture) {
    Consumer<String, String> consumer = fixture.reader(fixture.partition());
    Thread.currentThread().interrupt();
    try {
      assertThatThrownBy(() -> consumer.poll(Machine.patience()))
          .isInstanceOf(InterruptException.class);
    } finally {
      assertThat(Thread.interrupted()).isTrue();
    }
  }

  @ContractTest
  default void waitingPollReturnsANewRecord(Fixture fixture) {
    TopicPartition partition = fixture.partition();
    Consumer<String, String> consumer = fixture.reader(partition, "fetch.max.wait.ms", 25_000);
    assertThat(consumer.position(partition)).isZero();
    CompletableFuture.delayedExecutor(200, TimeUnit.MILLISECONDS)
        .execute(() -> fixture.fill(partition, 0, 1));
    assertThat(consumer.poll(Machine.patience()))
        .extracting(ConsumerRecord::value)
        .containsExactly("0");
  }

  @ContractTest
  default void consumerSeesTopicsAndTheirEnds(Fixture fixture) {
    TopicPartition partition = fixture.partition();
    fixture.fill(partition, 0, 3);
    Consumer<String, String> consumer =
        fixture.consumer("allow.auto.create.topics", false, "isolation.level", "read_committed");

    assertThat(consumer.beginningOffsets(List.of(partition))).containsEntry(partition, 0L);
    assertThat(consumer.endOffsets(List.of(partition))).containsEntry(partition, 3L);
    assertThat(consumer.partitionsFor(partition.topic())).hasSize(1);
    String missing = fixture.newName();
    assertThat(consumer.partitionsFor(missing)).isEmpty();
    assertThat(consumer.listTopics()).containsKey(partition.topic()).doesNotContainKey(missing);
    consumer.assign(List.of(partition));
    assertThat(pollValues(consumer, 3)).isEqualTo(numbers(0, 3));
  }

  @ContractTest
  default void callsAboutAMissingPartitionTimeOut(Fixture fixture) {
    TopicPartition missing = new TopicPartition(fixture.partition().topic(), 7);
    Consumer<String, String> consumer = fixture.reader(missing);
    Duration timeout = Duration.ofMillis(200);

    assertThat(consumer.poll(timeout)).isEmpty();
    assertThatThrownBy(() -> consumer.position(missing, timeout))
        .isInstanceOf(TimeoutException.class);
    assertThatThrownBy(() -> consumer.endOffsets(List.of(missing), timeout))
        .isInstanceOf(TimeoutException.class);
  }

  @ContractTest
  default void misuseOfAConsumerIsRefusedAtOnce(Fixture fixture) {
    TopicPartition partition = fixture.partition();
    Consumer<String, String> consumer = fixture.consumer();
    assertThatThrownBy(() -> consumer.poll(BRIEFLY)).isInstanceOf(IllegalStateException.class);
    assertThatThrownBy(() -> consumer.seek(partition, 0)).isInstanceOf(IllegalStateException.class);
    assertThatThrownBy(() -> consumer.position(partition))
        .isInstanceOf(IllegalStateException.class);
    assertThatThrownBy(() -> consumer.pause(List.of(partition)))
        .isInstanceOf(IllegalStateException.class);
    assertThatThrownBy(() -> consumer.subscribe(List.of(partition.topic())))
        .isInstanceOf(InvalidGroupIdException.class);

    consumer.assign(List.of(partition));
    assertThatThrownBy(() -> consumer.seek(partition, -1))
        .isInstanceOf(IllegalArgumentException.class);
    assertThatThrownBy(consumer::commitSync).isInstanceOf(InvalidGroupIdException.class);
    consumer.close();
    assertThatThrownBy(() -> consumer.poll(BRIEFLY)).isInstanceOf(IllegalStateException.class);
    assertThatThrownBy(() -> fixture.consumer("auto.offset.reset", "middle"))
        .isInstanceOf(ConfigException.class);
  }

  @ContractTest
  default void secondThreadIsRefused(Fixture fixture) {
    Consumer<String, String> consumer = fixture.reader(fixture.partition());
    try (var other = new Threads()) {
      // Whichever thread comes second is refused, and wakes the first.
      Supplier<Class<?>> attempt =
          () -> {
            Throwable thrown = catchThrowable(() -> consumer.poll(Machine.patience()));
            consumer.wakeup();
            return thrown.getClass();
          };
      Future<Class<?>> theirs = other.submit(attempt::get);
      assertThat(List.<Class<?>>of(attempt.get(), get(theirs)))
          .containsExactlyInAnyOrder(ConcurrentModificationException.class, WakeupException.class);
    }
  }
}
