package io.penstock.broker.follower;

import io.penstock.link.FeedRequest;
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
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.apache.kafka.common.Node;
import org.apache.kafka.common.TopicPartition;

/**
 * A leader, as its copying thread asks it about its logs. What is asked between two flushes shares
 * a request, so a failover does not take two round trips for each partition.
 */
final class Upstream {
  private static final long EARLIEST = -2;

  private final Node leader;
  private final Brokers brokers;
  private final FeedRequest.Follower self;
  private final Questions<EpochQuery, EpochEnd> epochEnds;
  private final Questions<TimeQuery, Found> logStarts;

  Upstream(Node leader, Brokers brokers, FeedRequest.Follower self) {
    this.leader = leader;
    this.brokers = brokers;
    this.self = self;
    epochEnds = new Questions<>(queries -> OffsetApis.endsOfEpochs(queries, self.replicaId()));
    logStarts = new Questions<>(queries -> OffsetApis.listOffsets(queries, false));
  }

  Node leader() {
    return leader;
  }

  Brokers brokers() {
    return brokers;
  }

  FeedRequest.Follower self() {
    return self;
  }

  CompletableFuture<EpochEnd> endOfEpoch(TopicPartition partition, int leaderEpoch, int epoch) {
    return epochEnds.ask(partition, new EpochQuery(leaderEpoch, epoch));
  }

  CompletableFuture<Found> logStart(TopicPartition partition, int leaderEpoch) {
    return logStarts.ask(partition, new TimeQuery(leaderEpoch, EARLIEST));
  }

  /** Sends what has been asked. */
  void flush() {
    epochEnds.flush();
    logStarts.flush();
  }

  private final class Questions<Q, R> {
    private final Function<Map<TopicPartition, Q>, Call<Answers<R>>> request;
    private Map<TopicPartition, Q> queries = new HashMap<>();
    private CompletableFuture<CompletableFuture<Answers<R>>> sent = new CompletableFuture<>();

    Questions(Function<Map<TopicPartition, Q>, Call<Answers<R>>> request) {
      this.request = request;
    }

    CompletableFuture<R> ask(TopicPartition partition, Q query) {
      if (queries.containsKey(partition)) {
        flush(); // Or a log would be cut by the answer to another's question.
      }
      queries.put(partition, query);
      return sent.thenCompose(reply -> reply).thenApply(answers -> answers.of(partition));
    }

    void flush() {
      if (!queries.isEmpty()) {
        sent.complete(brokers.call(leader, request.apply(queries)));
        queries = new HashMap<>();
        sent = new CompletableFuture<>();
      }
    }
  }
}
