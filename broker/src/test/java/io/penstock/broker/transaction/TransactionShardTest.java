package io.penstock.broker.transaction;

import static io.penstock.broker.transaction.ProducerEpoch.LAST_EPOCH;
import static io.penstock.broker.transaction.ProducerEpoch.NONE;
import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.broker.transaction.TransactionShard.Answer;
import io.penstock.broker.transaction.TransactionShard.Change;
import io.penstock.broker.transaction.TransactionShard.Ending;
import io.penstock.protocol.record.Marker;
import java.nio.ByteBuffer;
import java.util.HexFormat;
import java.util.Set;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.utils.internals.LogContext;
import org.apache.kafka.coordinator.common.runtime.CoordinatorResult;
import org.apache.kafka.coordinator.transaction.TransactionState;
import org.apache.kafka.timeline.SnapshotRegistry;
import org.junit.jupiter.api.Test;

/** Single decisions. Every record goes through its stored form, as it would in a failover. */
class TransactionShardTest {
  private static final String ID = "id";
  private static final Set<TopicPartition> PARTITIONS = Set.of(new TopicPartition("t", 3));
  private static final int COORDINATOR_EPOCH = 7;
  private static final int TIMEOUT_MS = 1000;
  private static final int EXPIRATION_MS = 50_000;

  private final TransactionFormat format = new TransactionFormat();
  private long nowMs;
  private long nextProducerId = 100;
  private long endOffset;
  private final TransactionShard shard =
      new TransactionShard(
          new SnapshotRegistry(new LogContext()),
          COORDINATOR_EPOCH,
          new TransactionShard.Limits(2, EXPIRATION_MS),
          () -> nowMs,
          () -> nextProducerId++);

  @Test
  void aRepeatedCommitGetsItsAnswerUntilTheNextTransactionBegins() {
    ProducerEpoch first = begin(init(NONE).producer());
    assertThat(end(first, true).producer()).isEqualTo(first.next());
    assertThat(end(first, true).producer()).isEqualTo(first.next());
    assertThat(end(first, false).error()).isEqualTo(Errors.INVALID_TXN_STATE);
    assertThat(add(first.next()).error()).isEqualTo(Errors.CONCURRENT_TRANSACTIONS);
    finish();
    assertThat(end(first, true).producer()).isEqualTo(first.next());

    begin(first.next());
    assertThat(end(first, true).error()).isEqualTo(Errors.PRODUCER_FENCED);
    assertThat(init(first).error()).isEqualTo(Errors.PRODUCER_FENCED);
    assertThat(state()).isEqualTo(TransactionState.ONGOING);
  }

  @Test
  void theOlderFlowKeepsItsEpoch() {
    ProducerEpoch producer = init(NONE).producer();
    assertThat(apply(shard.end(ID, producer, false, false)).error())
        .isEqualTo(Errors.INVALID_TXN_STATE);
    begin(producer);
    apply(shard.end(ID, producer, true, false));

    Ending ending = finish();
    assertThat(ending.marker()).isEqualTo(new Marker(100, (short) 0, COORDINATOR_EPOCH, true));
    assertThat(ending.transaction().epochBumped()).isFalse();
    assertThat(apply(shard.end(ID, producer, true, false)).producer()).isEqualTo(producer);
  }

  @Test
  void aDecisionYieldsNoMarkerUntilItIsReplicated() {
    end(begin(init(NONE).producer()), true);

    assertThat(shard.ending(ID, endOffset - 1)).isNull();
    assertThat(shard.ending(ID, endOffset)).isNotNull();
  }

  @Test
  void aFinishedEndingCannotCompleteTheNextOne() {
    ProducerEpoch producer = begin(init(NONE).producer());
    apply(shard.end(ID, producer, true, false));
    Ending first = finish();
    apply(shard.end(ID, begin(producer), true, false));

    apply(shard.complete(first));
    assertThat(state()).isEqualTo(TransactionState.PREPARE_COMMIT);
  }

  @Test
  void anAbortOfNothingStillShutsOutALateBatch() {
    ProducerEpoch producer = init(NONE).producer();
    assertThat(end(producer, true).error()).isEqualTo(Errors.INVALID_TXN_STATE);
    assertThat(end(producer, false).producer()).isEqualTo(producer.next());

    assertThat(add(producer).error()).isEqualTo(Errors.PRODUCER_FENCED);
    assertThat(state()).isEqualTo(TransactionState.COMPLETE_ABORT);
  }

