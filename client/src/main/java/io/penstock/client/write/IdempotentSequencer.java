package io.penstock.client.write;

import io.penstock.link.wire.SessionApis;
import io.penstock.protocol.record.Batch;
import java.util.zip.CRC32C;

/**
 * Numbers one partition's records for idempotence. A broker keeps producer state per partition, so
 * each partition moves to a new epoch by itself, and the others are not disturbed.
 */
final class IdempotentSequencer implements Sequencer {
  private final ProducerIdSource ids;
  private final boolean idempotent;
  private final CRC32C crc = new CRC32C();
  private long producerId = Batch.NO_PRODUCER_ID;
  private short epoch;
  private int nextSequence;
  private boolean inOrder;

  IdempotentSequencer(ProducerIdSource ids, boolean idempotent) {
    this.ids = ids;
    this.idempotent = idempotent;
    this.inOrder = !idempotent;
  }

  @Override
  public boolean isInOrder() {
    return inOrder;
  }

  @Override
  public void stamp(PendingBatch batch) {
    if (batch.stamped) {
      return;
    } else if (idempotent) {
      Batch.stamp(batch.buffer, 0, producerId, epoch, take(batch.recordCount), crc);
    } else {
      Batch.stamp(
          batch.buffer, 0, Batch.NO_PRODUCER_ID, Batch.NO_PRODUCER_EPOCH, Batch.NO_SEQUENCE, crc);
    }
    batch.stamped = true;
  }

  @Override
  public boolean breakSequence() {
    inOrder = false;
    return true;
  }

  /** Has the queue numbered from zero in a new epoch, once there is a producer id. */
  @Override
  public void restoreOrder(BatchQueue queue, long nowNs) {
    if (producerId != Batch.NO_PRODUCER_ID && epoch < Short.MAX_VALUE - 1) {
      epoch++;
    } else {
      ids.retire(producerId);
      SessionApis.ProducerId fresh = ids.get(nowNs);
      if (fresh == null) {
        return;
      }
      producerId = fresh.id();
      epoch = fresh.epoch();
    }
    nextSequence = 0;
    inOrder = true;
    queue.forEach(batch -> batch.stamped = false);
  }

  /** A later lane would count from zero under the same id, and look like a duplicate of this. */
  @Override
  public void retire() {
    ids.retire(producerId);
  }

  private int take(int recordCount) {
    int first = nextSequence;
    nextSequence = Batch.addToSequence(first, recordCount);
    return first;
  }
}
