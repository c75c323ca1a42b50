package io.penstock.broker.partition;

import io.penstock.broker.metadata.PartitionInfo;
import io.penstock.broker.thread.Runner;
import io.penstock.storage.Excerpt;
import io.penstock.storage.LogConfig;
import io.penstock.storage.LogDamagedException;
import io.penstock.storage.folder.DataFolder;
import io.penstock.storage.log.Log;
import io.penstock.storage.recovery.ClosedLog;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.errors.KafkaStorageException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The life of one replica on this broker: it has a worker open the log, passes the writer's role
 * between the agent and a follower, gives way when it is damaged or full, and closes. It waits for
 * the agent, so it never runs there.
 */
final class Replica {
  private static final Logger LOG = LoggerFactory.getLogger(Replica.class);

  /**
   * What all replicas of a broker use.
   *
   * @param follower is given each log that must be copied from another broker
   * @param troubled the replicas that need a {@link #review} though the metadata stays the same
   * @param reviewSoon has those reviewed on another thread
   */
  record Context(
      DataFolder folder,
      LogWorkers workers,
      ReplicaMarks marks,
      Consumer<FollowedLog> follower,
      Set<Replica> troubled,
      Runnable reviewSoon) {}

  private record Assignment(PartitionInfo info, TopicRules rules) {}

  private final TopicPartition name;
  private final ReplicaKey key;
  private final Context context;
  private final DataFolder folder;
  private final Shared shared;
  private final ReplicaReporter reporter;
  private final EpochCatchUp catchUp;
  private volatile @Nullable Partition partition;
  private volatile @Nullable KafkaStorageException openFailure;

  /** A worker has the log's files. The role waits for it, and the monitor stays free. */
  private volatile boolean opening;

  private @Nullable Assignment assignment;
  private volatile boolean closed;
  private boolean leading;
  private @Nullable FollowedLog followed;

  // What a leader may believe that this replica holds. A repair cuts the log below that, and a late
  // report could then put the replica back in the in-sync set.
  private long claimedOffset;
  private int claimedEpoch = -1;
  private boolean repairing;

  /** The epoch whose leader was seen to have all that a cut at the damage would remove. */
  private int coveredEpoch = -1;

  private boolean lackedRoom;
  private volatile LogConfig config = LogConfig.DEFAULT;

  /** The metadata counts on a log that was not on the disk when the broker started. */
  private boolean missing;

  /** This broker once made the log's folder, and it is gone. */
  private boolean lost;

  /** The log's files are older than this opening of it, so clients may have them mapped. */
  private boolean inherited;

  Replica(TopicPartition name, Uuid topicId, Context context, Shared shared) {
    this.name = name;
    this.context = context;
    this.shared = shared;
    key = new ReplicaKey(topicId, name.partition());
    folder = context.folder();
    reporter = new ReplicaReporter(name, topicId, shared);
    catchUp = new EpochCatchUp(shared.metadata(), this::reviewSoon);
  }

  ReplicaKey key() {
    return key;
  }

  /** Null until the log is open. A repair replaces it. */
  @Nullable Partition partition() {
    return partition;
  }

  /** Why the replica is offline, or null. */
  @Nullable KafkaStorageException failure() {
    Partition current = partition;
    return current == null ? openFailure : current.failure();
  }

  /** What awaits a repair, whether the log is open or could not be opened. */
  List<LogDamagedException> damage() {
    Partition current = partition;
    if (closed) {
      return List.of();
    }
    if (failure() instanceof LogDamagedException damage) {
      return List.of(damage);
    }
    return current != null && current.isOnline() ? current.log().damage() : List.of();
  }

  /** For another replica's repair. A follower also asks when the leader's bytes fail its checks. */
  Excerpt excerpt(long offset) {
    Partition current = partition;
    if (current == null || !current.isOnline()) {
      return opening ? Excerpt.NONE : closedLog().excerpt(offset);
    }
    current.log().check(offset);
    return current.log().excerpt(offset);
  }

  /** The files of a log that damage has taken offline, or null if that is no longer so. */
  synchronized @Nullable ClosedLog closeForRepair() {
    if (closed || opening || !(failure() instanceof LogDamagedException damage)) {
      return null;
    }
    close(detach(damage));
    return closedLog();
  }

