package io.penstock.client.read;

import io.penstock.client.PartitionReader;
import io.penstock.client.cluster.Leader;
import io.penstock.link.network.Brokers;
import io.penstock.link.wire.OffsetApis;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.clients.consumer.LogTruncationException;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;

/** Asks a leader where to read. Each future wakes the engine when it is done. */
final class Positions {
  private static final int CONSUMER = -1;

  private final Brokers brokers;
  private final boolean readCommitted;
  private final Runnable wakeup;

  Positions(Brokers brokers, boolean readCommitted, Runnable wakeup) {
    this.brokers = brokers;
    this.readCommitted = readCommitted;
    this.wakeup = wakeup;
  }

  /** The log's start, its end, or the first offset at or after a time and else the end. */
  CompletableFuture<Long> find(TopicPartition partition, Leader leader, long timestampMs) {
    if (timestampMs < 0) {
      return waking(list(partition, leader, timestampMs));
    }
    // The end is taken first: taken second, it could lie beyond a match that arrived in between.
    return waking(
        list(partition, leader, PartitionReader.LATEST)
            .thenCompose(
                end -> list(partition, leader, timestampMs).thenApply(at -> at < 0 ? end : at)));
  }

  /** Yields the same offset if the leader's log still has what was read before it. */
  CompletableFuture<Long> validate(
      TopicPartition partition, Leader leader, long offset, int epoch) {
    return waking(
        brokers
            .endOffsetForEpoch(leader.broker(), partition, CONSUMER, leader.epoch(), epoch)
            .thenApply(
                end -> {
                  if (end.endOffset() >= 0 && end.endOffset() < offset) {
                    throw truncated(partition, offset, end);
                  }
                  return offset;
                }));
  }

  private static LogTruncationException truncated(
      TopicPartition partition, long offset, OffsetApis.EpochEnd end) {
    return new LogTruncationException(
        "%s was truncated to offset %d, behind this reader at %d; seek to go on"
            .formatted(partition, end.endOffset(), offset),
        Map.of(partition, offset),
        Map.of(
            partition, new OffsetAndMetadata(end.endOffset(), Optional.of(end.leaderEpoch()), "")));
  }

  private CompletableFuture<Long> list(TopicPartition partition, Leader leader, long timestampMs) {
    var call = OffsetApis.listOffset(partition, leader.epoch(), timestampMs, readCommitted);
    return brokers.call(leader.broker(), call).thenApply(OffsetApis.Found::offset);
  }

  private CompletableFuture<Long> waking(CompletableFuture<Long> future) {
    var _ = future.whenComplete((_, _) -> wakeup.run());
    return future;
  }
}
