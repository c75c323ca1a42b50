package io.penstock.broker.follower;

import io.penstock.broker.partition.FollowedLog;
import io.penstock.broker.replication.CopyBuffer;
import io.penstock.broker.thread.Runner;
import io.penstock.link.FeedRequest;
import io.penstock.link.Links;
import io.penstock.link.Parker;
import io.penstock.link.ReadLink;
import io.penstock.link.Route;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.Node;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The thread and the link that copy every partition which one broker leads. */
final class LeaderCopier {
  private static final Logger LOG = LoggerFactory.getLogger(LeaderCopier.class);

  /** Small enough to stay in the processor's cache between the copy, the CRC and the write. */
  private static final int ROUND_BYTES = 256 << 10;

  private final Parker parker = new Parker();
  private final Upstream upstream;
  private final Links links;
  private final long spinNs;
  private final Map<TopicPartition, FollowedLog> arrivals = new ConcurrentHashMap<>();
  private final Runner thread;
  private volatile List<PartitionCopier> copiers = List.of();
  private volatile boolean closing;

  private final CopyBuffer copy = new CopyBuffer(ROUND_BYTES);
  private @Nullable Route<ReadLink> route;
  private @Nullable ReadLink link;
  private boolean warned;
  private long lastWorkNs = System.nanoTime();

  private LeaderCopier(Node leader, FeedRequest.Follower self, Peers peers, long spinNs) {
    upstream = new Upstream(leader, peers.brokers(), self, parker);
    links = peers.links();
    this.spinNs = spinNs;
    thread =
        new Runner(
            "penstock-follow-" + leader.id(), this::turn, this::onLinkFailure, this::disconnect);
  }

  static LeaderCopier start(Node leader, FeedRequest.Follower self, Peers peers, long spinNs) {
    LeaderCopier copier = new LeaderCopier(leader, self, peers, spinNs);
    copier.thread.start();
    return copier;
  }

  Node leader() {
    return upstream.leader();
  }

  /** Copies into a log until it is revoked. Any thread. */
  void add(FollowedLog log) {
    arrivals.put(log.partition().topicPartition(), log);
    parker.run();
  }

  /** Any thread. */
  List<FollowerStatus> status() {
    return copiers.stream()
        .filter(copier -> !copier.isRevoked())
        .map(PartitionCopier::status)
        .toList();
  }

  /** Asks the thread to end, without an interrupt, which would close a log's file. */
  CompletableFuture<Void> stop() {
    closing = true;
    parker.run();
    return thread.stopped();
  }

  private boolean turn() {
    if (closing) {
      return false;
    }
    long nowNs = System.nanoTime();
    if (poll(nowNs)) {
      lastWorkNs = nowNs;
    } else if (nowNs - lastWorkNs < spinNs) {
      lendCore();
    } else {
      sleep(nowNs);
    }
    return true;
  }

  private boolean poll(long nowNs) {
    List<PartitionCopier> current = review(nowNs);
    if (current.isEmpty()) {
      disconnect();
      return false;
    }
    if (route == null) {
      route = links.readRoute(upstream.leader(), parker);
    }
    ReadLink latest = route.link();
    if (!Objects.equals(latest, link)) {
      current.forEach(PartitionCopier::reset);
      link = latest;
      if (latest != null) {
        LOG.info("Replicating from broker {} over {}", upstream.leader().id(), latest.transport());
      }
    }
    if (latest == null) {
      return false;
    }
    latest.poll();
    boolean worked = false;
    for (int i = 0; i < current.size(); i++) { // No iterator: this loop spins.
      worked |= current.get(i).poll(upstream, latest, copy, nowNs);
    }
    warned &= !worked;
    return worked;
  }

  /** Drops revoked logs and takes in new ones, in that order: a link has one feed per partition. */
  private List<PartitionCopier> review(long nowNs) {
    List<PartitionCopier> current = copiers;
    boolean changed = !arrivals.isEmpty();
    for (int i = 0; i < current.size() && !changed; i++) {
      changed = current.get(i).isRevoked();
    }
    if (!changed) {
      return current;
    }
    List<PartitionCopier> next = new ArrayList<>();
    // Arrivals are taken first, so that each one's predecessor is already seen as revoked.
    arrivals.forEach(
        (name, log) -> {
          if (arrivals.remove(name, log)) {
            next.add(new PartitionCopier(log, nowNs));
          }
        });
    for (PartitionCopier copier : current) {
      if (copier.isRevoked()) {
        copier.reset();
      } else {
        next.add(copier);
      }
    }
    copiers = next;
    return next;
  }

  private void sleep(long nowNs) {
    long timeoutNs = PartitionCopier.REPORT_INTERVAL_NS;
    if (link != null) {
      if (!link.armWakeup(parker)) {
        lendCore();
        return;
      }
      for (PartitionCopier copier : copiers) {
        timeoutNs = Math.min(timeoutNs, copier.idleForNs(nowNs));
      }
    }
    parker.park(timeoutNs);
  }

  @SuppressWarnings("ThreadPriorityCheck") // The leader may need this very core to make progress.
  private static void lendCore() {
    Thread.yield();
  }

  private void onLinkFailure(Throwable cause) {
    copiers.forEach(PartitionCopier::reset);
    link = null;
    if (!(cause instanceof KafkaException known)) {
      LOG.error("Replication from broker {} failed unexpectedly", upstream.leader().id(), cause);
      disconnect();
      parker.park(PartitionCopier.REPORT_INTERVAL_NS);
      return;
    }
    try {
      if (route != null) {
        route.fail(known);
      }
    } catch (KafkaException lasting) {
      LOG.debug("The route to broker {} keeps failing", upstream.leader().id(), lasting);
    }
    if (!warned) {
      warned = true;
      LOG.warn(
          "No link to broker {} for replication: {}", upstream.leader().id(), cause.getMessage());
    }
  }

  private void disconnect() {
    copiers.forEach(PartitionCopier::reset);
    if (route != null) {
      route.close();
    }
    route = null;
    link = null;
  }
}
