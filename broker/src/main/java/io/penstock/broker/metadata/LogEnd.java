package io.penstock.broker.metadata;

import org.apache.kafka.common.Uuid;

/**
 * Where a replica's log ends while its partition has no leader, or that its folder is lost.
 *
 * @param leaderEpoch the partition's current leader epoch, during which the log cannot change
 * @param lastEpoch the leader epoch of the log's last batch, or -1
 */
public record LogEnd(Uuid topicId, int partition, int leaderEpoch, int lastEpoch, long endOffset) {
  /** Says that the replica has no log, which sorts below an empty one. */
  public static LogEnd lost(Uuid topicId, int partition, int leaderEpoch) {
    return new LogEnd(topicId, partition, leaderEpoch, -1, -1);
  }

  public boolean isLost() {
    return endOffset < 0;
  }
}
