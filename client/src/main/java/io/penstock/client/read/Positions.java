package io.penstock.client.read;

import io.penstock.client.PartitionReader;
import io.penstock.client.cluster.Leader;
import io.penstock.link.network.Brokers;
import io.penstock.link.wire.Call;
import io.penstock.link.wire.OffsetApis;
import io.penstock.link.wire.OffsetApis.Answers;
import io.penstock.link.wire.OffsetApis.EpochEnd;
import io.penstock.link.wire.OffsetApis.EpochQuery;
import io.penstock.link.wire.OffsetApis.Found;
import io.penstock.link.wire.OffsetApis.TimeQuery;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.clients.consumer.LogTruncationException;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.Node;
import org.apache.kafka.common.TopicPartition;

/** Asks leaders where to read. What is asked between two flushes shares a request to each. */
final class Positions {
  private static final int CONSUMER = -1;

  /** The questions for one broker, and its answers to come. */
  private record Round<Q, R>(
      Map<TopicPartition, Q> queries, CompletableFuture<Answers<R>> answers) {
    Round() {
      this(new HashMap<>(), new CompletableFuture<>());
    }

    CompletableFuture<R> ask(TopicPartition partition, Q query) {
      queries.put(partition, query);
      return answers.thenApply(all -> all.of(partition));
    }
  }

  private final Brokers brokers;
  private final boolean readCommitted;
  private final Map<Node, Round<TimeQuery, Found>> edges = new HashMap<>();
  private final Map<Node, Round<TimeQuery, Found>> times = new HashMap<>();
  private final Map<Node, Round<EpochQuery, EpochEnd>> epochs = new HashMap<>();

  Positions(Brokers brokers, boolean readCommitted) {
    this.brokers = brokers;
    this.readCommitted = readCommitted;
  }

  /** The log's start, its end, or the first offset at or after a time and else the end. */
  CompletableFuture<Long> find(TopicPartition partition, Leader leader, long timestampMs) {
    if (timestampMs < 0) {
      return list(edges, partition, leader, timestampMs);
    }
    return list(edges, partition, leader, PartitionReader.LATEST)
        .thenCombine(list(times, partition, leader, timestampMs), (end, at) -> at < 0 ? end : at);
  }

  /** Yields the same offset if the leader's log still has what was read before it. */
  CompletableFuture<Long> validate(
      TopicPartition partition, Leader leader, long offset, int epoch) {
    return epochs
        .computeIfAbsent(leader.broker(), node -> new Round<>())
        .ask(partition, new EpochQuery(leader.epoch(), epoch))
        .thenApply(
            end -> {
              if (end.endOffset() >= 0 && end.endOffset() < offset) {
                throw truncated(partition, offset, end);
              }
              return offset;
            });
  }

  /** Sends what has been asked. */
  void flush() {
    if (edges.isEmpty() && epochs.isEmpty()) {
      return;
    }
    edges.forEach(
        (broker, round) -> {
          // Ends are taken first: taken second, one could lie beyond a match that came in between.
          Round<TimeQuery, Found> next = times.remove(broker);
          if (next != null) {
            var unused = round.answers().whenComplete((result, failure) -> sendList(broker, next));
          }
          sendList(broker, round);
        });
    epochs.forEach(
        (broker, round) -> send(broker, OffsetApis.endsOfEpochs(round.queries(), CONSUMER), round));
    edges.clear();
    epochs.clear();
  }

  private static LogTruncationException truncated(
      TopicPartition partition, long offset, EpochEnd end) {
    return new LogTruncationException(
        "%s was truncated to offset %d, behind this reader at %d; seek to go on"
            .formatted(partition, end.endOffset(), offset),
        Map.of(partition, offset),
        Map.of(
            partition, new OffsetAndMetadata(end.endOffset(), Optional.of(end.leaderEpoch()), "")));
  }

  private static CompletableFuture<Long> list(
      Map<Node, Round<TimeQuery, Found>> rounds,
      TopicPartition partition,
      Leader leader,
      long timestampMs) {
    return rounds
        .computeIfAbsent(leader.broker(), node -> new Round<>())
        .ask(partition, new TimeQuery(leader.epoch(), timestampMs))
        .thenApply(Found::offset);
  }

  private void sendList(Node broker, Round<TimeQuery, Found> round) {
    send(broker, OffsetApis.listOffsets(round.queries(), readCommitted), round);
  }

  private <R> void send(Node broker, Call<Answers<R>> call, Round<?, R> round) {
    var unused =
        brokers
            .call(broker, call)
            .whenComplete(
                (answers, failure) -> {
                  if (failure == null) {
                    round.answers().complete(answers);
                  } else {
                    round.answers().completeExceptionally(failure);
                  }
                });
  }
}
