package io.penstock.broker.transaction;

import static io.penstock.broker.transaction.ProducerEpoch.NONE;

import io.penstock.protocol.record.Marker;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.LongSupplier;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.coordinator.common.runtime.CoordinatorResult;
import org.apache.kafka.coordinator.common.runtime.CoordinatorShard;
import org.apache.kafka.coordinator.transaction.TransactionState;
import org.apache.kafka.timeline.SnapshotRegistry;
import org.apache.kafka.timeline.TimelineHashMap;
import org.jspecify.annotations.Nullable;

/**
 * The transactional ids of one partition of the transactions topic, during one term.
 *
 * <p>A decision returns records and an answer, and only {@link #replay} changes state. Records are
 * replayed at once, and the answer is held until they and all earlier ones are replicated. A
 * refusal is an answer too, so nobody hears of a state that a failover could take back.
 */
final class TransactionShard implements CoordinatorShard<TransactionShard.Change> {
  /** The most ids that one decision forgets. */
  static final int MAX_EXPIRED = 5000;

  /** A stored record. Without a transaction, it forgets the id. */
  record Change(String id, @Nullable Transaction transaction) {}

  /** How many ids a shard holds, and for how long an idle one. */
  record Limits(int maxIds, long idExpirationMs) {}

  /**
   * A decided transaction, whose markers are due.
   *
   * @param offset of the decision in the log, which tells it from the id's other transactions
   */
  record Ending(String id, long offset, Marker marker, Transaction transaction) {}

  /** An answer, and the id's state after it unless the request was refused. */
  record Answer(Errors error, @Nullable Transaction transaction) {
    ProducerEpoch producer() {
      return transaction == null ? NONE : transaction.producer();
    }
  }

  private final int coordinatorEpoch;
  private final Limits limits;
  private final LongSupplier clockMs;
  private final LongSupplier newProducerId;
  private final TimelineHashMap<String, Transaction> transactions;

  /** The offset of each open transaction's last record, so that a sweep visits no idle id. */
  private final TimelineHashMap<String, Long> open;

  /** The supplier of ids may throw, and the decision then changes nothing. */
  TransactionShard(
      SnapshotRegistry snapshots,
      int coordinatorEpoch,
      Limits limits,
      LongSupplier clockMs,
      LongSupplier newProducerId) {
    this.coordinatorEpoch = coordinatorEpoch;
    this.limits = limits;
    this.clockMs = clockMs;
    this.newProducerId = newProducerId;
    transactions = new TimelineHashMap<>(snapshots, 0);
    open = new TimelineHashMap<>(snapshots, 0);
  }

  @Override
  public void replay(long offset, long producerId, short producerEpoch, Change change) {
    Transaction txn = change.transaction();
    if (txn == null) {
      transactions.remove(change.id());
    } else {
      transactions.put(change.id(), txn);
    }
    if (txn != null && txn.isOpen()) {
      open.put(change.id(), offset);
    } else {
      open.remove(change.id());
    }
  }

  /**
   * Gives the id to a producer in a new epoch. An open transaction is aborted first, and the caller
   * must then ask again.
   *
   * @param caller what a running producer has so far, or none for a new one, which fences any other
   */
  CoordinatorResult<Answer, Change> init(String id, int timeoutMs, ProducerEpoch caller) {
    Transaction txn = transactions.get(id);
    if (txn == null) {
      return transactions.size() < limits.maxIds()
          ? store(id, idle(firstEpoch(), NONE, timeoutMs))
          : refuse(Errors.POLICY_VIOLATION);
    }
    boolean repeated = txn.follows(caller);
    if (!repeated && !caller.equals(NONE) && !caller.equals(txn.producer())) {
      return refuse(Errors.PRODUCER_FENCED);
    } else if (txn.isPrepared()) {
      return refuse(Errors.CONCURRENT_TRANSACTIONS);
    } else if (txn.isOpen()) {
      return new CoordinatorResult<>(
          List.of(new Change(id, decide(txn, false, true, caller))),
          new Answer(Errors.CONCURRENT_TRANSACTIONS, null));
    }
    return store(id, idle(repeated ? txn.producer() : after(txn.producer()), caller, timeoutMs));
  }

