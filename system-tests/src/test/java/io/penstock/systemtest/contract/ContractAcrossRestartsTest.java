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
import org.apache.kafka.common.protocol.Errors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** The parts of the contract that span a restart, and so can't share a broker. */
class ContractAcrossRestartsTest {
  @RegisterExtension static final Rig rig = new Rig();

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
