package io.penstock.broker.partition;

import io.penstock.broker.metadata.LogEnd;
import io.penstock.broker.metadata.MetadataService;
import io.penstock.broker.metadata.PartitionInfo;
import io.penstock.storage.Excerpt;
import io.penstock.storage.LogConfig;
import io.penstock.storage.LogDamagedException;
import io.penstock.storage.folder.DataFolder;
import io.penstock.storage.log.Log;
import io.penstock.storage.recovery.ClosedLog;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.errors.KafkaStorageException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The life of one replica on this broker: it opens the log, passes the writer's role between the
 * agent and a follower, gives way when it is damaged or full, and closes. It blocks, so it never
 * runs on the agent.
 */
final class Replica {
  private static final Logger LOG = LoggerFactory.getLogger(Replica.class);

  private final TopicPartition name;
  private final Uuid topicId;
  private final DataFolder folder;
  private final Shared shared;
  private final Consumer<FollowedLog> follower;
  private final Runnable onFailure;
  private final EpochCatchUp catchUp;
  private volatile @Nullable Partition partition;
  private volatile @Nullable KafkaStorageException openFailure;

  private boolean closed;
  private boolean leading;
  private @Nullable FollowedLog followed;
  private int reportedEpoch = -1;
  private int reportedNoLogEpoch = -1;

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

  private boolean lossRecorded;
  private boolean lossLogged;

  /** The log's files are older than this opening of it, so clients may have them mapped. */
  private boolean inherited;

  Replica(
      TopicPartition name,
      Uuid topicId,
      DataFolder folder,
      Shared shared,
      Consumer<FollowedLog> follower,
      Runnable onFailure) {
    this.name = name;
    this.topicId = topicId;
    this.folder = folder;
    this.shared = shared;
    this.follower = follower;
    this.onFailure = onFailure;
    catchUp = new EpochCatchUp(shared.metadata(), onFailure);
  }

  /** Null if the log could not be opened. A repair replaces it. */
  @Nullable Partition partition() {
    return partition;
  }

  /** Why the replica is offline, or null. */
  @Nullable KafkaStorageException failure() {
    Partition current = partition;
    return current == null ? openFailure : current.failure();
  }

  /** Whether {@link #update} may have work to do even though the metadata has not changed. */
  synchronized boolean needsAttention() {
    return repairing
        || catchUp.isHolding()
        || missing
        || failure() != null
        || lackedRoom
        || lacksRoom();
  }

  /** What awaits a repair, whether the log is open or could not be opened. */
  List<LogDamagedException> damage() {
    Partition current = partition;
    if (failure() instanceof LogDamagedException damage) {
      return List.of(damage);
    }
    return current != null && current.isOnline() ? current.log().damage() : List.of();
  }

  /** For another replica's repair. A follower also asks when the leader's bytes fail its checks. */
  Excerpt excerpt(long offset) {
    Partition current = partition;
    if (current == null || !current.isOnline()) {
      return closedLog().excerpt(offset);
    }
    current.log().check(offset);
    return current.log().excerpt(offset);
  }

  /** The files of a log that damage has taken offline, or null if that is no longer so. */
  synchronized @Nullable ClosedLog closeForRepair() {
    if (closed || !(failure() instanceof LogDamagedException damage)) {
      return null;
    }
    closeLog();
    openFailure = damage;
    partition = null;
    inherited = true;
    return closedLog();
  }

  /** Has the log opened again, now that its files were repaired. */
  synchronized void reopen() {
    openFailure = new KafkaStorageException(name + " was repaired, and is being opened");
    onFailure.run();
  }