  /** Adds partitions to the producer's transaction, which begins with the first. */
  CoordinatorResult<Answer, Change> add(
      String id, ProducerEpoch caller, Set<TopicPartition> partitions) {
    Transaction txn = transactions.get(id);
    if (txn == null || !txn.producer().equals(caller) || txn.isPrepared()) {
      return verify(id, caller);
    } else if (txn.partitions().containsAll(partitions)) {
      return accept(txn);
    }
    Set<TopicPartition> all = new HashSet<>(txn.partitions());
    all.addAll(partitions);
    long nowMs = clockMs.getAsLong();
    // The producer has heard of its epoch, so a request from the one before can only be a stray.
    return store(
        id,
        new Transaction(
            TransactionState.ONGOING,
            caller,
            NONE,
            NONE,
            false,
            all,
            txn.timeoutMs(),
            txn.isOpen() ? txn.startMs() : nowMs,
            nowMs));
  }

  /** Answers with the producer's transaction, whose partitions are those that it may write to. */
  CoordinatorResult<Answer, Change> verify(String id, ProducerEpoch caller) {
    Transaction txn = transactions.get(id);
    if (txn == null || !txn.producer().equals(caller)) {
      return refuseStranger(txn, caller);
    }
    return txn.isPrepared() ? refuse(Errors.CONCURRENT_TRANSACTIONS) : accept(txn);
  }

  /**
   * Decides the producer's transaction.
   *
   * @param bump whether the producer takes a new epoch with each transaction, as in KIP-890
   */
  CoordinatorResult<Answer, Change> end(
      String id, ProducerEpoch caller, boolean commit, boolean bump) {
    Transaction txn = transactions.get(id);
    if (txn != null && bump && txn.follows(caller) && txn.state() != TransactionState.EMPTY) {
      return repeat(txn, commit);
    } else if (txn == null || !txn.producer().equals(caller)) {
      return refuseStranger(txn, caller);
    } else if (txn.state() == TransactionState.ONGOING) {
      return store(id, decide(txn, commit, bump, bump ? caller : NONE));
    } else if (!bump) {
      return repeat(txn, commit);
    } else if (commit) {
      return refuse(Errors.INVALID_TXN_STATE);
    } else if (txn.isPrepared()) {
      return refuse(Errors.CONCURRENT_TRANSACTIONS);
    }
    // No batch has arrived, but one may be on its way. The new epoch shuts it out.
    return store(id, decide(txn, false, true, caller).completed(clockMs.getAsLong()));
  }

  /** Notes that every marker of an ending is written, unless that ending is no longer the id's. */
  CoordinatorResult<Answer, Change> complete(Ending ending) {
    return isDue(ending)
        ? store(ending.id(), ending.transaction().completed(clockMs.getAsLong()))
        : refuse(Errors.INVALID_TXN_STATE);
  }

  /** Aborts the transactions that have run out of time. Answers with every id that is ending. */
  CoordinatorResult<List<String>, Change> abortOverdue() {
    long nowMs = clockMs.getAsLong();
    List<Change> changes = new ArrayList<>();
    List<String> ending = new ArrayList<>();
    openTransactions()
        .forEach(
            (id, txn) -> {
              if (txn.isPrepared()) {
                ending.add(id);
              } else if (nowMs - txn.startMs() > txn.timeoutMs()) {
                // The producer was only slow, so it may abort in turn and go on.
                changes.add(new Change(id, decide(txn, false, true, txn.producer())));
                ending.add(id);
              }
            });
    return new CoordinatorResult<>(changes, ending, null, true, false);
  }