  /** Has the log opened again, now that its files were repaired. */
  synchronized void reopen() {
    openFailure = new KafkaStorageException(name + " was repaired, and is being opened");
    reviewSoon();
  }

  /** Lets the log be cut at its damage and copied again, while that leader epoch lasts. */
  synchronized void allowCut(int leaderEpoch) {
    coveredEpoch = leaderEpoch;
    reviewSoon();
  }

  /** Says that the log will be an empty stand-in, which must not pass for a copy in sync. */
  synchronized void markMissing() {
    missing = true;
  }

  /** Says that no empty log may be made while the metadata counts on the one that was here. */
  synchronized void markLost() {
    lost = true;
  }

  /** Says that an earlier run of the broker left the log. */
  synchronized void markInherited() {
    inherited = true;
  }

  /**
   * Takes the role that the metadata gives this broker: at once if the log is open, or else when it
   * is. A term that begins is only queued for the agent.
   */
  synchronized void assign(PartitionInfo info, TopicRules rules) {
    assignment = new Assignment(info, rules);
    config = rules.log();
    review();
  }

  /** Takes another look at the last assignment. */
  synchronized void review() {
    if (closed) {
      context.troubled().remove(this);
      return;
    }
    if (assignment == null || opening) {
      return;
    }
    PartitionInfo info = assignment.info();
    if (lost) {
      if (reporter.isMissed(info)) {
        // The folder is not made again, so the loss still shows after another restart.
        openFailure = reporter.lost(info, folder.path());
        context.troubled().add(this);
        return;
      }
      lost = false;
      openFailure = null;
    }
    if (partition == null && !(openFailure instanceof LogDamagedException)) {
      openOnWorker(() -> folder.openLog(name.topic(), name.partition(), key.topicId(), config));
    } else if (failure() instanceof LogDamagedException damage
        && info.leaderEpoch() == coveredEpoch
        && !info.candidates().contains(shared.metadata().brokerId())) {
      cut(damage);
    } else {
      settle(assignment);
    }
  }

  private void settle(Assignment assigned) {
    // Removed first, so that a failure on another thread is never overwritten.
    context.troubled().remove(this);
    try {
      takeRole(assigned.info(), assigned.rules());
    } finally {
      if (repairing || catchUp.isHolding() || missing || lackedRoom || failure() != null) {
        context.troubled().add(this);
      }
    }
  }

  private void takeRole(PartitionInfo info, TopicRules rules) {
    int self = shared.metadata().brokerId();
    boolean candidate = info.candidates().contains(self);
    Partition current = partition;
    if (current == null || !current.isOnline()) {
      stopWriting();
      reporter.leaveInSyncSet(info);
      if (!candidate && !info.hasLeader()) {
        reporter.reportNoLog(info); // Or a recovery would wait for it.
      }
      return;
    }
    current.reconfigure(rules);
    if (catchUp.holdsBack(current, info)) {
      stopWriting();
      return;
    }
    giveWayIfFull(info);
    repairing &=
        current.log().endOffset() < claimedOffset
            && (candidate || info.leaderEpoch() == claimedEpoch);
    missing &= candidate && info.candidates().size() > 1;
    if ((repairing && candidate) || missing) {
      stopWriting();
      reporter.leaveInSyncSet(info);
    } else if (info.leader() == self) {
      stopFollowing();
      leading = true;
      shared.onAgent(() -> current.lead(info));
    } else if (!info.hasLeader()) {
      stopWriting();
      reporter.reportLogEnd(current, info);
    } else if (followed == null || followed.leaderEpoch() != info.leaderEpoch()) {
      stopWriting();
      followed = new FollowedLog(current, shared, folder.room(), info.leader(), info.leaderEpoch());
      current.onFollowed(followed);
      context.follower().accept(followed);
    }
    if (followed != null) {
      followed.setInSync(info.isr().contains(self));
    }
  }

  /** Runs a change as the log's writer, whoever that is now, and waits for it. */
  synchronized void asWriter(Consumer<Log> change) {
    Partition current = partition;
    if (closed || current == null || !current.isOnline()) {
      return;
    }
    if (leading) {
      CompletableFuture<@Nullable RuntimeException> error = new CompletableFuture<>();
      onAgent(
          () -> {
            try {
              change.accept(current.log());
              current.withTerm(Term::refresh);
            } catch (RuntimeException e) {
              error.complete(e);
            }
          });
      RuntimeException failed = error.getNow(null);
      if (failed != null) {
        throw failed;
      }
    } else if (followed != null) {
      followed.write(change);
    } else {
      change.accept(current.log());
    }
  }

