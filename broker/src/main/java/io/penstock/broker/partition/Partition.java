package io.penstock.broker.partition;

import io.penstock.broker.metadata.MetadataLevel;
import io.penstock.broker.metadata.PartitionInfo;
import io.penstock.protocol.record.Batch;
import io.penstock.protocol.record.Marker;
import io.penstock.storage.LogDamagedException;
import io.penstock.storage.LogFailedException;
import io.penstock.storage.Origin;
import io.penstock.storage.log.Log;
import java.nio.ByteBuffer;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.errors.ApiException;
import org.apache.kafka.common.errors.FencedLeaderEpochException;
import org.apache.kafka.common.errors.KafkaStorageException;
import org.apache.kafka.common.errors.NotLeaderOrFollowerException;
import org.apache.kafka.common.errors.UnknownLeaderEpochException;
import org.apache.kafka.common.errors.UnsupportedVersionException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * This broker's replica of a partition. Methods are for any thread unless they say "Agent".
 *
 * <p>Refusals are Kafka's exceptions. A {@code leaderEpoch} parameter is the epoch in which the
 * caller believes this broker leads, or {@link #ANY_EPOCH}. Futures complete on the agent or a
 * flusher, so what depends on them must not block.
 */
public final class Partition {
  public static final int ANY_EPOCH = -1;

  private static final Logger LOG = LoggerFactory.getLogger(Partition.class);

  private final TopicPartition topicPartition;
  private final Uuid topicId;
  private final Log log;
  private final Shared shared;
  private final Runnable onFailure;
  private final StatusBoard board = new StatusBoard();
  private final Flusher flusher;
  private final PartitionReads reads = new PartitionReads(this);
  private final PartitionTraffic traffic = new PartitionTraffic();
  private final AtomicReference<@Nullable KafkaStorageException> failure = new AtomicReference<>();
  private volatile TopicRules rules;
  private volatile boolean closed;

  /** The latest right to follow, which may have been revoked. */
  private volatile @Nullable FollowedLog followed;

  /** Present while this broker leads. Agent only. */
  private @Nullable Term term;

  Partition(
      TopicPartition topicPartition,
      Uuid topicId,
      Log log,
      TopicRules rules,
      Shared shared,
      Runnable onFailure) {
    this.topicPartition = topicPartition;
    this.topicId = topicId;
    this.log = log;
    this.rules = rules;
    this.shared = shared;
    this.onFailure = onFailure;
    flusher = new Flusher(this, shared.flushers());
  }

  public TopicPartition topicPartition() {
    return topicPartition;
  }

  public Uuid topicId() {
    return topicId;
  }

  /** The agent that appends to this partition and publishes its status. */
  public DataAgent agent() {
    return shared.agent();
  }

  /** The log, for look-ups and grants. Callers must not write to it. */
  public Log log() {
    return log;
  }

  /** The topic's {@code max.message.bytes}. */
  public int maxBatchBytes() {
    return rules.batch().maxBatchBytes();
  }

  /** Whether the log is open and has not failed. */
  public boolean isOnline() {
    return !closed && failure.get() == null;
  }

  public PartitionReads reads() {
    return reads;
  }

  public PartitionTraffic traffic() {
    return traffic;
  }

  /** A snapshot of the status. */
  public PartitionStatus status() {
    return board.snapshot();
  }

  /** A snapshot of the status, or the reason why this broker cannot serve in that epoch. */
  public PartitionStatus requireLeader(int leaderEpoch) {
    return require(leaderEpoch, false);
  }

  /** As {@link #requireLeader}, for a consumer, which a follower in sync may serve too. */
  public PartitionStatus requireReadable(int leaderEpoch) {
    return require(leaderEpoch, true);
  }

  PartitionStatus require(int leaderEpoch, boolean orFollower) {
    PartitionStatus status = board.snapshot();
    boolean serves = orFollower ? status.readable() : status.serving();
    // The lease is read afresh: after a freeze, this thread may run before the agent does.
    if (!serves || !isOnline() || !shared.metadata().holdsLease(System.nanoTime())) {
      throw notServing();
    }
    checkEpoch(leaderEpoch, status.leaderEpoch());
    return status;
  }

  /**
   * Runs a callback once, on the log's writer, when the status next changes for such a reader.
   * Register first and look at the log second, or a change can be missed.
   */
  public Watch watch(ReadLimit limit, Runnable callback) {
    return board.watch(limit, callback);
  }

  /**
   * Writes a batch of the broker's own, between the buffer's position and limit, in the order of
   * one thread's calls. Clients' batches go through a {@link Pipeline}. The batch is changed in
   * place, and the buffer is in use until the future completes.
   */
  public CompletableFuture<Produce> produce(
      ByteBuffer batch, int leaderEpoch, Acks acks, long timeoutMs) {
    var produce = new Produce.Awaited(batch, leaderEpoch, acks, timeoutMs);
    Pipeline.store(this, produce);
    return produce.answer();
  }

  /** The same, for a caller that has its own way of hearing the answer. */
  public void produce(Produce produce) {
    Pipeline.store(this, produce);
  }

  /** As {@link #produce}, for a coordinator's batch in a producer's transaction. */
  public void produce(Produce produce, Verification verification) {
    produce.origin = Origin.COORDINATOR;
    produce.verification = verification;
    Pipeline.store(this, produce);
  }

  /**
   * As {@link #produce}, for the marker that ends a transaction here. A repeat does no harm.
   *
   * @param epochBumped whether it has the epoch of the producer's next transaction, as in KIP-890
   */
  public CompletableFuture<Produce> appendMarker(
      Marker marker, boolean epochBumped, int leaderEpoch, Acks acks, long timeoutMs) {
    ByteBuffer batch = marker.encode(System.currentTimeMillis());
    var produce = new Produce.Awaited(batch, leaderEpoch, acks, timeoutMs);
    appendMarker(produce, epochBumped);
    return produce.answer();
  }

  /** The same, for a marker that is encoded already. */
  public void appendMarker(Produce marker, boolean epochBumped) {
    marker.origin = epochBumped ? Origin.BUMPING_COORDINATOR : Origin.COORDINATOR;
    marker.validatedMs = System.currentTimeMillis();
    Pipeline.handToAgent(this, marker);
  }

  /**
   * Has a {@link TransactionVerifier} vouch for a transaction, unless that is open here already.
   */
  public CompletableFuture<Verification> verifyTransaction(
      String transactionalId, long producerId, short producerEpoch, boolean add) {
    return Verification.ask(
        shared.verifier(), this, transactionalId, producerId, producerEpoch, add);
  }

  /**
   * A follower says that it holds everything below {@code offset}. On the agent this takes effect
   * at once, without allocation. A report for another epoch, incarnation or replica is ignored.
   */
  public void onFollowerProgress(int replicaId, long brokerEpoch, int leaderEpoch, long offset) {
    if (!shared.agent().inAgentThread()) {
      shared.onAgent(() -> onFollowerProgress(replicaId, brokerEpoch, leaderEpoch, offset));
    } else if (term != null) {
      try {
        term.onReport(replicaId, brokerEpoch, leaderEpoch, offset);
      } catch (RuntimeException e) {
        fail(e);
      }
    }
  }

  /**
   * Gives up the records below an offset, or with -1 below the watermark.
   *
   * @return the new log start, once that is on this broker's disk and binds any later leader
   */
  public CompletableFuture<Long> deleteRecords(long beforeOffset) {
    return Deletions.deleteBefore(this, shared, beforeOffset);
  }

  @Override
  public String toString() {
    return topicPartition.toString();
  }

  TopicRules rules() {
    return rules;
  }

  Executor workers() {
    return shared.workers();
  }

  StatusBoard board() {
    return board;
  }

  Flusher flusher() {
    return flusher;
  }

  @Nullable KafkaStorageException failure() {
    return failure.get();
  }

  void reconfigure(TopicRules next) {
    if (!next.equals(rules)) {
      rules = next;
      log.reconfigure(next.log());
      flusher.onRulesChanged();
    }
  }

  void onFollowed(FollowedLog next) {
    followed = next;
  }

  /** Acts on the right to follow, and says whether there is one. */
  boolean withFollowed(Consumer<FollowedLog> action) {
    FollowedLog current = followed;
    if (current == null || current.isRevoked()) {
      return false;
    }
    action.accept(current);
    return true;
  }

  /** Agent: begins a term, or passes a change to the current one. */
  void lead(PartitionInfo info) {
    if (term != null && term.leaderEpoch() == info.leaderEpoch()) {
      withTerm(current -> current.onAssignment(info));
      return;
    }
    resign();
    if (!isOnline()) {
      return;
    }
    try {
      term = new Term(this, shared, info);
      term.refresh();
      flusher.flushIfDue();
      shared.listeners().onElected(this, info.leaderEpoch());
    } catch (RuntimeException e) {
      fail(e);
    }
  }

  /** Agent: ends the term, if there is one. */
  void resign() {
    Term ending = term;
    if (ending != null) {
      term = null;
      ending.end();
      shared.listeners().onResigned(this);
    }
  }

  /** Agent: acts on the term, if there is one. An exception takes the partition offline. */
  void withTerm(Consumer<Term> action) {
    try {
      if (term != null) {
        action.accept(term);
      }
    } catch (RuntimeException e) {
      fail(e);
    }
  }

  /** Agent: appends a validated batch as soon as its transaction, if it has one, allows. */
  void append(Produce produce) {
    if (!Batch.isTransactional(produce.batch, produce.position)) {
      appendNow(produce);
    } else if (shared.metadata().image().level() < MetadataLevel.SECOND) {
      produce.refuse(
          new UnsupportedVersionException(
              "Transactions wait until every broker has been upgraded"));
    } else if (produce.origin == Origin.CLIENT && term != null) {
      term.gate().pass(produce);
    } else {
      appendNow(produce);
    }
  }

  /** Agent: whether {@link #append} is done with a batch when it returns. Reads only the header. */
  boolean appendsAtOnce(ByteBuffer header) {
    return !Batch.isTransactional(header, 0) || term == null || term.gate().isOpenTo(header, 0);
  }

  /** Agent: appends a batch, publishes it, and sees that it is answered. */
  void appendNow(Produce produce) {
    Term current;
    try {
      current = requireTerm(produce.leaderEpoch);
      current.append(produce);
    } catch (RuntimeException e) {
      produce.refuse(e);
      return;
    }
    produce.consume();
    current.await(produce);
  }

  /** Agent: counts a batch that was stored. */
  void onAppended(int records, int sizeBytes) {
    traffic.onAppended(records, sizeBytes);
    flusher.flushIfDue();
  }

  /** Does work that waits for the disk, lets the term see its effect, and says if it succeeded. */
  boolean inBackground(Consumer<Log> work) {
    if (!isOnline()) {
      return false;
    }
    try {
      return changeLog(
          own -> {
            work.accept(own);
            return true;
          });
    } catch (RuntimeException e) {
      // Damage that upkeep comes across has changed nothing, and the log has noted it for repair.
      RuntimeException error = e instanceof LogDamagedException ? e : onLogError(e);
      if (isOnline()) {
        LOG.warn("Upkeep of {} will be tried again: {}", this, error.getMessage());
      }
      return false;
    }
  }

  /**
   * Runs work that may replace segments. The term hears of that as it goes, and however it ends.
   */
  boolean changeLog(Predicate<Log> work) {
    shared.timer().beginWork(this);
    try {
      return work.test(log);
    } finally {
      shared.timer().endWork(this);
      if (!withFollowed(FollowedLog::publishIfLogChanged) && status().leaderEpoch() >= 0) {
        shared.onAgent(() -> withTerm(Term::refresh));
      }
    }
  }

  /** Goes offline unless the log merely refused something. Returns what to tell the caller. */
  RuntimeException onLogError(RuntimeException error) {
    if (error instanceof ApiException
        && !(error instanceof LogFailedException || error instanceof LogDamagedException)) {
      return error;
    }
    fail(error);
    return notServing();
  }

  /** Takes the partition offline. Only the first cause counts. */
  void fail(RuntimeException cause) {
    KafkaStorageException error =
        cause instanceof KafkaStorageException storage
            ? storage
            : new KafkaStorageException(this + " is offline after " + cause, cause);
    if (closed || !failure.compareAndSet(null, error)) {
      return;
    }
    LOG.error(
        "{} is going offline: {}",
        this,
        error.getMessage(),
        cause instanceof ApiException ? null : cause);
    if (shared.agent().inAgentThread()) {
      resign();
    } else {
      shared.onAgent(this::resign);
    }
    onFailure.run();
  }

  /** Goes offline for good, so that what closing the log does to work in progress is no failure. */
  void retire() {
    closed = true;
  }

  ApiException notServing() {
    KafkaStorageException cause = failure.get();
    return cause != null
        ? cause
        : new NotLeaderOrFollowerException(
            "Broker " + shared.metadata().brokerId() + " does not lead " + this);
  }

  /** Agent: the term in that epoch, or the reason why there is none. */
  Term requireTerm(int leaderEpoch) {
    if (term == null) {
      throw notServing();
    }
    checkEpoch(leaderEpoch, term.leaderEpoch());
    return term;
  }

  private void checkEpoch(int believed, int actual) {
    if (believed != actual && believed != ANY_EPOCH) {
      String message = this + " is in leader epoch " + actual + ", not " + believed;
      throw believed < actual
          ? new FencedLeaderEpochException(message)
          : new UnknownLeaderEpochException(message);
    }
  }
}
