package io.penstock.link;

import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.Uuid;
import org.jspecify.annotations.Nullable;

/**
 * What a feed reads.
 *
 * @param offset the feed starts with the batch that holds this offset, or else the first after it
 * @param leaderEpoch the epoch in which the reader believes this broker leads; the feed fails with
 *     a retriable error under any other
 * @param follower set for a replica, which reads to the log end rather than the high watermark
 */
public record FeedRequest(
    TopicPartition partition,
    Uuid topicId,
    long offset,
    int leaderEpoch,
    @Nullable Follower follower) {

  /** The broker that replicates. */
  public record Follower(int replicaId, long brokerEpoch) {}
}
