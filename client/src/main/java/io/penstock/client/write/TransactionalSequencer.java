package io.penstock.client.write;

import static java.util.Objects.requireNonNull;

import io.penstock.client.transaction.Transactor;
import io.penstock.link.Destination;
import io.penstock.link.wire.SessionApis.ProducerId;
import io.penstock.protocol.record.Batch;
import java.util.zip.CRC32C;
import org.apache.kafka.common.TopicPartition;

/**
 * Numbers one partition's records for a transaction. The epoch is the coordinator's, so a partition
 * cannot start afresh by itself: a batch that fails takes the transaction with it.
 */
final class TransactionalSequencer implements Sequencer {
  private final Transactor transactor;
  private final TopicPartition partition;
  private final CRC32C crc = new CRC32C();

  TransactionalSequencer(Transactor transactor, TopicPartition partition) {
    this.transactor = transactor;
    this.partition = partition;
  }

  @Override
  public boolean isInOrder() {
    return transactor.admits(partition);
  }

  @Override
  public void restoreOrder(BatchQueue queue, long nowNs) {
    transactor.add(partition);
  }

  @Override
  public void stamp(PendingBatch batch) {
    if (!batch.stamped) {
      ProducerId producer = transactor.producer();
      int sequence = transactor.takeSequence(partition, batch.recordCount);
      Batch.markTransactional(batch.buffer, 0);
      Batch.stamp(batch.buffer, 0, producer.id(), producer.epoch(), sequence, crc);
      batch.stamped = true;
    }
  }

  @Override
  public Destination address(Destination to) {
    return transactor.label().equals(to.transactional())
        ? to
        : new Destination(
            to.partition(),
            to.topicId(),
            to.leaderEpoch(),
            to.acks(),
            to.timeoutMs(),
            transactor.label());
  }

  @Override
  public boolean breakSequence() {
    return false;
  }

  @Override
  public void onFailed(PendingBatch batch) {
    transactor.onBatchFailed(requireNonNull(batch.failure), batch.stamped);
  }
}
