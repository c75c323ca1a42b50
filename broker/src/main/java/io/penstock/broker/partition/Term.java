package io.penstock.broker.partition;

import io.penstock.broker.metadata.IsrChange;
import io.penstock.broker.metadata.PartitionInfo;
import io.penstock.broker.metadata.RecordDeletion;
import io.penstock.broker.replication.Leadership;
import io.penstock.protocol.record.Batch;
import io.penstock.storage.log.Log;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Queue;
import org.apache.kafka.common.errors.InvalidTxnStateException;
import org.apache.kafka.common.errors.NotEnoughReplicasAfterAppendException;
import org.apache.kafka.common.errors.NotEnoughReplicasException;
import org.apache.kafka.common.errors.TimeoutException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The write path of a partition during one leader epoch of this broker's. Agent only. */
final class Term {
  private static final Logger LOG = LoggerFactory.getLogger(Term.class);

  private static final int MAX_AWAITING = 65_536;
  private static final TermObserver[] NO_OBSERVERS = {};

  private final Partition partition;
  private final Log log;
  private final Shared shared;
  private final Leadership leadership;
  private final PartitionStatus draft = new PartitionStatus();

  // Appended batches that await their acknowledgement, oldest first.
  private final Queue<Produce> awaitingLeader = new ArrayDeque<>();
  private final Queue<Produce> awaitingAll = new ArrayDeque<>();

  /** Replaced for each change, since an observer may detach while it is being called. */
  private TermObserver[] observers = NO_OBSERVERS;

  private @Nullable TransactionGate gate;
  private boolean reminderSet;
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

  TransactionGate gate() {
    if (gate == null) {
      gate = new TransactionGate(partition, shared);
    }
    return gate;
  }

  void addObserver(TermObserver observer) {
    observers = Arrays.copyOf(observers, observers.length + 1);
    observers[observers.length - 1] = observer;
  }

  void removeObserver(TermObserver observer) {
    observers =
        Arrays.stream(observers)
            .filter(other -> !other.equals(observer))
            .toArray(TermObserver[]::new);
  }

  void onAssignment(PartitionInfo info) {
    leadership.onAssignment(info, partition.rules().minInSync(), shared.agent().nowNs());
    refresh();
  }

  /** Appends a validated batch, and publishes what follows from it. */
  void append(Produce produce) {
    ByteBuffer batch = produce.batch;
    int position = produce.position;
    if (!isServing()) {
      throw partition.notServing();
    }
    if (produce.acks == Acks.ALL && leadership.isBelowMinimum()) {
      throw new NotEnoughReplicasException(tooFewReplicas());
    }
    if (awaiting(produce.acks).size() >= MAX_AWAITING) {
      throw new TimeoutException(
          MAX_AWAITING + " batches are waiting for replicas or the disk already");
    }
    if (produce.verification != null && !continuesOrMayOpen(produce, produce.verification)) {
      throw new InvalidTxnStateException("The transaction has ended since it was verified");
    }
    int records = Batch.recordCount(batch, position);
    long previousEnd = log.endOffset();
    try {
      produce.baseOffset =
          log.appendAsLeader(batch, position, produce.origin, leaderEpoch(), produce.validatedMs);
      produce.endOffset = produce.baseOffset + records;
      produce.logStartOffset = log.startOffset();
      produce.appendTimeMs =
          Batch.hasLogAppendTime(batch, position) ? log.lastAppendTimestamp() : -1;
      if (produce.endOffset > previousEnd) {
        for (TermObserver observer : observers) {
          observer.onAppend(batch, position);
        }
        leadership.onAppend(produce.endOffset, shared.agent().nowNs());
        refresh();
        partition.onAppended(records, Batch.sizeBytes(batch, position));
      }
    } catch (RuntimeException e) {
      throw partition.onLogError(e);
    }
  }

