package io.penstock.systemtest.contract;

import static io.penstock.systemtest.contract.Fixture.eventually;
import static io.penstock.systemtest.contract.RawClient.FETCH_BY_NAME;
import static io.penstock.systemtest.contract.RawClient.fetchRequest;
import static io.penstock.systemtest.contract.RawClient.produceRequest;
import static io.penstock.systemtest.contract.RawClient.records;
import static io.penstock.systemtest.contract.RawClient.versionsOf;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.function.Supplier;
import java.util.function.ToIntFunction;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.common.IsolationLevel;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.compress.Compression;
import org.apache.kafka.common.errors.RetriableException;
import org.apache.kafka.common.message.EndTxnRequestData;
import org.apache.kafka.common.message.EndTxnResponseData;
import org.apache.kafka.common.message.FetchRequestData;
import org.apache.kafka.common.message.FetchResponseData.AbortedTransaction;
import org.apache.kafka.common.message.InitProducerIdRequestData;
import org.apache.kafka.common.message.InitProducerIdResponseData;
import org.apache.kafka.common.message.OffsetFetchRequestData;
import org.apache.kafka.common.message.OffsetFetchRequestData.OffsetFetchRequestGroup;
import org.apache.kafka.common.message.OffsetFetchRequestData.OffsetFetchRequestTopic;
import org.apache.kafka.common.message.OffsetFetchRequestData.OffsetFetchRequestTopics;
import org.apache.kafka.common.message.OffsetFetchResponseData;
import org.apache.kafka.common.message.WriteTxnMarkersRequestData;
import org.apache.kafka.common.message.WriteTxnMarkersRequestData.WritableTxnMarker;
import org.apache.kafka.common.message.WriteTxnMarkersRequestData.WritableTxnMarkerTopic;
import org.apache.kafka.common.message.WriteTxnMarkersResponseData;
import org.apache.kafka.common.protocol.ApiKeys;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.record.internal.MemoryRecords;

/** What a broker makes of the late and repeated requests of a transaction. */
interface TransactionWireContract {
  @ContractTest
  default void aDelayedEndLeavesTheNextTransactionOpen(Fixture fixture) {
    for (boolean commit : List.of(true, false)) {
      RawTransactions first = RawTransactions.init(fixture);
      assertThat(first.produce(0)).isEqualTo(Errors.NONE);
      RawTransactions second = first.next(commit);
      assertThat(second.produce(0)).isEqualTo(Errors.NONE);

      // Whatever the answer, it ends nothing.
      var _ = first.end(commit);
      assertThat(Errors.forCode(first.end(!commit).errorCode())).isNotEqualTo(Errors.NONE);
      assertThat(second.produce(1)).isEqualTo(Errors.NONE);
      assertThat(fixture.stableOffset(first.partition)).isEqualTo(2);
    }
  }

  @ContractTest
  default void aDelayedBatchOpensNoTransaction(Fixture fixture) {
    RawTransactions producer = RawTransactions.init(fixture);
    assertThat(producer.produce(0)).isEqualTo(Errors.NONE);
    var _ = producer.next(false);
    eventually().until(() -> fixture.stableOffset(producer.partition) == 2);

    assertThat(producer.produce(1)).isEqualTo(Errors.INVALID_PRODUCER_EPOCH);
    assertThat(fixture.offset(producer.partition, OffsetSpec.latest())).isEqualTo(2);
  }

  @ContractTest
  default void anOlderProducerMustAddThePartitionFirst(Fixture fixture) {
    RawTransactions producer = RawTransactions.init(fixture);
    assertThat(producer.produce(0, 9)).isIn(Errors.INVALID_TXN_STATE, Errors.TRANSACTION_ABORTABLE);
    assertThat(fixture.offset(producer.partition, OffsetSpec.latest())).isZero();
  }

  @ContractTest
  default void abortedTransactionsAreListedOnlyForReadCommitted(Fixture fixture) {
    RawTransactions producer = RawTransactions.init(fixture);
    assertThat(producer.produce(0)).isEqualTo(Errors.NONE);
    var _ = producer.next(false);
    eventually().until(() -> fixture.stableOffset(producer.partition) == 2);

    FetchRequestData fetch = fetchRequest(0, 1 << 20, producer.partition);
    assertThat(producer.raw.fetch(fetch, FETCH_BY_NAME).getFirst().abortedTransactions()).isNull();
    fetch.setIsolationLevel(IsolationLevel.READ_COMMITTED.id());
    assertThat(producer.raw.fetch(fetch, FETCH_BY_NAME).getFirst().abortedTransactions())
        .containsExactly(new AbortedTransaction().setProducerId(producer.id).setFirstOffset(0));
  }

  @ContractTest
  default void aStaleCoordinatorsMarkerIsRefused(Fixture fixture) {
    RawTransactions producer = RawTransactions.init(fixture);
    assertThat(producer.produce(0)).isEqualTo(Errors.NONE);
    assertThat(producer.writeMarker(1000)).isEqualTo(Errors.NONE);
    assertThat(producer.writeMarker(999)).isEqualTo(Errors.TRANSACTION_COORDINATOR_FENCED);
    assertThat(fixture.offset(producer.partition, OffsetSpec.latest())).isEqualTo(2);
  }

