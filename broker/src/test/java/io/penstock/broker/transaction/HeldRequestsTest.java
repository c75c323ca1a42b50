package io.penstock.broker.transaction;

import static io.penstock.broker.transaction.ProducerEpoch.NONE;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.broker.transaction.TransactionShard.Change;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.utils.internals.LogContext;
import org.apache.kafka.coordinator.common.runtime.CoordinatorResult;
import org.apache.kafka.timeline.SnapshotRegistry;
import org.junit.jupiter.api.Test;

/**
 * Requests that wait for markers or for replication, on one shard whose records are replicated at
 * once.
 */
class HeldRequestsTest {
  private static final String ID = "id";
  private static final int TIMEOUT_MS = 1000;
  private static final Set<TopicPartition> PARTITIONS = Set.of(new TopicPartition("t", 0));

  private final CompletableFuture<Errors> marker = new CompletableFuture<>();
  private final OneShard shard = new OneShard();
  private final Transactions transactions = new Transactions(shard, (_, _, _) -> marker);

  @Test
  void aRequestThatItsProducerGaveUpDoesNotFenceIt() {
    ProducerEpoch crashed = transactions.init(ID, TIMEOUT_MS, NONE, () -> true).join().producer();
    assertThat(transactions.add(ID, crashed, PARTITIONS).join().error()).isEqualTo(Errors.NONE);
    var connected = new AtomicBoolean(true);
    var firstTry = transactions.init(ID, TIMEOUT_MS, NONE, connected::get);
    connected.set(false);
    var secondTry = transactions.init(ID, TIMEOUT_MS, NONE, () -> true);
    assertThat(firstTry).isNotDone();

    marker.complete(Errors.NONE);

    ProducerEpoch successor = secondTry.join().producer();
    assertThat(transactions.add(ID, successor, PARTITIONS).join().error()).isEqualTo(Errors.NONE);
    assertThat(firstTry.join().error()).isEqualTo(Errors.COORDINATOR_NOT_AVAILABLE);
  }

  @Test
  void aDeposedCoordinatorRefusesNobodyForGood() {
    ProducerEpoch producer = transactions.init(ID, TIMEOUT_MS, NONE, () -> true).join().producer();
    Supplier<List<Errors>> answers =
        () ->
            Stream.of(
                    transactions.end(ID, producer, /* commit= */ true, /* bump= */ true),
                    transactions.add(ID, producer.next(), PARTITIONS),
                    transactions.add("unknown", producer, PARTITIONS))
                .map(answer -> answer.join().error())
                .toList();
    assertThat(answers.get())
        .containsExactly(
            Errors.INVALID_TXN_STATE, Errors.PRODUCER_FENCED, Errors.INVALID_PRODUCER_ID_MAPPING);

    // Its successor may have begun that transaction, or handed out that epoch or id.
    shard.deposed = true;

    assertThat(answers.get()).containsOnly(Errors.NOT_COORDINATOR);
  }

  private static final class OneShard implements Transactions.Shards {
    private final TransactionShard shard =
        new TransactionShard(
            new SnapshotRegistry(new LogContext()),
            0,
            new TransactionShard.Limits(1, Long.MAX_VALUE),
            () -> 0,
            () -> 100);
    private long endOffset;
    boolean deposed;

    @Override
    public <T> CompletableFuture<T> write(
        String id, Function<TransactionShard, CoordinatorResult<T, Change>> decision) {
      CoordinatorResult<T, Change> result = decision.apply(shard);
      if (deposed && !result.records().isEmpty()) {
        return CompletableFuture.failedFuture(Errors.NOT_LEADER_OR_FOLLOWER.exception());
      }
      result.records().forEach(change -> shard.replay(endOffset++, -1, (short) -1, change));
      return completedFuture(result.response());
    }

    @Override
    public <T> List<CompletableFuture<T>> writeEach(
        Function<TransactionShard, CoordinatorResult<T, Change>> decision) {
      return List.of(write(ID, decision));
    }

    @Override
    public <T> CompletableFuture<T> read(String id, BiFunction<TransactionShard, Long, T> reader) {
      return completedFuture(reader.apply(shard, endOffset));
    }

    @Override
    public CompletableFuture<?> after(int delayMs) {
      return new CompletableFuture<>();
    }
  }
}