  /** Forgets up to {@link #MAX_EXPIRED} ids that have long been idle. Answers with how many. */
  CoordinatorResult<Integer, Change> expire() {
    long oldestMs = clockMs.getAsLong() - limits.idExpirationMs();
    List<Change> changes =
        transactions.entrySet().stream()
            .filter(each -> !each.getValue().isOpen() && each.getValue().updatedMs() <= oldestMs)
            .limit(MAX_EXPIRED)
            .map(each -> new Change(each.getKey(), null))
            .toList();
    return new CoordinatorResult<>(changes, changes.size(), null, true, false);
  }

  /** The id's decided transaction, if its markers are due and the decision is replicated. */
  @Nullable Ending ending(String id, long committedOffset) {
    Long offset = open.get(id);
    Transaction txn = transactions.get(id);
    if (offset == null || offset >= committedOffset || txn == null || !txn.isPrepared()) {
      return null;
    }
    var marker =
        new Marker(txn.ending().id(), txn.ending().epoch(), coordinatorEpoch, txn.isDecided(true));
    return new Ending(id, offset, marker, txn);
  }

  boolean isDue(Ending ending) {
    return ending.marker().coordinatorEpoch() == coordinatorEpoch
        && Objects.equals(open.get(ending.id()), ending.offset());
  }

  CoordinatorResult<Answer, Change> describe(String id) {
    Transaction txn = transactions.get(id);
    return txn == null ? refuse(Errors.TRANSACTIONAL_ID_NOT_FOUND) : accept(txn);
  }

  Map<String, Transaction> openTransactions() {
    Map<String, Transaction> found = new HashMap<>();
    open.keySet().forEach(id -> found.put(id, Objects.requireNonNull(transactions.get(id))));
    return found;
  }

  /** Every id, in a list that another thread may read. */
  List<Change> all() {
    return transactions.entrySet().stream().map(e -> new Change(e.getKey(), e.getValue())).toList();
  }

  private Transaction decide(
      Transaction txn, boolean commit, boolean bump, ProducerEpoch previous) {
    long nowMs = clockMs.getAsLong();
    return new Transaction(
        commit ? TransactionState.PREPARE_COMMIT : TransactionState.PREPARE_ABORT,
        bump ? after(txn.producer()) : txn.producer(),
        previous,
        bump ? txn.producer().next() : txn.producer(),
        bump,
        txn.partitions(),
        txn.timeoutMs(),
        txn.isOpen() ? txn.startMs() : nowMs,
        nowMs);
  }

  private Transaction idle(ProducerEpoch producer, ProducerEpoch previous, int timeoutMs) {
    return new Transaction(
        TransactionState.EMPTY,
        producer,
        previous,
        NONE,
        false,
        Set.of(),
        timeoutMs,
        -1,
        clockMs.getAsLong());
  }

  private ProducerEpoch after(ProducerEpoch producer) {
    return producer.epoch() < ProducerEpoch.LAST_EPOCH ? producer.next() : firstEpoch();
  }

  private ProducerEpoch firstEpoch() {
    return new ProducerEpoch(newProducerId.getAsLong(), (short) 0);
  }

  private static CoordinatorResult<Answer, Change> repeat(Transaction txn, boolean commit) {
    return txn.isDecided(commit) ? accept(txn) : refuse(Errors.INVALID_TXN_STATE);
  }

  private static CoordinatorResult<Answer, Change> refuseStranger(
      @Nullable Transaction txn, ProducerEpoch caller) {
    boolean known = txn != null && (txn.producer().id() == caller.id() || txn.follows(caller));
    return refuse(known ? Errors.PRODUCER_FENCED : Errors.INVALID_PRODUCER_ID_MAPPING);
  }

  private static CoordinatorResult<Answer, Change> store(String id, Transaction txn) {
    return new CoordinatorResult<>(List.of(new Change(id, txn)), new Answer(Errors.NONE, txn));
  }

  private static CoordinatorResult<Answer, Change> accept(Transaction txn) {
    return new CoordinatorResult<>(List.of(), new Answer(Errors.NONE, txn));
  }

  static CoordinatorResult<Answer, Change> refuse(Errors error) {
    return new CoordinatorResult<>(List.of(), new Answer(error, null));
  }
}