  @ContractTest
  default void offsetsOfAnOpenTransactionAreUnstable(Fixture fixture) {
    TopicPartition partition = fixture.partition();
    Producer<String, String> producer = TransactionContract.transactional(fixture);
    producer.beginTransaction();
    producer.sendOffsetsToTransaction(
        TransactionContract.at(partition, 3), fixture.member().groupMetadata());

    RawClient raw = fixture.raw();
    for (int version : versionsOf(ApiKeys.OFFSET_FETCH)) {
      assertThat(fetchOffset(fixture, raw, partition, version, false)).isEqualTo(Errors.NONE);
      if (version >= 7) {
        assertThat(fetchOffset(fixture, raw, partition, version, true))
            .as("version %d", version)
            .isEqualTo(Errors.UNSTABLE_OFFSET_COMMIT);
      }
    }
  }

  private static Errors fetchOffset(
      Fixture fixture, RawClient raw, TopicPartition partition, int version, boolean stable) {
    var request = new OffsetFetchRequestData().setRequireStable(stable);
    List<Integer> indexes = List.of(partition.partition());
    if (version < 8) {
      var topic =
          new OffsetFetchRequestTopic().setName(partition.topic()).setPartitionIndexes(indexes);
      request.setGroupId(fixture.group()).setTopics(List.of(topic));
      var reply = raw.call(request, version, OffsetFetchResponseData.class);
      return Errors.forCode(reply.topics().getFirst().partitions().getFirst().errorCode());
    }
    var topic =
        new OffsetFetchRequestTopics()
            .setName(partition.topic())
            .setTopicId(fixture.topicId(partition))
            .setPartitionIndexes(indexes);
    request.setGroups(
        List.of(
            new OffsetFetchRequestGroup().setGroupId(fixture.group()).setTopics(List.of(topic))));
    var reply = raw.call(request, version, OffsetFetchResponseData.class).groups().getFirst();
    return Errors.forCode(reply.topics().getFirst().partitions().getFirst().errorCode());
  }

  /** A producer of KIP-890 at one epoch, with a partition of its own. */
  record RawTransactions(
      RawClient raw, TopicPartition partition, String name, long id, short epoch) {
    static RawTransactions init(Fixture fixture) {
      RawClient raw = fixture.raw();
      String name = fixture.newName();
      // Finds the coordinator, which has the broker create its topic.
      TransactionContract.transactional(fixture, "transactional.id", name).close();
      var request =
          new InitProducerIdRequestData().setTransactionalId(name).setTransactionTimeoutMs(900_000);
      InitProducerIdResponseData reply =
          patiently(
              () -> raw.call(request, 5, InitProducerIdResponseData.class),
              InitProducerIdResponseData::errorCode);
      return new RawTransactions(
          raw, fixture.partition(), name, reply.producerId(), reply.producerEpoch());
    }

    Errors produce(int sequence) {
      return produce(sequence, RawClient.PRODUCE_BY_NAME);
    }

    Errors produce(int sequence, int version) {
      MemoryRecords batch =
          MemoryRecords.withTransactionalRecords(
              Compression.NONE, id, epoch, sequence, records("value"));
      var request = produceRequest(partition, batch).setTransactionalId(name);
      return Errors.forCode(
          patiently(() -> raw.produce(request, version), reply -> reply.errorCode()).errorCode());
    }

    EndTxnResponseData end(boolean commit) {
      var request =
          new EndTxnRequestData()
              .setTransactionalId(name)
              .setProducerId(id)
              .setProducerEpoch(epoch)
              .setCommitted(commit);
      return patiently(
          () -> raw.call(request, 5, EndTxnResponseData.class), EndTxnResponseData::errorCode);
    }

    /** Ends the transaction, and yields the producer of the next. */
    RawTransactions next(boolean commit) {
      EndTxnResponseData reply = end(commit);
      assertThat(reply.errorCode()).isZero();
      assertThat(reply.producerEpoch()).isGreaterThan(epoch);
      return new RawTransactions(raw, partition, name, reply.producerId(), reply.producerEpoch());
    }

    /** Aborts, as a coordinator of that epoch would. */
    Errors writeMarker(int coordinatorEpoch) {
      var topic =
          new WritableTxnMarkerTopic()
              .setName(partition.topic())
              .setPartitionIndexes(List.of(partition.partition()));
      var marker =
          new WritableTxnMarker()
              .setProducerId(id)
              .setProducerEpoch(epoch)
              .setCoordinatorEpoch(coordinatorEpoch)
              .setTopics(List.of(topic));
      var request = new WriteTxnMarkersRequestData().setMarkers(List.of(marker));
      var reply = raw.call(request, 1, WriteTxnMarkersResponseData.class).markers().getFirst();
      return Errors.forCode(reply.topics().getFirst().partitions().getFirst().errorCode());
    }

    private static <R> R patiently(Supplier<R> call, ToIntFunction<R> code) {
      return eventually()
          .until(
              call::get,
              reply ->
                  !(Errors.forCode((short) code.applyAsInt(reply)).exception()
                      instanceof RetriableException));
    }
  }
}
