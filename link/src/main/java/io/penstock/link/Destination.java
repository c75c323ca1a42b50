package io.penstock.link;

import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.Uuid;
import org.jspecify.annotations.Nullable;

/**
 * Where a batch goes. A writer reuses one instance for as long as the leader stays the same.
 *
 * @param acks 0, 1, or -1 for all in-sync replicas
 * @param timeoutMs how long the broker may wait for replicas
 */
public record Destination(
    TopicPartition partition,
    Uuid topicId,
    int leaderEpoch,
    short acks,
    int timeoutMs,
    @Nullable Transactional transactional) {
  /**
   * Whose transactions the batches belong to.
   *
   * @param addsPartition whether the broker adds the partition to a transaction, as in KIP-890
   */
  public record Transactional(String id, boolean addsPartition) {}

  /** For batches outside transactions. */
  public Destination(
      TopicPartition partition, Uuid topicId, int leaderEpoch, short acks, int timeoutMs) {
    this(partition, topicId, leaderEpoch, acks, timeoutMs, null);
  }
}
