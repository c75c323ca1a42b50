package io.penstock.broker.transaction;

import io.penstock.broker.transaction.TransactionShard.Change;
import io.penstock.stress.CoordinatorRecords;
import java.util.List;
import java.util.Set;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.coordinator.transaction.TransactionState;

/** The transactions topic. */
final class TransactionRecordFuzz extends CoordinatorRecords<Change, TransactionFormat> {
  TransactionRecordFuzz() {
    super(new TransactionFormat());
  }

  @Override
  public List<byte[]> seeds() {
    var old = new ProducerEpoch(7, (short) 3);
    var none = ProducerEpoch.NONE;
    Set<TopicPartition> partitions = Set.of(new TopicPartition("a", 0), new TopicPartition("b", 1));
    var open =
        new Transaction(TransactionState.ONGOING, old, none, none, false, partitions, 9, 1, 2);
    var ending =
        new Transaction(
            TransactionState.PREPARE_COMMIT, old.next(), old, old, true, partitions, 9, 1, 2);
    return List.of(
        seed(new Change("id", open)), seed(new Change("id", ending)), seed(new Change("id", null)));
  }
}
