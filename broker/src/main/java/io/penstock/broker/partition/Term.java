package io.penstock.broker.partition;

import io.penstock.broker.metadata.IsrChange;
import io.penstock.broker.metadata.PartitionInfo;
import io.penstock.broker.metadata.RecordDeletion;
import io.penstock.broker.replication.Leadership;
import io.penstock.protocol.record.Batch;
import io.penstock.storage.log.Log;
import java.nio.ByteBuffer;
import org.apache.kafka.common.errors.NotEnoughReplicasAfterAppendException;
import org.apache.kafka.common.errors.NotEnoughReplicasException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The write path of a partition during one leader epoch of this broker's. Agent only. */
final class Term {
  private static final Logger LOG = LoggerFactory.getLogger(Term.class);

  private final Partition partition;
  private final Log log;
  private final Shared shared;
  private final Leadership leadership;
  private final PartitionStatus draft = new PartitionStatus();
  private final PendingProduces awaitingLeader = new PendingProduces(this, Acks.LEADER);
  private final PendingProduces awaitingAll = new PendingProduces(this, Acks.ALL);
  private boolean ended;

  Term(Partition partition, Shared shared, PartitionInfo info) {
    this.partition = partition;
    this.shared = shared;
    log = partition.log();
    log.beginEpoch(info.leaderEpoch());
    repeat(info.deletion(), log);
    leadership =
        new Leadership(
            partition.topicId(),
            info,
            partition.rules().minInSync(),
            shared.metadata().brokerEpoch(),
            log.endOffset(),
            log.highWatermark(),
            shared.maxLagNs(),
            shared.agent().nowNs());
  }

  int leaderEpoch() {
    return leadership.leaderEpoch();
  }

  PendingProduces pending(Acks acks) {
    return acks == Acks.ALL ? awaitingAll : awaitingLeader;
  }

  void onAssignment(PartitionInfo info) {
    leadership.onAssignment(info, partition.rules().minInSync(), shared.agent().nowNs());
    refresh();
  }

  /** Appends a validated batch, and publishes what follows from it. */
  void append(ByteBuffer batch, int position, Acks acks, long nowMs, Receipt receipt) {
    if (!isServing()) {
      throw partition.notServing();
    }
    if (acks == Acks.ALL && leadership.isBelowMinimum()) {
      throw new NotEnoughReplicasException(tooFewReplicas());
    }
    int records = Batch.recordCount(batch, position);
    long previousEnd = log.endOffset();
    try {
      receipt.baseOffset = log.appendAsLeader(batch, position, leaderEpoch(), nowMs);
      receipt.endOffset = receipt.baseOffset + records;
      receipt.leaderEpoch = leaderEpoch();
      receipt.logStartOffset = log.startOffset();
      receipt.appendTimeMs =
          Batch.hasLogAppendTime(batch, position) ? log.lastAppendTimestamp() : -1;
      if (receipt.endOffset > previousEnd) {
        leadership.onAppend(receipt.endOffset, shared.agent().nowNs());
        refresh();
        partition.onAppended(records, Batch.sizeBytes(batch, position));
      }
    } catch (RuntimeException e) {
      throw partition.onLogError(e);
    }
  }

  /** Whether the records below an offset are acknowledged. Throws if they never will be. */
  boolean isAcknowledged(long endOffset, Acks acks) {
    if (endOffset <= (acks == Acks.ALL ? leadership.watermark() : leadership.storedOffset())) {
      return true;
    }
    if (!isServing()) {
      throw partition.notServing();
    }
    if (acks == Acks.ALL && leadership.isBelowMinimum()) {
      throw new NotEnoughReplicasAfterAppendException(tooFewReplicas());
    }
    return false;
  }

  boolean onReport(int replicaId, long brokerEpoch, int leaderEpoch, long offset) {
    if (!leadership.onReport(replicaId, brokerEpoch, leaderEpoch, offset, shared.agent().nowNs())) {
      return false;
    }
    refresh();
    propose();
    return true;
  }

  void onTick() {
    // Compaction swaps segments long before it ends, and may fail after one. Readers can use no
    // grant until the status has the log's generation.
    if (draft.generation() != log.generation()) {
      refresh();
    }
    propose();
    awaitingLeader.expire(shared.agent().nowNs());
    awaitingAll.expire(shared.agent().nowNs());
  }

  /** Catches up with the log and the lease, tells readers, then answers producers. */
  void refresh() {
    leadership.onStored(partition.rules().waitsForDisk() ? log.flushedOffset() : log.endOffset());
    log.advanceHighWatermark(leadership.watermark());
    draft.set(isServing(), leadership.hasCaughtUp(), leaderEpoch(), log);
    publish();
  }

  /** Leaves the log alone, since it may be what failed. */
  void end() {
    ended = true;
    draft.stopServing();
    publish();
  }

  /** Only committed records are ever deleted, so the watermark may rise with the start. */
  private static void repeat(RecordDeletion deletion, Log log) {
    long start =
        Math.min(deletion.beforeOffset(), log.endOffsetFor(deletion.leaderEpoch()).endOffset());
    log.advanceHighWatermark(start);
    log.advanceStartOffset(start);
  }

  private void publish() {
    partition.board().publish(draft, partition, shared.listeners());
    awaitingLeader.settle();
    awaitingAll.settle();
  }

  private boolean isServing() {
    return !ended && shared.metadata().holdsLease(shared.agent().nowNs());
  }

  private void propose() {
    IsrChange change = leadership.propose(shared.metadata().image(), shared.agent().nowNs());
    if (change != null) {
      // A broker that is cut off would repeat this for every partition, twice a second.
      if (isServing()) {
        LOG.info("Proposing in-sync set {} for {}", change.isr().keySet(), partition);
      }
      // The outcome arrives as a new image, or else the proposal is made again.
      var _ = shared.metadata().alterIsr(change);
    }
  }

  private String tooFewReplicas() {
    return partition
        + " has fewer replicas in sync than min.insync.replicas, "
        + leadership.minInSync();
  }
}
