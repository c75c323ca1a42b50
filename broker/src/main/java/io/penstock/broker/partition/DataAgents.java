package io.penstock.broker.partition;

import io.penstock.broker.metadata.MetadataService;
import io.penstock.protocol.record.BatchValidator;
import io.penstock.protocol.ring.RingLayout;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ScheduledExecutorService;
import org.apache.kafka.common.Uuid;

/** A broker's data agents. Each partition belongs to one of them for as long as the broker runs. */
final class DataAgents implements AutoCloseable {
  private record Shard(Shared shared, TermTimer timer) {}

  private final List<Shard> shards = new ArrayList<>();

  DataAgents(
      int count,
      Duration spin,
      MetadataService metadata,
      ScheduledExecutorService flushers,
      long maxLagNs) {
    for (int index = 0; index < count; index++) {
      var timer = new TermTimer();
      var listeners = new Listeners();
      listeners.add(timer);
      DataAgent agent = DataAgent.start(index, spin);
      agent.add(timer);
      var shared = new Shared(agent, metadata, listeners, new BatchValidator(), flushers, maxLagNs);
      shards.add(new Shard(shared, timer));
    }
  }

  List<DataAgent> all() {
    return shards.stream().map(shard -> shard.shared().agent()).toList();
  }

  /** What a partition has in common with the others on its agent. */
  Shared sharedBy(Uuid topicId, int partition) {
    return shards.get(RingLayout.agentOf(topicId, partition, shards.size())).shared();
  }

  /** Adds a listener, and tells it of the terms in progress before returning. Not on an agent. */
  void addListener(PartitionListener listener) {
    for (Shard shard : shards) {
      CompletableFuture.runAsync(() -> addListener(shard, listener), shard.shared().agent()).join();
    }
  }

  /** Completes once every agent has run the tasks that it has now. */
  CompletableFuture<Void> caughtUp() {
    return CompletableFuture.allOf(
        all().stream()
            .map(agent -> CompletableFuture.runAsync(() -> {}, agent))
            .toArray(CompletableFuture<?>[]::new));
  }

  /** Has every term look at the lease again. */
  void onLeaseChanged() {
    shards.forEach(shard -> shard.shared().onAgent(() -> shard.timer().forEachTerm(Term::refresh)));
  }

  @Override
  public void close() {
    all().forEach(DataAgent::close);
  }

  private static void addListener(Shard shard, PartitionListener listener) {
    shard.shared().listeners().add(listener);
    for (Partition partition : shard.timer().led()) {
      PartitionStatus status = partition.board().live();
      listener.onStatus(partition, status);
      listener.onElected(partition, status.leaderEpoch());
    }
  }
}