  /** Answers an appended batch now, or when the watermark, the disk or its deadline settles it. */
  void await(Produce produce) {
    if (isSettled(produce)) {
      answer(produce);
    } else {
      produce.deadlineNs = shared.agent().nowNs() + produce.timeoutNs;
      awaiting(produce.acks).add(produce);
      remindIfWaiting();
    }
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
    reminderSet = false;
    propose();
    expire(awaitingLeader);
    expire(awaitingAll);
    remindIfWaiting();
  }

  /**
   * Compaction swaps segments long before it ends, and may fail after one. Readers can use no grant
   * until the status has the log's generation.
   */
  void refreshIfLogChanged() {
    if (draft.generation() != log.generation()) {
      refresh();
    }
  }

  /** Catches up with the log and the lease, tells readers, then answers producers. */
  void refresh() {
    leadership.onStored(partition.rules().waitsForDisk() ? log.flushedOffset() : log.endOffset());
    log.advanceHighWatermark(leadership.watermark());
    draft.set(isServing(), leadership.hasCaughtUp(), leaderEpoch(), log);
    publish();
    remindIfWaiting();
  }

  /** Leaves the log alone, since it may be what failed. */
  void end() {
    ended = true;
    draft.stopServing();
    publish();
    if (gate != null) {
      gate.close();
    }
  }

  /** Only committed records are ever deleted, so the watermark may rise with the start. */
  private static void repeat(RecordDeletion deletion, Log log) {
    long start =
        Math.min(deletion.beforeOffset(), log.endOffsetFor(deletion.leaderEpoch()).endOffset());
    log.advanceHighWatermark(start);
    log.advanceStartOffset(start);
  }

  private boolean continuesOrMayOpen(Produce produce, Verification verification) {
    long producerId = Batch.producerId(produce.batch, produce.position);
    return verification.holds(log, producerId)
        || log.isInTransaction(producerId, Batch.producerEpoch(produce.batch, produce.position));
  }

  private void publish() {
    partition.board().publish(draft, partition, shared.listeners());
    for (TermObserver observer : observers) {
      observer.onMarks();
    }
    answerSettled(awaitingLeader);
    answerSettled(awaitingAll);
  }

  private Queue<Produce> awaiting(Acks acks) {
    return acks == Acks.ALL ? awaitingAll : awaitingLeader;
  }

  private void answerSettled(Queue<Produce> queue) {
    while (!queue.isEmpty() && isSettled(queue.element())) {
      answer(queue.remove());
    }
  }

  private boolean isAcknowledged(Produce produce) {
    return produce.endOffset
        <= (produce.acks == Acks.ALL ? leadership.watermark() : leadership.storedOffset());
  }

  /** Whether a batch is acknowledged, or never will be. */
  private boolean isSettled(Produce produce) {
    return isAcknowledged(produce)
        || !isServing()
        || (produce.acks == Acks.ALL && leadership.isBelowMinimum());
  }

  private void answer(Produce settled) {
    if (isAcknowledged(settled)) {
      settled.onAnswer(null);
    } else if (isServing() && settled.acks == Acks.ALL && leadership.isBelowMinimum()) {
      settled.onAnswer(new NotEnoughReplicasAfterAppendException(tooFewReplicas()));
    } else {
      settled.onAnswer(partition.notServing());
    }
  }

  private void expire(Queue<Produce> queue) {
    for (int left = queue.size(); left > 0; left--) {
      Produce produce = queue.remove();
      if (shared.agent().nowNs() - produce.deadlineNs < 0) {
        queue.add(produce);
      } else {
        produce.onAnswer(
            new TimeoutException("The batch was appended, but not acknowledged in time"));
      }
    }
  }

  private void remindIfWaiting() {
    if (!reminderSet
        && !(awaitingLeader.isEmpty() && awaitingAll.isEmpty() && leadership.isAtRest())) {
      reminderSet = true;
      shared.timer().remind(partition);
    }
  }

  boolean isServing() {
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
      remindIfWaiting();
    }
  }

  private String tooFewReplicas() {
    return partition
        + " has fewer replicas in sync than min.insync.replicas, "
        + leadership.minInSync();
  }
}
