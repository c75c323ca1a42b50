package io.penstock.broker.partition;

import io.penstock.broker.config.Settings;
import io.penstock.broker.metadata.MetadataService;
import io.penstock.broker.metadata.PartitionInfo;
import io.penstock.broker.thread.Runner;
import io.penstock.storage.Donor;
import io.penstock.storage.Excerpt;
import io.penstock.storage.LogDamagedException;
import io.penstock.storage.log.Log;
import io.penstock.storage.recovery.ClosedLog;
import io.penstock.storage.segment.Segment;
import java.time.Duration;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Finds damage in this broker's logs, and mends it with batches from the other replicas. An open
 * log keeps its role and serves its other records meanwhile.
 */
public final class Repairs implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(Repairs.class);
  private static final long INTERVAL_MS = 500;
  private static final long FIRST_BACKOFF_NS = TimeUnit.MILLISECONDS.toNanos(INTERVAL_MS);
  private static final long MAX_BACKOFF_NS = TimeUnit.SECONDS.toNanos(10);

  /** An attempt can copy most of a segment before it fails, so the next waits this much longer. */
  private static final int REST_FACTOR = 10;

  private record Site(ReplicaKey replica, long offset) {}

  private record Retry(long atNs, long backoffNs) {}

  private final ScheduledThreadPoolExecutor threads = Upkeep.newThreads("penstock-repair-", 2);
  private final Partitions partitions;
  private final MetadataService metadata;
  private final Donors donors;
  private Map<Site, Retry> retries = Map.of();
  private Set<Replica> damaged = Set.of();
  private long damageFinds;

  private Repairs(Partitions partitions, MetadataService metadata, Donors donors) {
    this.partitions = partitions;
    this.metadata = metadata;
    this.donors = donors;
  }

  /** Starts the scrub and the repairs. Close it before the partitions. */
  public static Repairs start(
      Settings settings, Partitions partitions, MetadataService metadata, Donors donors) {
    Repairs repairs = new Repairs(partitions, metadata, donors);
    Runner.every(
        repairs.threads,
        "repairs",
        Duration.ZERO,
        Duration.ofMillis(INTERVAL_MS),
        repairs::mendAll);
    Scrub.start(settings, partitions.replicas(), repairs.threads);
    return repairs;
  }

  @Override
  public void close() {
    threads.close();
  }

  private void mendAll() {
    Map<Site, Retry> unmended = new HashMap<>();
    damaged = findDamaged();
    for (Replica replica : damaged) {
      for (LogDamagedException damage : replica.damage()) {
        Site site = new Site(replica.key(), damage.offset());
        Retry retry = retries.get(site);
        long beganNs = System.nanoTime();
        if (retry != null && beganNs - retry.atNs() < 0) {
          unmended.put(site, retry);
        } else if (!threads.isShutdown()
            && !attempt(replica.key(), replica, damage, retry == null)) {
          unmended.put(site, after(retry == null ? 0 : retry.backoffNs(), beganNs));
        }
      }
    }
    retries = unmended;
  }

  /** Asks every replica only if some reader has come across new damage. */
  private Set<Replica> findDamaged() {
    long finds = partitions.folder().damageFinds();
    Collection<Replica> suspects = finds == damageFinds ? damaged : partitions.replicas();
    damageFinds = finds;
    return Stream.concat(suspects.stream(), partitions.troubled().stream())
        .filter(replica -> !replica.damage().isEmpty())
        .collect(Collectors.toSet());
  }

  private static Retry after(long lastBackoffNs, long beganNs) {
    long nowNs = System.nanoTime();
    long backoffNs = Math.clamp(2 * lastBackoffNs, FIRST_BACKOFF_NS, MAX_BACKOFF_NS);
    return new Retry(nowNs + Math.max(backoffNs, REST_FACTOR * (nowNs - beganNs)), backoffNs);
  }

  private boolean attempt(
      ReplicaKey key, Replica replica, LogDamagedException damage, boolean first) {
    PartitionInfo info = metadata.image().partition(key.topicId(), key.index());
    if (info == null) {
      return false;
    }
    String obstacle = "No running replica has those records; start one, or restore a backup";
    try {
      Partition partition = replica.partition();
      if ((partition != null && partition.isOnline())
          ? mendOpen(replica, partition, damage, donorsOf(key, info))
          : mendClosed(key, replica, damage, info)) {
        return true;
      }
    } catch (RuntimeException e) {
      obstacle = "The repair will be tried again: " + e.getMessage();
    }
    if (first && !threads.isShutdown()) {
      LOG.error("{}. {}", damage.getMessage(), obstacle);
    }
    return false;
  }

  private static boolean mendOpen(
      Replica replica, Partition partition, LogDamagedException damage, List<Donor> others) {
    long offset = damage.offset();
    if (others.stream().noneMatch(donor -> donor.read(offset).batches().hasRemaining())) {
      return false;
    }
    try {
      replica.asWriter(log -> sealAt(log, offset));
      if (!partition.changeLog(log -> log.repair(offset, others, System.currentTimeMillis()))) {
        return false;
      }
    } catch (RuntimeException e) {
      throw partition.onLogError(e);
    }
    LOG.warn("{}. Repaired from other replicas", damage.getMessage());
    partition.inBackground(Log::checkpoint);
    return true;
  }

  private static void sealAt(Log log, long offset) {
    Segment segment = log.retainSegment(offset);
    if (segment != null) {
      segment.release();
      if (!segment.isSealed()) {
        log.roll(System.currentTimeMillis());
      }
    }
  }

  private boolean mendClosed(
      ReplicaKey key, Replica replica, LogDamagedException damage, PartitionInfo info) {
    ClosedLog files = replica.closeForRepair();
    if (files == null) {
      return true;
    }
    if (files.repair(damage, donorsOf(key, info), System.currentTimeMillis())) {
      LOG.warn("{}. Repaired from other replicas", damage.getMessage());
      replica.reopen();
      return true;
    }
    // What nobody has may have passed retention, or never have been committed.
    if (info.hasLeader()
        && !info.candidates().contains(metadata.brokerId())
        && files.isCoveredFrom(damage.offset(), donor(info.leader(), key))) {
      replica.allowCut(info.leaderEpoch());
      return true;
    }
    return false;
  }

  private List<Donor> donorsOf(ReplicaKey key, PartitionInfo info) {
    return info.replicas().stream()
        .filter(id -> id != metadata.brokerId())
        .map(id -> donor(id, key))
        .toList();
  }

  private Donor donor(int brokerId, ReplicaKey key) {
    Donor donor = donors.on(brokerId, key.topicId(), key.index());
    return offset -> threads.isShutdown() ? Excerpt.NONE : donor.read(offset);
  }
}
