package io.penstock.client.write;

import io.penstock.link.wire.SessionApis;
import io.penstock.protocol.record.Batch;
import io.penstock.protocol.record.BatchBuilder;
import java.util.Collection;
import java.util.zip.CRC32C;

/**
 * Numbers one partition's records for idempotence. A broker keeps producer state per partition, so
 * each partition moves to a new epoch by itself, and the others are not disturbed.
 */
final class Sequencer {
  private final ProducerIdSource ids;
  private final boolean idempotent;
  private long producerId = Batch.NO_PRODUCER_ID;
  private short epoch;
  private int nextSequence;
  private boolean inOrder;

  Sequencer(ProducerIdSource ids, boolean idempotent) {
    this.ids = ids;
    this.idempotent = idempotent;
    this.inOrder = !idempotent;
  }

  /** Whether the queued batches carry numbers that they can be sent with. */
  boolean isInOrder() {
    return inOrder;
  }

  /** Seals the builder's batch with the next numbers, if there are any yet. */
  int seal(BatchBuilder builder) {
    return idempotent && inOrder
        ? builder.seal(producerId, epoch, take(builder.recordCount()))
        : builder.seal();
  }

  /** The broker has no record of the batch before the oldest queued one, so numbering restarts. */
  void breakSequence() {
    inOrder = false;
  }

  /** Numbers the unsettled batches from zero in a new epoch, once there is a producer id. */
  void renumber(Collection<PendingBatch> queue, long nowNs) {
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
    CRC32C crc = new CRC32C();
    for (PendingBatch batch : queue) {
      if (!batch.settled) {
        Batch.stamp(batch.buffer, 0, producerId, epoch, take(batch.recordCount), crc);
      }
    }
  }

  /** A later lane would count from zero under the same id, and look like a duplicate of this. */
  void retire() {
    ids.retire(producerId);
  }

  private int take(int recordCount) {
    int first = nextSequence;
    nextSequence = Batch.addToSequence(first, recordCount);
    return first;
  }
}
