package io.penstock.link;

import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.Uuid;
import org.jspecify.annotations.Nullable;

/**
 * What a feed reads.
 *
 * @param offset the feed starts with the batch that holds this offset, or else the first after it
 * @param leaderEpoch the epoch in which the reader believes this broker leads, or follows in sync;
 *     the feed fails with a retriable error under any other
 * @param follower set for a replica, which reads to the log end rather than the high watermark
 * @param staysHere whether the leader must not send the reader to a follower in its rack
 */
public record FeedRequest(
    TopicPartition partition,
    Uuid topicId,
    long offset,
    int leaderEpoch,
    @Nullable Follower follower,
    boolean staysHere) {

  public FeedRequest(
      TopicPartition partition,
      Uuid topicId,
      long offset,
      int leaderEpoch,
      @Nullable Follower follower) {
    this(partition, topicId, offset, leaderEpoch, follower, false);
  }

  /** The broker that replicates. */
  public record Follower(int replicaId, long brokerEpoch) {}
}
