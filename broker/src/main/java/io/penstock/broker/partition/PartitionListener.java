package io.penstock.broker.partition;

/**
 * Hears of the partitions that this broker leads. It runs on each partition's own agent, and so on
 * several threads at once. It must not block.
 */
public interface PartitionListener {
  /**
   * Something in the status has changed: the broker began or ceased to serve the partition (for a
   * new leader, a lost lease, a failure, deletion or shutdown), or a mark of its log moved.
   *
   * @param status reused, so valid only during the call
   */
  default void onStatus(Partition partition, PartitionStatus status) {}

  /** As {@link #onStatus}, for a partition that this broker follows. It runs on any thread. */
  default void onFollowerStatus(Partition partition, PartitionStatus status) {}

  /**
   * The broker leads the partition from now on, in this epoch. A lapse of the lease does not end a
   * term, since nobody else may have written meanwhile.
   */
  default void onElected(Partition partition, int leaderEpoch) {}

  /** The term that {@link #onElected} announced is over. */
  default void onResigned(Partition partition) {}
}
