package io.penstock.systemtest.contract;

import static io.penstock.systemtest.contract.Fixture.get;
import static io.penstock.systemtest.contract.Fixture.numbers;
import static io.penstock.systemtest.contract.Fixture.pollUntil;
import static io.penstock.systemtest.contract.WorkQueue.SHORT_LOCK_MS;
import static io.penstock.systemtest.contract.WorkQueue.commit;
import static io.penstock.systemtest.contract.WorkQueue.countsOf;
import static io.penstock.systemtest.contract.WorkQueue.take;
import static io.penstock.systemtest.contract.WorkQueue.valuesOf;
import static org.apache.kafka.clients.consumer.AcknowledgeType.ACCEPT;
import static org.apache.kafka.clients.consumer.AcknowledgeType.REJECT;
import static org.apache.kafka.clients.consumer.AcknowledgeType.RELEASE;
import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.client.Transport;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.IntStream;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.ShareConsumer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicIdPartition;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.InvalidRecordStateException;

/**
 * One test of each way that a job travels, for targets that have no time for the whole contract.
 */
interface ShareEssentialsContract {
  @ContractTest
  default void jobArrivesWholeWithItsDeliveryCount(Fixture fixture) {
    var queue = WorkQueue.of(fixture);
    var sent =
        new ProducerRecord<>(queue.topic(), 0, System.currentTimeMillis() - 1234, "key", "value");
    sent.headers().add("name", new byte[] {7});
    get(fixture.producer("compression.type", "gzip").send(sent));
    ShareConsumer<String, String> worker = queue.worker();

    ConsumerRecord<String, String> job = take(worker).get(0);
    assertThat(job)
        .extracting(
            ConsumerRecord::topic,
            ConsumerRecord::partition,
            ConsumerRecord::offset,
            ConsumerRecord::timestamp,
            ConsumerRecord::key,
            ConsumerRecord::value)
        .containsExactly(queue.topic(), 0, 0L, sent.timestamp(), "key", "value");
    assertThat(job.headers()).isEqualTo(sent.headers());
    assertThat(job.deliveryCount()).contains((short) 1);
    assertThat(worker.acquisitionLockTimeoutMs()).contains(60_000);
    assertThat(WorkQueue.transportOf(worker))
        .isEqualTo(fixture.clients().settings().get("penstock.transport"));
  }

  @ContractTest
  default void onlyAReleasedJobComesAgain(Fixture fixture) {
    var queue = WorkQueue.of(fixture);
    queue.add("accepted", "released", "rejected", "accepted too");
    ShareConsumer<String, String> worker = queue.worker();
    List<ConsumerRecord<String, String>> jobs = take(worker);
    worker.acknowledge(jobs.get(3));
    worker.acknowledge(jobs.get(2), REJECT);
    worker.acknowledge(jobs.get(1), RELEASE);
    worker.acknowledge(jobs.get(0), ACCEPT);

    var partition = new TopicIdPartition(fixture.topicId(queue.partition()), queue.partition());
    assertThat(worker.commitSync()).isEqualTo(Map.of(partition, Optional.empty()));
    queue.awaitLag(1);
    assertThat(countsOf(take(worker, 1, ACCEPT))).containsExactly("released#2");
    queue.assertNothingLeftFor(worker);
    queue.awaitLag(0);
  }

  @ContractTest
  default void expiredLockPassesTheJobOnAndRefusesItsLateAnswer(Fixture fixture) {
    var queue = WorkQueue.of(fixture, "share.record.lock.duration.ms", SHORT_LOCK_MS);
    queue.add("job");
    ShareConsumer<String, String> slow = queue.worker();
    ConsumerRecord<String, String> job = take(slow).get(0);
    assertThat(slow.acquisitionLockTimeoutMs()).contains(SHORT_LOCK_MS);
    // Only the first lock is to expire.
    WorkQueue.configure(fixture, fixture.group(), Map.of("share.record.lock.duration.ms", "60000"));

    ShareConsumer<String, String> other = queue.worker();
    List<ConsumerRecord<String, String>> again = take(other);
    assertThat(countsOf(again)).containsExactly("job#2");
    slow.acknowledge(job);
    assertThat(slow.commitSync().values())
        .singleElement()
        .satisfies(
            error -> assertThat(error).containsInstanceOf(InvalidRecordStateException.class));
    queue.awaitLag(1);
    other.acknowledge(again.get(0));
    commit(other);
    queue.awaitLag(0);
  }

  @ContractTest
  default void closingReleasesOnlyItsOwnLocks(Fixture fixture) {
    var queue = WorkQueue.of(fixture);
    queue.add("kept");
    ShareConsumer<String, String> staying = queue.worker();
    ConsumerRecord<String, String> kept = take(staying).get(0);
    queue.add("dropped");
    ShareConsumer<String, String> leaving = queue.worker();
    assertThat(valuesOf(take(leaving))).containsExactly("dropped");
    leaving.close();

    ShareConsumer<String, String> next = queue.worker();
    assertThat(countsOf(take(next, 1, ACCEPT))).containsExactly("dropped#2");
    queue.assertNothingLeftFor(next);
    staying.acknowledge(kept);
    commit(staying);
    queue.awaitLag(0);
  }

  @ContractTest
  default void workersOfEveryKindShareOneGroup(Fixture fixture) {
    List<TopicPartition> partitions = fixture.topic(1);
    var queue = new WorkQueue(fixture, partitions);
    List<Clients> kinds =
        List.of(
            fixture.clients(), Clients.STOCK, PenstockClients.on(Transport.TCP), fixture.clients());
    Map<ShareConsumer<String, String>, List<ConsumerRecord<String, String>>> held =
        new LinkedHashMap<>();
    for (Clients kind : kinds) {
      List<String> jobs = numbers(10 * held.size(), 10 * held.size() + 10);
      queue.add(queue.partition(), jobs);
      ShareConsumer<String, String> worker = queue.workerUsing(kind);
      held.put(worker, take(worker));
      assertThat(valuesOf(held.get(worker))).isEqualTo(jobs);
    }
    // All four hold jobs of one partition now. Each hands half of them back, for anyone to take.
    held.forEach(
        (worker, jobs) ->
            jobs.forEach(job -> worker.acknowledge(job, job.offset() % 2 == 0 ? ACCEPT : RELEASE)));
    held.keySet().forEach(WorkQueue::commit);

    List<ConsumerRecord<String, String>> again = new ArrayList<>();
    pollUntil(
        "the released jobs",
        () -> {
          held.keySet().forEach(worker -> again.addAll(take(worker, 0, ACCEPT)));
          return again.size() >= 20;
        });
    held.keySet().forEach(WorkQueue::commit);
    assertThat(countsOf(again))
        .containsExactlyInAnyOrderElementsOf(
            IntStream.range(0, 20).mapToObj(i -> 2 * i + 1 + "#2").toList());
    queue.awaitLag(0);
  }
}
