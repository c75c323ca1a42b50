package io.penstock.client.write;

import io.penstock.link.Destination;

/** Gives one partition's batches their producer id, epoch and sequence. */
sealed interface Sequencer permits IdempotentSequencer, TransactionalSequencer {
  /** Whether batches can be given numbers, and those that have some can be sent with them. */
  boolean isInOrder();

  /** Sees to it that {@link #isInOrder} comes true. Nothing of the queue is in flight. */
  void restoreOrder(BatchQueue queue, long nowNs);

  /** Gives a batch the next numbers and its CRC, just before it is first sent. */
  void stamp(PendingBatch batch);

  /** Adds what the broker must know of the producer, beside what a batch says. */
  default Destination address(Destination destination) {
    return destination;
  }

  /**
   * The broker has no record of the batch before the oldest queued one. Returns whether numbering
   * restarts, so that the batch may be sent again.
   */
  boolean breakSequence();

  /** A batch has failed for good, and is about to be reported. */
  default void onFailed(PendingBatch batch) {}

  /** The lane is being forgotten. */
  default void retire() {}
}
