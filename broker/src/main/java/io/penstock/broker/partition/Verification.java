package io.penstock.broker.partition;

import io.penstock.storage.log.Log;

/**
 * A coordinator's word that a partition is in a transaction.
 *
 * @param askedAtOffset where the log ended before the coordinator was asked
 * @param added whether the coordinator added the partition, as in KIP-890
 */
public record Verification(long askedAtOffset, boolean added) {
  /**
   * Whether no marker can have ended that transaction since. Under KIP-890 its marker would raise
   * the epoch, and so the log itself refuses the batch.
   */
  boolean holds(Log log, long producerId) {
    return added || log.lastMarkerOffset(producerId) < askedAtOffset;
  }
}
