package io.penstock.systemtest.contract;

import static io.penstock.systemtest.contract.Fixture.eventually;
import static io.penstock.systemtest.contract.Fixture.numbers;
import static io.penstock.systemtest.contract.Fixture.pollUntil;
import static io.penstock.systemtest.contract.WorkQueue.SHORT_LOCK_MS;
import static io.penstock.systemtest.contract.WorkQueue.commit;
import static io.penstock.systemtest.contract.WorkQueue.countsOf;
import static io.penstock.systemtest.contract.WorkQueue.take;
import static io.penstock.systemtest.contract.WorkQueue.valuesOf;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.apache.kafka.clients.consumer.AcknowledgeType.ACCEPT;
import static org.apache.kafka.clients.consumer.AcknowledgeType.REJECT;
import static org.apache.kafka.clients.consumer.AcknowledgeType.RELEASE;
import static org.apache.kafka.clients.consumer.AcknowledgeType.RENEW;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import io.penstock.systemtest.harness.Machine;
import io.penstock.systemtest.harness.Threads;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Function;
import org.apache.kafka.clients.consumer.AcknowledgeType;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.ShareConsumer;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.InvalidRecordStateException;

/** How many jobs a worker may hold, for how long, and how often. */
interface ShareLockContract {
  @ContractTest
  default void jobIsGivenUpAtTheDeliveryLimit(Fixture fixture) {
    var queue = WorkQueue.of(fixture, "share.delivery.count.limit", 3);
    queue.add("poison");
    ShareConsumer<String, String> worker = queue.worker();

    assertThat(countsOf(take(worker, 3, RELEASE)))
        .containsExactly("poison#1", "poison#2", "poison#3");
    commit(worker);
    queue.assertNothingLeftFor(worker);
    queue.awaitLag(0);
  }

  @ContractTest
  default void expiredLocksCountTowardsTheDeliveryLimit(Fixture fixture) {
    var queue =
        WorkQueue.of(
            fixture,
            "share.delivery.count.limit",
            2,
            "share.record.lock.duration.ms",
            SHORT_LOCK_MS);
    queue.add("endless");

    assertThat(countsOf(take(queue.worker()))).containsExactly("endless#1");
    assertThat(countsOf(take(queue.worker()))).containsExactly("endless#2");
    queue.awaitLag(0);
  }

  @ContractTest
  default void rejectedAndGivenUpJobsGoToTheDeadLetterTopic(Fixture fixture) {
    TopicPartition letters =
        fixture
            .topicNamed(
                "dlq." + fixture.newName(), 1, "errors.deadletterqueue.group.enable", "true")
            .get(0);
    var queue =
        WorkQueue.of(
            fixture,
            "share.delivery.count.limit",
            2,
            "errors.deadletterqueue.topic.name",
            letters.topic(),
            "errors.deadletterqueue.copy.record.enable",
            true);
    ShareConsumer<String, String> worker = queue.worker();
    queue.add("rejected");
    take(worker, 1, REJECT);
    queue.assertNothingLeftFor(worker);
    queue.add("poison");
    take(worker, 2, RELEASE);
    commit(worker);

    assertThat(Fixture.poll(fixture.reader(letters), 2))
        .extracting(
            ConsumerRecord::value,
            header("topic"),
            header("offset"),
            header("group"),
            header("delivery.count"))
        .containsExactlyInAnyOrder(
            tuple("rejected", queue.topic(), "0", fixture.group(), "1"),
            tuple("poison", queue.topic(), "2", fixture.group(), "2"));
    queue.awaitLag(0);
  }

  @ContractTest
  default void renewedJobStaysWithItsWorkerBeyondTheLock(Fixture fixture) {
    Duration lock = Machine.scaled(Duration.ofSeconds(3));
    var queue = WorkQueue.of(fixture, "share.record.lock.duration.ms", lock.toMillis());
    ShareConsumer<String, String> worker = queue.worker();
    ShareConsumer<String, String> other = queue.worker();
    queue.add("long");
    take(worker, 1, RENEW);

    long endNs = System.nanoTime() + lock.toNanos() * 5 / 4;
    WorkQueue.idleUntil(
        "the first lock would have expired",
        () -> {
          assertThat(countsOf(takeRenewed(worker, RENEW))).containsExactly("long#1");
          return System.nanoTime() - endNs > 0;
        },
        other);
    assertThat(countsOf(takeRenewed(worker, ACCEPT))).containsExactly("long#1");
    commit(worker);
    queue.awaitLag(0);
  }