  @Test
  void aFencedProducerCannotWinItsIdBack() {
    ProducerEpoch old = begin(init(NONE).producer());
    assertThat(init(NONE).error()).isEqualTo(Errors.CONCURRENT_TRANSACTIONS);
    assertThat(end(old, false).error()).isEqualTo(Errors.PRODUCER_FENCED);
    assertThat(finish().marker()).isEqualTo(new Marker(100, (short) 1, COORDINATOR_EPOCH, false));

    assertThat(init(old).error()).isEqualTo(Errors.PRODUCER_FENCED);
    assertThat(init(NONE).producer()).isEqualTo(old.next().next());
  }

  @Test
  void aProducerThatTimedOutMayGoOnInTheNextEpoch() {
    ProducerEpoch producer = begin(init(NONE).producer());
    nowMs += TIMEOUT_MS;
    assertThat(apply(shard.abortOverdue())).isEmpty();
    nowMs++;
    assertThat(apply(shard.abortOverdue())).containsExactly(ID);
    finish();

    assertThat(end(producer, true).error()).isEqualTo(Errors.INVALID_TXN_STATE);
    assertThat(end(producer, false).producer()).isEqualTo(producer.next());
    assertThat(init(producer).producer()).isEqualTo(producer.next());
  }

  @Test
  void theLastEpochEndsUnderTheOldIdAndGoesOnUnderANewOne() {
    ProducerEpoch last = init(NONE).producer();
    while (last.epoch() < LAST_EPOCH) {
      last = init(last).producer();
    }
    var fresh = new ProducerEpoch(101, (short) 0);

    assertThat(end(begin(last), true).producer()).isEqualTo(fresh);
    assertThat(finish().marker())
        .isEqualTo(new Marker(100, Short.MAX_VALUE, COORDINATOR_EPOCH, true));
    assertThat(end(last, true).producer()).isEqualTo(fresh);
    assertThat(add(last).error()).isEqualTo(Errors.PRODUCER_FENCED);
    begin(fresh);
  }

  @Test
  void onlyAnIdleIdExpiresAndThatMakesRoom() {
    ProducerEpoch idle = init(NONE).producer();
    ProducerEpoch busy = apply(shard.init("busy", TIMEOUT_MS, NONE)).producer();
    apply(shard.add("busy", busy, PARTITIONS));
    assertThat(apply(shard.init("third", TIMEOUT_MS, NONE)).error())
        .isEqualTo(Errors.POLICY_VIOLATION);

    nowMs += EXPIRATION_MS - 1;
    assertThat(apply(shard.expire())).isZero();
    nowMs++;
    assertThat(apply(shard.expire())).isOne();

    assertThat(add(idle).error()).isEqualTo(Errors.INVALID_PRODUCER_ID_MAPPING);
    assertThat(apply(shard.init("third", TIMEOUT_MS, NONE)).error()).isEqualTo(Errors.NONE);
    assertThat(shard.openTransactions()).containsOnlyKeys("busy");
  }

  @Test
  void storedBytesKeepTheirMeaning() {
    Change change = shard.end(ID, begin(init(NONE).producer()), true, true).records().getFirst();

    assertThat(HexFormat.of().formatHex(format.serializeKey(change))).isEqualTo("000000026964");
    assertThat(HexFormat.of().formatHex(format.serializeValue(change)))
        .isEqualTo(
            "0001" // version
                + "00000000000000640001" // producer and epoch
                + "000003e802" // timeout and state
                + "020274020000000300" // partitions
                + "00000000000000000000000000000000" // times
                + "020008000000000000006402020002"); // previous producer, and a bumped epoch
  }

  private Answer init(ProducerEpoch caller) {
    return apply(shard.init(ID, TIMEOUT_MS, caller));
  }

  private Answer add(ProducerEpoch caller) {
    return apply(shard.add(ID, caller, PARTITIONS));
  }

  private ProducerEpoch begin(ProducerEpoch caller) {
    assertThat(add(caller).error()).isEqualTo(Errors.NONE);
    return caller;
  }

  private Answer end(ProducerEpoch caller, boolean commit) {
    return apply(shard.end(ID, caller, commit, true));
  }

  private Ending finish() {
    Ending ending = shard.ending(ID, endOffset);
    assertThat(apply(shard.complete(ending)).error()).isEqualTo(Errors.NONE);
    return ending;
  }

  private TransactionState state() {
    return apply(shard.describe(ID)).transaction().state();
  }

  private <T> T apply(CoordinatorResult<T, Change> result) {
    for (Change change : result.records()) {
      byte[] value = format.serializeValue(change);
      Change stored =
          format.deserialize(
              ByteBuffer.wrap(format.serializeKey(change)),
              value == null ? null : ByteBuffer.wrap(value));
      assertThat(stored).isEqualTo(change);
      shard.replay(endOffset++, -1, (short) -1, stored);
    }
    return result.response();
  }
}