  /** Lets the log be cut at its damage and copied again, while that leader epoch lasts. */
  synchronized void allowCut(int leaderEpoch) {
    coveredEpoch = leaderEpoch;
    onFailure.run();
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

  /** Takes the role that the metadata gives this broker. */
  synchronized void update(PartitionInfo info, TopicRules rules) {
    if (closed) {
      return;
    }
    config = rules.log();
    int self = shared.metadata().brokerId();
    boolean candidate = info.candidates().contains(self);
    if (lost) {
      if (isMissed(info)) {
        stayOffline(info);
        return;
      }
      lost = false;
      openFailure = null;
    }
    if (partition == null && !(openFailure instanceof LogDamagedException)) {
      open(rules);
    }
    if (failure() instanceof LogDamagedException damage
        && info.leaderEpoch() == coveredEpoch
        && !candidate) {
      cut(damage, rules);
    }
    Partition current = partition;
    if (current == null || !current.isOnline()) {
      stopWriting();
      leaveInSyncSet(info);
      if (!candidate && !info.hasLeader()) {
        reportNoLog(info); // Or a recovery would wait for it.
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
      leaveInSyncSet(info);
    } else if (info.leader() == self) {
      stopFollowing();
      leading = true;
      onAgent(() -> current.lead(info));
    } else if (!info.hasLeader()) {
      stopWriting();
      reportLogEnd(current, info);
    } else if (followed == null || followed.leaderEpoch() != info.leaderEpoch()) {
      stopWriting();
      followed = new FollowedLog(current, folder.room(), info.leader(), info.leaderEpoch());
      follower.accept(followed);
    }
  }

  /** Runs a change as the log's writer, whoever that is now, and waits for it. */
  synchronized void asWriter(Consumer<Log> change) {
    Partition current = partition;
    if (current == null || !current.isOnline()) {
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

  synchronized void close() {
    closed = true;
    closeLog();
  }

  synchronized void delete() {
    closed = true;
    stopWriting();
    if (partition != null) {
      partition.retire(); // Closing would first flush what is about to be deleted.
    }
    folder.deleteLog(name.topic(), name.partition(), topicId);
  }

  /**
   * Whether the metadata still counts on the lost log. The controller takes the lead from a replica
   * that says it has none, and gives it back only on an operator's word.
   */
  private boolean isMissed(PartitionInfo info) {
    int self = shared.metadata().brokerId();
    lossRecorded |= info.eligibility().lastKnown().contains(self) && !info.hasLeader();
    return info.candidates().contains(self) && !(lossRecorded && info.leader() == self);
  }

  /** The folder is not made again, so the loss still shows after another restart. */
  private void stayOffline(PartitionInfo info) {
    String loss = "The folder of " + name + " is missing from " + folder.path();
    if (info.candidates().size() > 1) {
      openFailure = new KafkaStorageException(loss + ", and will be copied from another broker");
      leaveInSyncSet(info);
    } else if (!lossLogged) {
      lossLogged = true;
      openFailure =
          new KafkaStorageException(
              loss
                  + ", and was the only copy in sync; restore the folder and restart broker "
                  + shared.metadata().brokerId()
                  + ", or "
                  + howToAcceptLoss());
      LOG.error("{} is offline: {}", name, openFailure.getMessage());
    }
    reportNoLog(info);
  }

  private String howToAcceptLoss() {
    return "go on with the best log that is left: penstock topics accept-loss %s --partition %d"
        .formatted(name.topic(), name.partition());
  }

  private void open(TopicRules rules) {
    try {
      adopt(folder.openLog(name.topic(), name.partition(), topicId, rules.log()), rules);
    } catch (RuntimeException e) {
      onOpenFailure(e);
    }
  }

  private void cut(LogDamagedException damage, TopicRules rules) {
    coveredEpoch = -1;
    LOG.warn("Cutting {} at offset {}, to copy the rest from its leader", name, damage.offset());
    closeLog();
    partition = null;
    repairing = true;
    inherited = true;
    try {
      Log log =
          folder.openLogDiscardingDamage(name.topic(), name.partition(), topicId, rules.log());
      // Recovery reads only the unflushed tail, so it may not have come across the damage.
      adopt(log, rules).inBackground(own -> own.truncateTo(damage.offset()));
    } catch (RuntimeException e) {
      onOpenFailure(e);
    }
  }

  private Partition adopt(Log log, TopicRules rules) {
    if (inherited) {
      // A reader may have lost its access while the log was closed, and its mapping lives on.
      log.rollBeforeNextAppend();
    }
    Partition opened = new Partition(name, topicId, log, rules, shared, onFailure);
    partition = opened;
    openFailure = null;
    return opened;
  }

  private void onOpenFailure(RuntimeException e) {
    if (openFailure == null) {
      LOG.error("{} is offline: {}", name, e.getMessage());
    }
    openFailure =
        e instanceof KafkaStorageException storage
            ? storage
            : new KafkaStorageException("Cannot open " + name + ": " + e.getMessage(), e);
  }

  private void closeLog() {
    stopWriting();
    try {
      if (partition != null) {
        partition.retire();
        partition.log().close();
      }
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

  /** With no other member of the set running, a full replica stays, and serves reads. */
  private void giveWayIfFull(PartitionInfo info) {
    boolean full = lacksRoom();
    if (full && !lackedRoom) {
      stopFollowing(); // An idle feed would go on reporting, and so bring it back into the set.
    }
    lackedRoom = full;
    MetadataService metadata = shared.metadata();
    int self = metadata.brokerId();
    if (full
        && info.hasLeader()
        && info.isr().contains(self)
        && info.isr().stream().anyMatch(id -> id != self && metadata.image().isActive(id))) {
      // Asked again, for as long as the metadata says otherwise.
      var _ = metadata.stepAside(topicId, name.partition());
    }
  }

  private boolean lacksRoom() {
    return folder.room().shortage().isPresent();
  }

  private ClosedLog closedLog() {
    return folder.closedLog(name.topic(), name.partition(), topicId, config);
  }

  private void leaveInSyncSet(PartitionInfo info) {
    if (info.candidates().size() > 1 && info.candidates().contains(shared.metadata().brokerId())) {
      // Asked again, for as long as the metadata says otherwise.
      var _ = shared.metadata().leaveIsr(topicId, name.partition());
    }
  }

  private void reportNoLog(PartitionInfo info) {
    if (reportedNoLogEpoch != info.leaderEpoch()) {
      reportedNoLogEpoch = info.leaderEpoch();
      reportedEpoch = -1;
      shared.metadata().reportLogEnd(LogEnd.lost(topicId, info.index(), info.leaderEpoch()));
    }
  }

  private void reportLogEnd(Partition current, PartitionInfo info) {
    if (reportedEpoch != info.leaderEpoch()) {
      reportedEpoch = info.leaderEpoch();
      if (info.candidates().isEmpty()) {
        LOG.warn(
            "{} is offline, since its only copy in sync was lost. To {}", name, howToAcceptLoss());
      }
      Log log = current.log();
      long end = log.endOffset();
      int lastEpoch =
          end > log.startOffset() ? log.epochAt(end - 1) : end > 0 ? log.latestEpoch() : -1;
      LogEnd report = new LogEnd(topicId, info.index(), reportedEpoch, lastEpoch, end);
      // The report can make this the only copy in sync, so a power cut must not be able to undo it.
      shared
          .flushers()
          .execute(
              () -> {
                if (current.inBackground(Log::flush)) {
                  sendIfCurrent(report);
                }
              });
    }
  }

  private synchronized void sendIfCurrent(LogEnd report) {
    if (report.leaderEpoch() == reportedEpoch) {
      shared.metadata().reportLogEnd(report);
    }
  }

  private void onAgent(Runnable task) {
    CompletableFuture.runAsync(task, shared.agent()).join();
  }
}
