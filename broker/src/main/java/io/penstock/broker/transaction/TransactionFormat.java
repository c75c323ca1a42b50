package io.penstock.broker.transaction;

import io.penstock.broker.transaction.TransactionShard.Change;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.protocol.MessageUtil;
import org.apache.kafka.coordinator.common.runtime.CoordinatorRecord;
import org.apache.kafka.coordinator.common.runtime.Deserializer;
import org.apache.kafka.coordinator.common.runtime.Serializer;
import org.apache.kafka.coordinator.transaction.TransactionCoordinatorRecordSerde;
import org.apache.kafka.coordinator.transaction.TransactionState;
import org.apache.kafka.coordinator.transaction.generated.TransactionLogKey;
import org.apache.kafka.coordinator.transaction.generated.TransactionLogValue;
import org.jspecify.annotations.Nullable;

/** The records of the transactions topic. They are Kafka's, so that its tools can print them. */
final class TransactionFormat implements Serializer<Change>, Deserializer<Change> {
  /** The {@code transaction.version} from which a transaction's end raises the epoch. */
  static final short BUMPING_VERSION = 2;

  private static final short VALUE_VERSION = 1;

  private final TransactionCoordinatorRecordSerde kafka = new TransactionCoordinatorRecordSerde();

  @Override
  public byte[] serializeKey(Change change) {
    return MessageUtil.toCoordinatorTypePrefixedBytes(
        new TransactionLogKey().setTransactionalId(change.id()));
  }

  @Override
  public byte @Nullable [] serializeValue(Change change) {
    Transaction txn = change.transaction();
    if (txn == null) {
      return null;
    }
    ProducerEpoch writer = txn.isPrepared() ? txn.ending() : txn.producer();
    ProducerEpoch next = writer.equals(txn.producer()) ? ProducerEpoch.NONE : txn.producer();
    var value =
        new TransactionLogValue()
            .setTransactionStatus(txn.state().id())
            .setProducerId(writer.id())
            .setProducerEpoch(writer.epoch())
            .setNextProducerId(next.id())
            .setNextProducerEpoch(next.epoch())
            .setPreviousProducerId(txn.previous().id())
            .setClientTransactionVersion(version(txn.epochBumped()))
            .setTransactionTimeoutMs(txn.timeoutMs())
            .setTransactionStartTimestampMs(txn.startMs())
            .setTransactionLastUpdateTimestampMs(txn.updatedMs());
    byTopic(txn.partitions())
        .forEach(
            (topic, indexes) ->
                value
                    .transactionPartitions()
                    .add(
                        new TransactionLogValue.PartitionsSchema()
                            .setTopic(topic)
                            .setPartitionIds(indexes)));
    return MessageUtil.toVersionPrefixedBytes(VALUE_VERSION, value);
  }

  @Override
  public Change deserialize(ByteBuffer key, @Nullable ByteBuffer value) {
    CoordinatorRecord record = kafka.deserialize(key, value);
    return new Change(
        ((TransactionLogKey) record.key()).transactionalId(),
        record.value() == null ? null : decode((TransactionLogValue) record.value().message()));
  }

  /** The {@code transaction.version} that Kafka's records and markers state. */
  static short version(boolean epochBumped) {
    return epochBumped ? BUMPING_VERSION : 0;
  }

  /** Partitions as Kafka's records and requests list them. */
  static Map<String, List<Integer>> byTopic(Iterable<TopicPartition> partitions) {
    Map<String, List<Integer>> topics = new HashMap<>();
    for (TopicPartition each : partitions) {
      topics.computeIfAbsent(each.topic(), _ -> new ArrayList<>()).add(each.partition());
    }
    return topics;
  }

  private static Transaction decode(TransactionLogValue value) {
    TransactionState state = TransactionState.fromId(value.transactionStatus());
    var writer = new ProducerEpoch(value.producerId(), value.producerEpoch());
    ProducerEpoch producer =
        value.nextProducerId() < 0
            ? writer
            : new ProducerEpoch(value.nextProducerId(), value.nextProducerEpoch());
    Set<TopicPartition> partitions =
        value.transactionPartitions() == null
            ? Set.of()
            : value.transactionPartitions().stream()
                .flatMap(t -> t.partitionIds().stream().map(i -> new TopicPartition(t.topic(), i)))
                .collect(Collectors.toSet());
    boolean prepared =
        state == TransactionState.PREPARE_COMMIT || state == TransactionState.PREPARE_ABORT;
    return new Transaction(
        state,
        producer,
        before(producer, value.previousProducerId()),
        prepared ? writer : ProducerEpoch.NONE,
        value.clientTransactionVersion() >= BUMPING_VERSION,
        partitions,
        value.transactionTimeoutMs(),
        value.transactionStartTimestampMs(),
        value.transactionLastUpdateTimestampMs());
  }

  /** Kafka has no field for the previous epoch, but it is always the one just before. */
  private static ProducerEpoch before(ProducerEpoch producer, long previousId) {
    if (previousId < 0) {
      return ProducerEpoch.NONE;
    }
    return new ProducerEpoch(
        previousId,
        previousId == producer.id() ? (short) (producer.epoch() - 1) : ProducerEpoch.LAST_EPOCH);
  }
}
