package io.penstock.broker.metadata;

import org.apache.kafka.common.Uuid;

/**
 * Where a replica's log ends while its partition has no leader.
 *
 * @param leaderEpoch the partition's current leader epoch, during which the log cannot change
 * @param lastEpoch the leader epoch of the log's last batch, or -1
 */
public record LogEnd(Uuid topicId, int partition, int leaderEpoch, int lastEpoch, long endOffset) {}