  @ContractTest
  default void groupMayForbidRenewing(Fixture fixture) {
    var queue = WorkQueue.of(fixture, "share.renew.acknowledge.enable", false);
    queue.add("job");
    ShareConsumer<String, String> worker = queue.worker();
    take(worker, 1, RENEW);

    assertThat(worker.commitSync().values())
        .singleElement()
        .satisfies(
            error -> assertThat(error).containsInstanceOf(InvalidRecordStateException.class));
  }

  @ContractTest
  default void recordLimitLocksNoMoreThanAPollReturns(Fixture fixture) {
    var queue = WorkQueue.of(fixture);
    queue.add(queue.partition(), numbers(0, 10));
    Object[] limited = {"share.acquire.mode", "record_limit", "max.poll.records", 3};

    assertThat(valuesOf(take(queue.worker(limited)))).isEqualTo(numbers(0, 3));
    assertThat(valuesOf(take(queue.worker(limited)))).isEqualTo(numbers(3, 6));
    assertThat(valuesOf(take(queue.worker()))).isEqualTo(numbers(6, 10));
  }

  @ContractTest
  default void batchOptimizedLocksToTheEndOfABatch(Fixture fixture) {
    var queue = WorkQueue.of(fixture);
    queue.add(queue.partition(), numbers(0, 10));
    queue.add(queue.partition(), numbers(10, 20));

    assertThat(valuesOf(take(queue.worker("max.poll.records", 3)))).isEqualTo(numbers(0, 10));
  }

  @ContractTest
  default void partitionHasNoMoreLocksThanItsLimit(Fixture fixture) {
    var queue = WorkQueue.of(fixture, "share.partition.max.record.locks", 100);
    queue.add(queue.partition(), numbers(0, 100));
    queue.add(queue.partition(), numbers(100, 110));
    ShareConsumer<String, String> full = queue.worker();
    assertThat(valuesOf(take(full, 1, ACCEPT))).isEqualTo(numbers(0, 100));

    ShareConsumer<String, String> other = queue.worker();
    var polls = new AtomicInteger();
    WorkQueue.idleUntil(
        "a lock is free",
        () -> queue.describe().members().size() == 2 && polls.incrementAndGet() == 20,
        other);
    commit(full);
    assertThat(WorkQueue.finish(other, 10)).isEqualTo(numbers(100, 110));
  }

  @ContractTest
  default void busyWorkersGetEachJobOnce(Fixture fixture) {
    int jobs = 6000; // More for each partition than may be in flight.
    List<TopicPartition> partitions = fixture.topic(2);
    var queue = new WorkQueue(fixture, partitions);
    Queue<String> received = new ConcurrentLinkedQueue<>();
    try (var threads = new Threads()) {
      List<Future<?>> workers = new ArrayList<>();
      for (int i = 0; i < 3; i++) {
        ShareConsumer<String, String> worker = queue.worker("max.poll.records", 100);
        workers.add(
            threads.submit(
                () -> {
                  pollUntil(
                      "every job",
                      () -> {
                        received.addAll(valuesOf(take(worker, 0, ACCEPT)));
                        return received.size() >= jobs;
                      });
                  commit(worker);
                  // Kafka's client may hold earlier answers for a next fetch, even past a commit.
                  worker.close();
                }));
      }
      for (int from = 0; from < jobs; from += 75) {
        queue.add(partitions.get(from % 2), numbers(from, from + 75));
      }
      workers.forEach(Fixture::get);
    }

    assertThat(received.stream().sorted(Comparator.comparingInt(Integer::parseInt)).toList())
        .isEqualTo(numbers(0, jobs));
    queue.awaitLag(0);
  }

  private static Function<ConsumerRecord<String, String>, String> header(String name) {
    return letter -> new String(letter.headers().lastHeader("__dlq.errors." + name).value(), UTF_8);
  }

  /** A renewal does not end a poll of Kafka's client, so these are short. */
  private static List<ConsumerRecord<String, String>> takeRenewed(
      ShareConsumer<String, String> worker, AcknowledgeType answer) {
    return eventually().until(() -> take(worker, 0, answer), jobs -> !jobs.isEmpty());
  }
}
