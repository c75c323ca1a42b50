package io.penstock.broker.share;

import io.penstock.broker.config.Settings;
import io.penstock.broker.coordinator.OtherBrokers;
import io.penstock.broker.metadata.TopicAdmin;
import io.penstock.broker.partition.DataAgent;
import io.penstock.broker.partition.Partition;
import io.penstock.broker.partition.Partitions;
import io.penstock.broker.share.state.ShareActivity;
import io.penstock.broker.share.state.ShareKey;
import io.penstock.broker.share.state.ShareStore;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;

/** The share-partitions that this broker serves, each on its partition's data agent. */
public final class SharePartitions implements Seats, ShareActivity, AutoCloseable {
  /** The parts of the broker that share-partitions use. */
  public record Dependencies(
      Settings settings,
      TopicAdmin metadata,
      Partitions partitions,
      ShareStore store,
      OtherBrokers others) {}

  private final Dependencies broker;
  private final List<OnAgent> agents;

  /** Its queue has at most one task for each share-partition. Threads start when first needed. */
  private final ExecutorService scanners;

  private final DeadLetters deadLetters;

  public SharePartitions(Dependencies broker) {
    this.broker = broker;
    agents = broker.partitions().agents().stream().map(OnAgent::new).toList();
    int threads = Math.max(2, agents.size());
    scanners =
        new ThreadPoolExecutor(
            threads,
            threads,
            0,
            TimeUnit.SECONDS,
            new LinkedBlockingQueue<>(),
            Thread.ofPlatform().name("penstock-scan-", 0).daemon().factory(),
            new ThreadPoolExecutor.DiscardPolicy());
    deadLetters = new DeadLetters(broker, scanners);
  }

  @Override
  public Seat take(Partition partition, String groupId, Worker worker) {
    OnAgent home = agents.get(partition.agent().index());
    var key = new ShareKey(groupId, partition.topicId(), partition.topicPartition().partition());
    LeaderSite site = home.sites.get(key);
    if (site == null) {
      site = new LeaderSite(home, broker, key, partition);
      home.sites.put(key, site);
    }
    return site.share().take(worker);
  }

  @Override
  public CompletableFuture<Map<ShareKey, Counts>> snapshot() {
    Map<ShareKey, Counts> counts = new ConcurrentHashMap<>();
    return CompletableFuture.allOf(
            agents.stream().map(home -> home.count(counts)).toArray(CompletableFuture<?>[]::new))
        .thenApply(_ -> counts);
  }

  /** Waits for the scans in hand. The share-partitions end with their terms. */
  @Override
  public void close() {
    scanners.close();
  }

  /** The share-partitions of one agent. Only those that wait for something get its ticks. */
  final class OnAgent {
    private final DataAgent agent;
    private final Map<ShareKey, LeaderSite> sites = new HashMap<>();
    private List<LeaderSite> due = new ArrayList<>();

    private OnAgent(DataAgent agent) {
      this.agent = agent;
      agent.onTick(_ -> onTick());
    }

    Executor scanners() {
      return scanners;
    }

    DeadLetters deadLetters() {
      return deadLetters;
    }

    void remind(LeaderSite site) {
      due.add(site);
    }

    void forget(ShareKey key) {
      sites.remove(key);
    }

    private CompletableFuture<Void> count(Map<ShareKey, Counts> counts) {
      return CompletableFuture.runAsync(
          () -> sites.forEach((key, site) -> counts.put(key, site.share().counts())), agent);
    }

    private void onTick() {
      if (!due.isEmpty()) {
        List<LeaderSite> reminded = due;
        due = new ArrayList<>();
        reminded.forEach(LeaderSite::onTick);
      }
    }
  }
}