  /**
   * Gives up the role for good, without waiting for the disk or the agent. Once the agent has
   * caught up and no worker is opening the log, it may be closed or deleted.
   */
  synchronized void retire() {
    closed = true;
    stopFollowing();
    Partition current = partition;
    if (current != null) {
      current.retire();
      shared.onAgent(current::resign);
    }
    leading = false;
  }

  /** Flushes and closes the log, after {@link #retire}. */
  void close() {
    close(partition);
  }

  private void reviewSoon() {
    context.troubled().add(this);
    context.reviewSoon().run();
  }

  private void cut(LogDamagedException damage) {
    coveredEpoch = -1;
    LOG.warn("Cutting {} at offset {}, to copy the rest from its leader", name, damage.offset());
    Partition damaged = detach(damage);
    repairing = true;
    openOnWorker(
        () -> {
          close(damaged);
          Log log =
              folder.openLogDiscardingDamage(name.topic(), name.partition(), key.topicId(), config);
          try {
            // Recovery reads only the unflushed tail, so it may not have come across the damage.
            log.truncateTo(damage.offset());
          } catch (RuntimeException e) {
            close(log);
            throw e;
          }
          return log;
        });
  }

  private void openOnWorker(Supplier<Log> opener) {
    opening = true;
    context.workers().submit(key, () -> open(opener));
  }

  private void open(Supplier<Log> opener) {
    if (!closed) {
      Runner.attempt(() -> adopt(opener.get()), this::onOpenFailure);
    }
    if (partition != null) {
      context.marks().add(key);
    }
  }

  private synchronized void adopt(Log log) {
    Assignment assigned = Objects.requireNonNull(assignment);
    log.reconfigure(config);
    if (inherited) {
      // A reader may have lost its access while the log was closed, and its mapping lives on.
      log.rollBeforeNextAppend();
    }
    partition = new Partition(name, key.topicId(), log, assigned.rules(), shared, this::reviewSoon);
    openFailure = null;
    opening = false;
    review();
  }

  private synchronized void onOpenFailure(Throwable e) {
    if (openFailure == null) {
      LOG.error("{} is offline: {}", name, e.getMessage());
    }
    openFailure =
        e instanceof KafkaStorageException storage
            ? storage
            : new KafkaStorageException("Cannot open " + name + ": " + e.getMessage(), e);
    opening = false;
    if (!closed) {
      settle(Objects.requireNonNull(assignment));
    }
  }

  /** Takes a damaged log out of service, and returns what is left to close. */
  private @Nullable Partition detach(LogDamagedException damage) {
    stopWriting();
    Partition damaged = partition;
    openFailure = damage;
    partition = null;
    inherited = true;
    return damaged;
  }

  private void close(@Nullable Partition ending) {
    if (ending != null) {
      ending.retire();
      close(ending.log());
    }
  }

  private void close(Log log) {
    try {
      log.close();
    } catch (RuntimeException e) {
      LOG.warn("{} did not close cleanly: {}", name, e.getMessage());
    }
  }

  private void stopWriting() {
    stopFollowing();
    if (leading && partition != null) {
      onAgent(partition::resign);
    }
    leading = false;
  }

  private void stopFollowing() {
    if (followed != null) {
      long stored = followed.revoke();
      if (!repairing) {
        claimedOffset = stored;
        claimedEpoch = followed.leaderEpoch();
      }
      followed = null;
    }
  }

  private void giveWayIfFull(PartitionInfo info) {
    boolean full = folder.room().shortage().isPresent();
    if (full && !lackedRoom) {
      stopFollowing(); // An idle feed would go on reporting, and so bring it back into the set.
    }
    lackedRoom = full;
    if (full) {
      reporter.stepAside(info);
    }
  }

  private ClosedLog closedLog() {
    return folder.closedLog(name.topic(), name.partition(), key.topicId(), config);
  }

  private void onAgent(Runnable task) {
    CompletableFuture.runAsync(task, shared.agent()).join();
  }
}
