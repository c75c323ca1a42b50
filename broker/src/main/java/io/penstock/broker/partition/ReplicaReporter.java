package io.penstock.broker.partition;

import io.penstock.broker.metadata.LogEnd;
import io.penstock.broker.metadata.PartitionInfo;
import io.penstock.broker.metadata.ReplicaReports;
import io.penstock.storage.log.Log;
import java.nio.file.Path;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.errors.KafkaStorageException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** What a replica tells the controller when it can't serve, or its partition has no leader. */
final class ReplicaReporter {
  private static final Logger LOG = LoggerFactory.getLogger(ReplicaReporter.class);

  private final TopicPartition name;
  private final Uuid topicId;
  private final Shared shared;

  // Guarded by this.
  private int reportedEpoch = -1;
  private int reportedNoLogEpoch = -1;
  private boolean lossRecorded;
  private boolean lossLogged;

  ReplicaReporter(TopicPartition name, Uuid topicId, Shared shared) {
    this.name = name;
    this.topicId = topicId;
    this.shared = shared;
  }

  /**
   * Whether the metadata still counts on the lost log. The controller takes the lead from a replica
   * that says it has none, and gives it back only on an operator's word.
   */
  synchronized boolean isMissed(PartitionInfo info) {
    int self = shared.metadata().brokerId();
    lossRecorded |= info.eligibility().lastKnown().contains(self) && !info.hasLeader();
    return info.candidates().contains(self) && !(lossRecorded && info.leader() == self);
  }

  /** Reports that the log's folder is gone, and returns what to tell clients. */
  synchronized KafkaStorageException lost(PartitionInfo info, Path dataFolder) {
    String loss = "The folder of " + name + " is missing from " + dataFolder;
    if (info.candidates().size() > 1) {
      loss += ", and will be copied from another broker";
      leaveInSyncSet(info);
    } else {
      loss +=
          ", and was the only copy in sync; restore the folder and restart broker "
              + shared.metadata().brokerId()
              + ", or "
              + howToAcceptLoss();
      if (!lossLogged) {
        lossLogged = true;
        LOG.error("{} is offline: {}", name, loss);
      }
    }
    reportNoLog(info);
    return new KafkaStorageException(loss);
  }

  /** With no other member of the set running, a full replica stays, and serves reads. */
  void stepAside(PartitionInfo info) {
    ReplicaReports metadata = shared.metadata();
    int self = metadata.brokerId();
    if (info.hasLeader()
        && info.isr().contains(self)
        && info.isr().stream().anyMatch(id -> id != self && metadata.image().isActive(id))) {
      // Asked again, for as long as the metadata says otherwise.
      var _ = metadata.stepAside(topicId, name.partition());
    }
  }

  void leaveInSyncSet(PartitionInfo info) {
    if (info.candidates().size() > 1 && info.candidates().contains(shared.metadata().brokerId())) {
      // Asked again, for as long as the metadata says otherwise.
      var _ = shared.metadata().leaveIsr(topicId, name.partition());
    }
  }

  synchronized void reportNoLog(PartitionInfo info) {
    if (reportedNoLogEpoch != info.leaderEpoch()) {
      reportedNoLogEpoch = info.leaderEpoch();
      reportedEpoch = -1;
      shared.metadata().reportLogEnd(LogEnd.lost(topicId, info.index(), info.leaderEpoch()));
    }
  }

  synchronized void reportLogEnd(Partition current, PartitionInfo info) {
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

  private String howToAcceptLoss() {
    return "go on with the best log that is left: penstock topics accept-loss %s --partition %d"
        .formatted(name.topic(), name.partition());
  }
}
