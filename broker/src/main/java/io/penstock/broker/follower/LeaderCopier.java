package io.penstock.broker.follower;

import io.penstock.broker.partition.FollowedLog;
import io.penstock.broker.replication.CopyBuffer;
import io.penstock.broker.thread.Runner;
import io.penstock.link.FeedRequest;
import io.penstock.link.Links;
import io.penstock.link.Parker;
import io.penstock.link.ReadLink;
import io.penstock.link.Route;
import io.penstock.link.wire.FetchApi;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.function.Predicate;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.Node;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The thread and the link that copy every partition which one broker leads. */
final class LeaderCopier {
  private static final Logger LOG = LoggerFactory.getLogger(LeaderCopier.class);

  /** Small enough to stay in the processor's cache between the copy, the CRC and the write. */
  private static final int ROUND_BYTES = 256 << 10;

  /** A link notices that its leader has gone silent only when it is polled. */
  private static final long MAX_SLEEP_NS = TimeUnit.MILLISECONDS.toNanos(500);

  private final Parker parker = new Parker();
  private final Rota rota = new Rota(parker);
  private final Upstream upstream;
  private final Links links;
  private final CatchUps catchUps;
  private final long spinNs;
  private final Map<FetchApi.Key, PartitionCopier> copiers = new ConcurrentHashMap<>();
  private final Runner thread;
  private volatile boolean closing;

  private final CopyBuffer copy = new CopyBuffer(ROUND_BYTES);
  private final Predicate<PartitionCopier> dropper = this::dropIfRevoked; // The loop spins.
  private @Nullable Route<ReadLink> route;
  private @Nullable ReadLink link;
  private boolean warned;
  private long lastWorkNs = System.nanoTime();

  private LeaderCopier(
      Node leader,
      FeedRequest.Follower self,
      Peers peers,
      ReplicationThrottles throttles,
      long spinNs) {
    catchUps = new CatchUps(throttles);
    upstream = new Upstream(leader, peers.brokers(), self);
    links = peers.links();
    this.spinNs = spinNs;
    thread =
        new Runner(
            "penstock-follow-" + leader.id(), this::turn, this::onLinkFailure, this::disconnect);
  }

  static LeaderCopier start(
      Node leader,
      FeedRequest.Follower self,
      Peers peers,
      ReplicationThrottles throttles,
      long spinNs) {
    LeaderCopier copier = new LeaderCopier(leader, self, peers, throttles, spinNs);
    copier.thread.start();
    return copier;
  }

  Node leader() {
    return upstream.leader();
  }

  /** Copies into a log until it is revoked. Any thread. */
  void add(FollowedLog log) {
    var copier = new PartitionCopier(log, rota, catchUps);
    // A link has one feed per partition. A predecessor was revoked, and so signalled, before this.
    copiers.put(copier.key(), copier);
    copier.turn().signal();
  }

  /** Any thread. */
  List<FollowerStatus> status() {
    return copiers.values().stream()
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
    rota.collect(nowNs, dropper);
    catchUps.refresh();
    if (copiers.isEmpty()) {
      disconnect();
      return false;
    }
    if (route == null) {
      route = links.readRoute(upstream.leader(), parker);
    }
    ReadLink latest = route.link();
    if (!Objects.equals(latest, link)) {
      resetAll();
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
    for (int left = rota.dueCount(); left > 0; left--) {
      PartitionCopier copier = rota.takeDue();
      if (!dropIfRevoked(copier) && copier.poll(upstream, latest, copy, nowNs)) {
        copier.turn().dueNow();
        worked = true;
      }
    }
    upstream.flush();
    warned &= !worked;
    return worked;
  }

  private boolean dropIfRevoked(PartitionCopier copier) {
    boolean revoked = copier.isRevoked();
    if (revoked) {
      copier.reset();
      copiers.remove(copier.key(), copier);
    }
    return revoked;
  }

  private void resetAll() {
    for (PartitionCopier copier : copiers.values()) {
      copier.reset();
      copier.turn().dueNow();
    }
  }

  private void sleep(long nowNs) {
    if (link == null) {
      parker.park(MAX_SLEEP_NS);
    } else if (link.armWakeup(parker)) {
      parker.park(Math.min(MAX_SLEEP_NS, rota.idleForNs(nowNs)));
    } else {
      lendCore();
    }
  }

  @SuppressWarnings("ThreadPriorityCheck") // The leader may need this very core to make progress.
  private static void lendCore() {
    Thread.yield();
  }

  private void onLinkFailure(Throwable cause) {
    resetAll();
    link = null;
    if (!(cause instanceof KafkaException known)) {
      LOG.error("Replication from broker {} failed unexpectedly", upstream.leader().id(), cause);
      disconnect();
      parker.park(MAX_SLEEP_NS);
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
    resetAll();
    if (route != null) {
      route.close();
    }
    route = null;
    link = null;
  }
}
