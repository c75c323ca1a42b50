package io.penstock.broker.partition;

import io.penstock.broker.metadata.MetadataService;
import io.penstock.protocol.ring.RingLayout;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.protocol.Errors;

/** A broker's data agents. Each partition belongs to one of them for as long as the broker runs. */
final class DataAgents implements AutoCloseable {
  /** How many threads decompress and recode batches. Each starts when it is first needed. */
  static final int WORKERS = Math.max(2, Runtime.getRuntime().availableProcessors() / 2);

  private final List<Shared> shards = new ArrayList<>();
  private final ExecutorService workers =
      Executors.newFixedThreadPool(
          WORKERS, Thread.ofPlatform().name("penstock-codec-", 0).daemon().factory());

  private volatile TransactionVerifier verifier =
      (_, _, _, _, _) ->
          CompletableFuture.failedFuture(Errors.COORDINATOR_NOT_AVAILABLE.exception());

  DataAgents(
      int count,
      Duration spin,
      MetadataService metadata,
      ScheduledExecutorService flushers,
      long maxLagNs) {
    for (int index = 0; index < count; index++) {
      var timer = new TermTimer();
      var listeners = new PartitionListeners();
      listeners.add(timer);
      DataAgent agent = DataAgent.start(index, spin);
      agent.onTick(_ -> timer.onTick());
      shards.add(
          new Shared(agent, metadata, listeners, timer, workers, flushers, this::verify, maxLagNs));
    }
  }

  List<DataAgent> all() {
    return shards.stream().map(Shared::agent).toList();
  }

  /** What a partition has in common with the others on its agent. */
  Shared sharedBy(Uuid topicId, int partition) {
    return shards.get(RingLayout.agentOf(topicId, partition, shards.size()));
  }

  /** Adds a listener, and tells it of the terms in progress before returning. Not on an agent. */
  void addListener(PartitionListener listener) {
    for (Shared shard : shards) {
      CompletableFuture.runAsync(() -> addListener(shard, listener), shard.agent()).join();
    }
  }

  /** Completes once every agent has run the tasks that it has now. */
  CompletableFuture<Void> caughtUp() {
    return CompletableFuture.allOf(
        all().stream()
            .map(agent -> CompletableFuture.runAsync(() -> {}, agent))
            .toArray(CompletableFuture<?>[]::new));
  }

  void verifyTransactionsWith(TransactionVerifier next) {
    verifier = next;
  }

  /** Has every term look at the lease again. */
  void onLeaseChanged() {
    shards.forEach(shard -> shard.onAgent(() -> shard.timer().forEachTerm(Term::refresh)));
  }

  @Override
  public void close() {
    workers.close();
    all().forEach(DataAgent::close);
  }

  private CompletableFuture<?> verify(
      String transactionalId, long producerId, short epoch, TopicPartition partition, boolean add) {
    return verifier.verify(transactionalId, producerId, epoch, partition, add);
  }

  private static void addListener(Shared shard, PartitionListener listener) {
    shard.listeners().add(listener);
    for (Partition partition : shard.timer().led()) {
      PartitionStatus status = partition.board().live();
      listener.onStatus(partition, status);
      listener.onElected(partition, status.leaderEpoch());
    }
  }
}
