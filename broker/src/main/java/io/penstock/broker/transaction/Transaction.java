package io.penstock.broker.transaction;

import java.util.Set;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.coordinator.transaction.TransactionState;

/**
 * All that is stored about one transactional id.
 *
 * <pre>
 *                          ┌─&gt; PREPARE_COMMIT ─&gt; COMPLETE_COMMIT ─┐
 * EMPTY ─&gt; ONGOING ─ end ──┤                                      ├─&gt; ONGOING or EMPTY
 *                          └─&gt; PREPARE_ABORT ──&gt; COMPLETE_ABORT ──┘
 * </pre>
 *
 * @param producer who may act on the id
 * @param previous who may repeat the request that led to {@code producer}, or none
 * @param ending whose markers are due in a prepared state, and otherwise none
 * @param epochBumped whether {@code ending} is an epoch later than the transaction's records
 * @param startMs when the last transaction began, or -1
 */
record Transaction(
    TransactionState state,
    ProducerEpoch producer,
    ProducerEpoch previous,
    ProducerEpoch ending,
    boolean epochBumped,
    Set<TopicPartition> partitions,
    int timeoutMs,
    long startMs,
    long updatedMs) {

  /** Whether the outcome is decided, and some marker may be missing. */
  boolean isPrepared() {
    return state == TransactionState.PREPARE_COMMIT || state == TransactionState.PREPARE_ABORT;
  }

  boolean isOpen() {
    return state == TransactionState.ONGOING || isPrepared();
  }

  /** Whether the last transaction was decided that way. */
  boolean isDecided(boolean commit) {
    return commit
        ? state == TransactionState.PREPARE_COMMIT || state == TransactionState.COMPLETE_COMMIT
        : state == TransactionState.PREPARE_ABORT || state == TransactionState.COMPLETE_ABORT;
  }

  /** Whether the caller's epoch ended by a request that it may not have heard the answer to. */
  boolean follows(ProducerEpoch caller) {
    return !previous.equals(ProducerEpoch.NONE) && previous.equals(caller);
  }

  /** This transaction once every marker is written. */
  Transaction completed(long nowMs) {
    return new Transaction(
        isDecided(true) ? TransactionState.COMPLETE_COMMIT : TransactionState.COMPLETE_ABORT,
        producer,
        previous,
        ProducerEpoch.NONE,
        false,
        Set.of(),
        timeoutMs,
        startMs,
        nowMs);
  }
}
