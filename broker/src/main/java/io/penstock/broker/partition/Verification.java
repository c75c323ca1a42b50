package io.penstock.broker.partition;

import io.penstock.storage.log.Log;
import java.util.concurrent.CompletableFuture;

/**
 * A coordinator's word that a partition is in a transaction.
 *
 * @param askedAtOffset where the log ended before the coordinator was asked
 * @param added whether the coordinator added the partition, as in KIP-890
 */
public record Verification(long askedAtOffset, boolean added) {
  static CompletableFuture<Verification> ask(
      TransactionVerifier verifier,
      Partition partition,
      String transactionalId,
      long producerId,
      short epoch,
      boolean add) {
    long endOffset = partition.log().endOffset();
    if (partition.log().isInTransaction(producerId, epoch)) {
      return CompletableFuture.completedFuture(new Verification(endOffset, false));
    }
    try {
      return verifier
          .verify(transactionalId, producerId, epoch, partition.topicPartition(), add)
          .thenApply(_ -> new Verification(endOffset, add));
    } catch (RuntimeException e) {
      return CompletableFuture.failedFuture(e);
    }
  }

  /**
   * Whether no marker can have ended that transaction since. Under KIP-890 its marker would raise
   * the epoch, and so the log itself refuses the batch.
   */
  boolean holds(Log log, long producerId) {
    return added || log.lastMarkerOffset(producerId) < askedAtOffset;
  }
}
