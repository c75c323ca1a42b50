package io.penstock.broker.group;

import org.apache.kafka.common.TopicIdPartition;

/**
 * An offset to commit. It is dropped if its topic has been deleted.
 *
 * @param leaderEpoch the leader epoch of the last record consumed, or -1 if it is unknown
 */
public record PartitionOffset(TopicIdPartition partition, long offset, int leaderEpoch) {}
