package io.penstock.systemtest.contract;

import static io.penstock.systemtest.contract.Fixture.BRIEFLY;
import static io.penstock.systemtest.contract.Fixture.pollUntil;
import static io.penstock.systemtest.contract.WorkQueue.commit;
import static io.penstock.systemtest.contract.WorkQueue.countsOf;
import static io.penstock.systemtest.contract.WorkQueue.take;
import static io.penstock.systemtest.contract.WorkQueue.valuesOf;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.apache.kafka.clients.consumer.AcknowledgeType.ACCEPT;
import static org.apache.kafka.clients.consumer.AcknowledgeType.REJECT;
import static org.apache.kafka.clients.consumer.AcknowledgeType.RELEASE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.tuple;

import io.penstock.systemtest.harness.Machine;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.ShareConsumer;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.config.ConfigException;
import org.apache.kafka.common.errors.RecordDeserializationException;
import org.apache.kafka.common.errors.SerializationException;
import org.apache.kafka.common.errors.WakeupException;
import org.apache.kafka.common.serialization.Deserializer;

/** How a worker answers for its jobs, and what its calls refuse. */
interface ShareAcknowledgementContract {
  /** Refuses one value. */
  final class Fussy implements Deserializer<String> {
    @Override
    public String deserialize(String topic, byte[] data) {
      String value = new String(data, UTF_8);
      if (value.equals("bad")) {
        throw new SerializationException("This one is bad");
      }
      return value;
    }
  }

  @ContractTest
  default void implicitWorkerAcceptsByItsNextPoll(Fixture fixture) {
    var queue = WorkQueue.of(fixture);
    queue.add("a", "b");
    ShareConsumer<String, String> worker = queue.implicitWorker();

    assertThat(valuesOf(take(worker))).containsExactly("a", "b");
    WorkQueue.idleUntil("both are accepted", () -> queue.lagIs(0), worker);
  }

  @ContractTest
  default void implicitWorkerAcceptsByCommittingButNotByClosing(Fixture fixture) {
    var queue = WorkQueue.of(fixture);
    ShareConsumer<String, String> worker = queue.implicitWorker();
    queue.add("sync");
    take(worker);
    assertThat(worker.commitSync().values()).containsExactly(Optional.empty());
    assertThat(worker.commitSync()).isEmpty();
    queue.add("async");
    take(worker);
    worker.commitAsync();
    queue.awaitLag(0);
    queue.add("unfinished");
    take(worker);
    worker.close();

    assertThat(countsOf(take(queue.worker()))).containsExactly("unfinished#2");
  }

  @ContractTest
  default void closingSendsTheAnswersThatWereGiven(Fixture fixture) {
    var queue = WorkQueue.of(fixture);
    queue.add("accepted", "unanswered", "rejected");
    ShareConsumer<String, String> worker = queue.worker();
    List<ConsumerRecord<String, String>> jobs = take(worker);
    worker.acknowledge(jobs.get(0));
    worker.acknowledge(jobs.get(2), REJECT);
    worker.close();

    ShareConsumer<String, String> next = queue.worker();
    assertThat(WorkQueue.finish(next, 1)).containsExactly("unanswered");
    queue.assertNothingLeftFor(next);
  }

  @ContractTest
  default void partOfAPollIsCommittedAndTheRestMustBeAnsweredBeforeTheNext(Fixture fixture) {
    var queue = WorkQueue.of(fixture);
    queue.add("a", "b");
    ShareConsumer<String, String> worker = queue.worker();
    List<ConsumerRecord<String, String>> jobs = take(worker);
    worker.acknowledge(jobs.get(1), RELEASE);
    worker.acknowledge(jobs.get(1), ACCEPT); // The last answer before a commit counts.
    commit(worker);
    queue.awaitLag(1);

    assertThatThrownBy(() -> worker.poll(BRIEFLY)).isInstanceOf(IllegalStateException.class);
    assertThatThrownBy(() -> worker.acknowledge(jobs.get(1)))
        .isInstanceOf(IllegalStateException.class);
    worker.acknowledge(jobs.get(0));
    queue.assertNothingLeftFor(worker);
    queue.awaitLag(0);
  }

