package io.penstock.systemtest.contract;

import static io.penstock.systemtest.contract.Fixture.eventually;
import static io.penstock.systemtest.contract.Fixture.get;
import static io.penstock.systemtest.contract.Fixture.numbers;
import static io.penstock.systemtest.contract.Fixture.pollUntil;
import static io.penstock.systemtest.contract.RawClient.batchesOf;
import static io.penstock.systemtest.contract.WorkQueue.commit;
import static io.penstock.systemtest.contract.WorkQueue.countsOf;
import static io.penstock.systemtest.contract.WorkQueue.take;
import static io.penstock.systemtest.contract.WorkQueue.valuesOf;
import static org.apache.kafka.clients.consumer.AcknowledgeType.ACCEPT;
import static org.apache.kafka.clients.consumer.AcknowledgeType.RELEASE;
import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.kafka.clients.admin.RecordsToDelete;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.ShareConsumer;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;

/** Where a share group starts, and how it passes offsets that hold no job. */
interface ShareLogContract {
  @ContractTest
  default void groupStartsAtTheEndByDefault(Fixture fixture) {
    var queue = WorkQueue.of(fixture, "share.auto.offset.reset", "latest");
    assertThat(WorkQueue.settingsOf(fixture, fixture.newName()))
        .containsEntry("share.auto.offset.reset", "latest");
    queue.add("old");
    ShareConsumer<String, String> worker = queue.worker();

    // Nothing tells when the group has chosen its start, so jobs are added until one comes.
    List<ConsumerRecord<String, String>> jobs = new ArrayList<>();
    pollUntil(
        "a job",
        () -> {
          queue.add("new");
          return jobs.addAll(take(worker, 0, ACCEPT));
        });
    assertThat(valuesOf(jobs)).containsOnly("new");
  }

  @ContractTest
  default void groupMayStartAtAnAge(Fixture fixture) {
    var queue = WorkQueue.of(fixture, "share.auto.offset.reset", "by_duration:PT1H");
    Producer<String, String> producer = fixture.producer();
    for (int ageMinutes : List.of(90, 30, 0)) {
      long timestamp = System.currentTimeMillis() - Duration.ofMinutes(ageMinutes).toMillis();
      get(producer.send(new ProducerRecord<>(queue.topic(), 0, timestamp, null, "" + ageMinutes)));
    }

    assertThat(WorkQueue.finish(queue.worker(), 2)).containsExactly("30", "0");
  }

  @ContractTest
  default void readCommittedGroupGetsOnlyCommittedJobs(Fixture fixture) {
    var queue = WorkQueue.of(fixture, "share.isolation.level", "read_committed");
    Producer<String, String> producer = writeAbortedCommittedAndOpen(fixture, queue);
    queue.add("behind");
    ShareConsumer<String, String> worker = queue.worker();

    assertThat(WorkQueue.finish(worker, 1)).containsExactly("committed");
    var polls = new AtomicInteger();
    WorkQueue.idleUntil("the transaction ends", () -> polls.incrementAndGet() == 10, worker);
    producer.commitTransaction();
    assertThat(WorkQueue.finish(worker, 2)).containsExactly("open", "behind");
    queue.assertNothingLeftFor(worker);
    assertStartPasses(6, queue, worker);
  }

  @ContractTest
  default void readUncommittedGroupGetsEveryJobAndNoMarker(Fixture fixture) {
    var queue = WorkQueue.of(fixture);
    writeAbortedCommittedAndOpen(fixture, queue);
    ShareConsumer<String, String> worker = queue.worker();

    assertThat(WorkQueue.finish(worker, 3)).containsExactly("aborted", "committed", "open");
    assertStartPasses(5, queue, worker);
  }

