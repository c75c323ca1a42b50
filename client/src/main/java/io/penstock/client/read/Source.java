package io.penstock.client.read;

import static java.util.concurrent.TimeUnit.SECONDS;

import io.penstock.client.cluster.Metadata;
import io.penstock.client.runtime.PublicTypes;
import io.penstock.link.ReadLink;
import io.penstock.link.Route;
import io.penstock.link.counts.Traffic;
import java.util.HashSet;
import java.util.Objects;
import java.util.Set;
import org.apache.kafka.common.KafkaException;
import org.jspecify.annotations.Nullable;

/** A broker that serves some of an engine's partitions, and the route to it. */
final class Source {
  /** To a reader a frozen leader looks like a quiet one, so a quiet reader asks now and then. */
  private static final long QUIET_CHECK_NS = SECONDS.toNanos(2);

  private final Route<ReadLink> route;
  private final Metadata metadata;
  private final Traffic.Peer counts;
  private final Set<FeedKeeper> keepers = new HashSet<>();
  private @Nullable ReadLink link;
  private @Nullable KafkaException knownFailure;

  private boolean replicated;
  private long quietSinceNs;

  Source(Route<ReadLink> route, Metadata metadata, Traffic.Peer counts, long nowNs) {
    this.route = route;
    this.metadata = metadata;
    this.counts = counts;
    quietSinceNs = nowNs;
  }

  @Nullable ReadLink link() {
    return link;
  }

  Traffic.Peer counts() {
    return counts;
  }

  @Nullable KafkaException lastFailure() {
    KafkaException cause = route.lastFailure();
    return cause == null ? null : PublicTypes.failure(cause);
  }

  void add(FeedKeeper keeper) {
    keepers.add(keeper);
  }

  void remove(FeedKeeper keeper) {
    keepers.remove(keeper);
  }

  boolean isUnused() {
    return keepers.isEmpty();
  }

  /** Takes up a new link if the route has one. */
  void connect() {
    ReadLink current;
    try {
      current = route.link();
    } catch (KafkaException refusal) {
      onTrouble(false);
      refuse(refusal);
      return;
    }
    if (current == null && !Objects.equals(route.lastFailure(), knownFailure)) {
      onTrouble(false);
    }
    if (!Objects.equals(current, link)) {
      dropLink();
      link = current;
    }
  }

  /** Says that another broker could take over a partition which is being read here. */
  void onReplicatedFeed() {
    replicated = true;
  }

  void onProgress(long nowNs) {
    quietSinceNs = nowNs;
  }

  /** How long it needs no poll, unless its link says so. */
  long sleepNs(long nowNs) {
    return replicated ? quietSinceNs + QUIET_CHECK_NS - nowNs : Long.MAX_VALUE;
  }

  void poll(long nowNs) {
    if (sleepNs(nowNs) <= 0) {
      quietSinceNs = nowNs;
      metadata.refresh();
    }
    if (link != null) {
      try {
        link.poll();
      } catch (KafkaException e) {
        fail(e);
      }
    }
  }

  /** False if the caller must not sleep. */
  boolean armWakeup(Runnable wakeup) {
    try {
      return link == null || link.armWakeup(wakeup);
    } catch (KafkaException e) {
      fail(e);
      return false;
    }
  }

  void fail(KafkaException cause) {
    dropLink();
    try {
      route.fail(cause);
    } catch (KafkaException refusal) {
      refuse(refusal);
    } finally {
      onTrouble(true);
    }
  }

  private void onTrouble(boolean reached) {
    knownFailure = route.lastFailure();
    keepers.forEach(keeper -> keeper.onSourceFailure(reached));
  }

  /** Only a leader's refusal is the application's concern. */
  private void refuse(KafkaException refusal) {
    if (!keepers.stream().allMatch(FeedKeeper::readsFollower)) {
      throw PublicTypes.failure(refusal);
    }
  }

  private void dropLink() {
    link = null;
    keepers.forEach(FeedKeeper::dropFeed);
  }

  void close() {
    dropLink();
    route.close();
  }
}
