package io.penstock.systemtest.contract;

import static io.penstock.systemtest.contract.Fixture.numbers;
import static io.penstock.systemtest.contract.ProduceWireContract.outcome;
import static io.penstock.systemtest.contract.RawClient.idempotentBatch;
import static io.penstock.systemtest.contract.RawClient.valuesOf;
import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.systemtest.harness.BrokerProcess;
import io.penstock.systemtest.harness.Rig;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicIdPartition;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.message.FetchResponseData;
import org.apache.kafka.common.protocol.Errors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** The parts of the contract that span a restart, and so can't share a broker. */
class ContractAcrossRestartsTest {
  @RegisterExtension static final Rig rig = new Rig();

  @Test
  void consumerGroupLoadsFromACompactedLog() {
    BrokerProcess broker =
        rig.broker()
            .set("offsets.topic.num.partitions", 1)
            .set("group.consumer.assignment.interval.ms", 0)
            .set("group.consumer.max.session.timeout.ms", 600_000)
            .set("group.consumer.session.timeout.ms", 600_000)
            .set("log.cleaner.backoff.ms", 100)
            .start();
    Fixture fixture =
        rig.own(new Fixture("compacted", broker.bootstrapServers(), broker.admin(), Clients.STOCK));
    TopicPartition topic = fixture.topic(2).getFirst();
    assertThat(fixture.committed()).isEmpty();
    // A partition goes from one member to a second, back, and on to a third.
    RawConsumer first = new RawConsumer(fixture, topic);
    RawConsumer last = null;
    for (int i = 0; i < 2; i++) {
      if (last != null) {
        last.leave();
      }
      first.awaitAssigned(2);
      last = new RawConsumer(fixture, topic).awaitAssigned(0);
      first.awaitAssigned(1).acknowledge();
      last.awaitAssigned(1).acknowledge();
    }
    var before = fixture.describeGroup();
    var log = new TopicPartition("__consumer_offsets", 0);
    long written = fixture.offset(log, OffsetSpec.latest());

    // The first write after a start ends the segment, which can then be compacted.
    broker.restart();
    first.reconnect();
    Fixture.eventually()
        .until(() -> first.commit(first.assigned.getFirst(), first.epoch) == Errors.NONE);
    Fixture.eventually().until(() -> count(fixture.raw().fetch(log, 0)) < written / 2);
    broker.restart();

    assertThat(fixture.describeGroup().members()).hasSameElementsAs(before.members());
    for (RawConsumer member : List.of(first, last)) {
      List<Object> known = List.of(member.epoch, member.assigned);
      member.reconnect();
      assertThat(member.acknowledge()).isEqualTo(Errors.NONE);
      assertThat(List.of(member.epoch, member.assigned)).isEqualTo(known);
    }
  }

  private static int count(FetchResponseData.PartitionData fetched) {
    assertThat(fetched.errorCode()).isZero();
    return RawClient.batchesOf(fetched).stream().mapToInt(batch -> batch.countOrNull()).sum();
  }

  @Test
  void offsetsGenerationsAndProducersSurviveKillAndCleanStop() {
    BrokerProcess broker = rig.broker().start();
    Fixture fixture =
        rig.own(new Fixture("restart", broker.bootstrapServers(), broker.admin(), Clients.STOCK));
    TopicPartition partition = fixture.partition();
    TopicIdPartition withId = new TopicIdPartition(fixture.topicId(partition), partition);
    assertThat(fixture.committed()).isEmpty();
    RawMember first = new RawMember(fixture.raw(), fixture.group(), GroupWireContract.LATEST);
    first.join();
    first.sync();
    long producer = first.raw.newProducerId();

    RawMember member = first;
    int sent = 0;
    for (Runnable stop : List.<Runnable>of(broker::kill, broker::stop)) {
      for (int i = 0; i < 5; i++, sent++) {
        assertThat(
                outcome(
                    member.raw.produce(partition, idempotentBatch(producer, 0, sent, "" + sent))))
            .isEqualTo((long) sent);
      }
      assertThat(member.commit(withId, sent)).isEqualTo(Errors.NONE);
      stop.run();
      broker.start();

      assertThat(fixture.committed())
          .isEqualTo(Map.of(partition, new OffsetAndMetadata(sent, Optional.of(7), "")));
      member = new RawMember(fixture.raw(), fixture.group(), GroupWireContract.LATEST);
      member.id = first.id;
      member.generation = first.generation;
      assertThat(member.heartbeat()).isEqualTo(Errors.NONE);
      assertThat(fixture.offset(partition, OffsetSpec.latest())).isEqualTo(sent);
      assertThat(
              outcome(
                  member.raw.produce(partition, idempotentBatch(producer, 0, sent - 5, "again"))))
          .isEqualTo(sent - 5L);
      assertThat(
              outcome(member.raw.produce(partition, idempotentBatch(producer, 0, sent + 1, "gap"))))
          .isEqualTo(Errors.OUT_OF_ORDER_SEQUENCE_NUMBER);
      // A Fetch ends with its segment, and each start of the broker begins a new one.
      for (int from = 0; from < sent; from += 5) {
        assertThat(valuesOf(member.raw.fetch(partition, from))).isEqualTo(numbers(from, from + 5));
      }
    }
  }
}