  @ContractTest
  default void offsetsThatCompactionRemovedArePassedOver(Fixture fixture) {
    TopicPartition partition = CleanupContract.compacted(fixture, "86400000");
    var queue = new WorkQueue(fixture, List.of(partition));
    RawClient raw = fixture.raw();
    // A whole batch goes, then the start, the middle and the end of one.
    raw.produce(partition, CleanupContract.keyed("a=old"));
    raw.produce(partition, CleanupContract.keyed("a=old", "b=1", "a=old", "c=2", "a=old"));
    raw.produce(partition, CleanupContract.keyed("a=3"));
    CleanupContract.closeSegment(raw, partition);
    eventually().until(() -> CleanupContract.keysIn(raw, partition).equals(List.of("b", "c", "a")));
    ShareConsumer<String, String> worker = queue.worker();

    assertThat(take(worker, 4, ACCEPT))
        .extracting(ConsumerRecord::offset)
        .containsExactly(2L, 4L, 6L, 7L);
    commit(worker);
    assertStartPasses(8, queue, worker);
  }

  @ContractTest
  default void releasedJobThatCompactionRemovesIsPassedOver(Fixture fixture) {
    TopicPartition partition = CleanupContract.compacted(fixture, "86400000");
    var queue = new WorkQueue(fixture, List.of(partition));
    RawClient raw = fixture.raw();
    raw.produce(partition, CleanupContract.keyed("a=old"));
    ShareConsumer<String, String> first = queue.worker();
    take(first, 1, RELEASE);
    first.close();
    raw.produce(partition, CleanupContract.keyed("a=new"));
    CleanupContract.closeSegment(raw, partition);
    eventually().until(() -> batchesOf(raw.fetch(partition, 0)).get(0).baseOffset() == 1);
    ShareConsumer<String, String> worker = queue.worker();

    assertThat(take(worker, 2, ACCEPT)).extracting(ConsumerRecord::offset).containsExactly(1L, 2L);
    commit(worker);
    assertStartPasses(3, queue, worker);
  }

  @ContractTest
  default void deletedJobsArePassedOver(Fixture fixture) {
    var queue = WorkQueue.of(fixture);
    queue.add("0", "1");
    ShareConsumer<String, String> first = queue.worker();
    take(first, 2, RELEASE);
    first.close();
    queue.add("2", "3");
    queue.add("4", "5");
    get(
        fixture
            .admin()
            .deleteRecords(Map.of(queue.partition(), RecordsToDelete.beforeOffset(4)))
            .all());
    ShareConsumer<String, String> worker = queue.worker();

    assertThat(WorkQueue.finish(worker, 2)).containsExactly("4", "5");
    assertStartPasses(6, queue, worker);
  }

  @ContractTest
  default void largeJobsComeAgainFromEarlierSegments(Fixture fixture) {
    var queue =
        new WorkQueue(fixture, fixture.topic(1, "segment.bytes", CleanupContract.SEGMENT_BYTES));
    queue.add("early");
    ShareConsumer<String, String> slow = queue.worker();
    take(slow);
    ShareConsumer<String, String> worker = queue.worker("fetch.max.bytes", 1000);
    for (String digit : numbers(0, 4)) {
      queue.add(digit.repeat(600_000));
      assertThat(WorkQueue.finish(worker, 1)).containsExactly(digit.repeat(600_000));
    }

    slow.close();
    assertThat(countsOf(take(worker))).containsExactly("early#2");
  }

  private static Producer<String, String> writeAbortedCommittedAndOpen(
      Fixture fixture, WorkQueue queue) {
    Producer<String, String> producer = fixture.producer("transactional.id", fixture.newName());
    producer.initTransactions();
    for (String job : List.of("aborted", "committed", "open")) {
      producer.beginTransaction();
      get(producer.send(new ProducerRecord<>(queue.topic(), job)));
      if (job.equals("aborted")) {
        producer.abortTransaction();
      } else if (job.equals("committed")) {
        producer.commitTransaction();
      }
    }
    return producer;
  }

  /** Apache Kafka stores a new start offset only with the next answer, so jobs keep coming. */
  private static void assertStartPasses(
      long offset, WorkQueue queue, ShareConsumer<String, String> worker) {
    pollUntil(
        "the start offset to reach " + offset,
        () -> {
          queue.add("more");
          assertThat(WorkQueue.finish(worker, 1)).containsExactly("more");
          return queue.offsets().get(queue.partition()).startOffset() >= offset;
        });
  }
}