  @ContractTest
  default void callbackHearsOfEveryAnswerOnTheWorkersThread(Fixture fixture) {
    var queue = WorkQueue.of(fixture);
    queue.add("a", "b", "c");
    ShareConsumer<String, String> worker = queue.worker();
    List<Object> heard = new CopyOnWriteArrayList<>();
    Set<Thread> threads = ConcurrentHashMap.newKeySet();
    worker.setAcknowledgementCommitCallback(
        (offsets, error) -> {
          threads.add(Thread.currentThread());
          offsets.forEach(
              (partition, each) ->
                  each.forEach(
                      offset -> heard.add(tuple(partition.topicPartition(), offset, error))));
        });
    List<ConsumerRecord<String, String>> jobs = take(worker);

    worker.acknowledge(jobs.get(0));
    commit(worker);
    worker.acknowledge(jobs.get(1), REJECT);
    worker.commitAsync();
    worker.acknowledge(jobs.get(2)); // The next poll sends this one.
    WorkQueue.idleUntil("three answers", () -> heard.size() >= 3, worker);
    TopicPartition partition = queue.partition();
    assertThat(heard)
        .containsExactlyInAnyOrder(
            tuple(partition, 0L, null), tuple(partition, 1L, null), tuple(partition, 2L, null));
    assertThat(threads).containsExactly(Thread.currentThread());
  }

  @ContractTest
  default void jobThatCannotBeDeserializedIsAnsweredByItsOffset(Fixture fixture) {
    var queue = WorkQueue.of(fixture);
    queue.add("good", "bad", "good");
    ShareConsumer<String, String> worker = queue.worker("value.deserializer", Fussy.class);
    List<Long> good = new ArrayList<>();
    List<Long> bad = new ArrayList<>();

    pollUntil(
        "all three",
        () -> {
          try {
            take(worker, 1, ACCEPT).forEach(job -> good.add(job.offset()));
          } catch (RecordDeserializationException e) {
            bad.add(e.offset());
            worker.acknowledge(queue.topic(), 0, e.offset(), REJECT);
          }
          commit(worker);
          return good.size() >= 2;
        });
    assertThat(good).containsExactly(0L, 2L);
    assertThat(bad).containsExactly(1L);
    queue.awaitLag(0);
  }

  @ContractTest
  default void workerRefusesCallsOutOfPlace(Fixture fixture) {
    var queue = WorkQueue.of(fixture);
    queue.add("job");
    ShareConsumer<String, String> worker = fixture.shareConsumer(fixture.clients());
    assertThatThrownBy(() -> worker.poll(BRIEFLY)).isInstanceOf(IllegalStateException.class);
    assertThatThrownBy(() -> worker.subscribe(List.of(" ")))
        .isInstanceOf(IllegalArgumentException.class);

    worker.subscribe(List.of(queue.topic()));
    worker.wakeup();
    assertThatThrownBy(() -> worker.poll(Machine.patience())).isInstanceOf(WakeupException.class);
    ConsumerRecord<String, String> job = take(worker).get(0);
    // It acknowledges implicitly unless told otherwise.
    assertThatThrownBy(() -> worker.acknowledge(job)).isInstanceOf(IllegalStateException.class);

    worker.close();
    assertThatThrownBy(worker::subscription).isInstanceOf(IllegalStateException.class);
  }

  @ContractTest
  default void workerRefusesSettingsThatBelongToItsGroup(Fixture fixture) {
    Map.of(
            "auto.offset.reset",
            "earliest",
            "isolation.level",
            "read_committed",
            "share.acknowledgement.mode",
            "never")
        .forEach(
            (key, value) ->
                assertThatThrownBy(() -> fixture.shareConsumer(fixture.clients(), key, value))
                    .isInstanceOf(ConfigException.class)
                    .hasMessageContaining(key));
  }
}
