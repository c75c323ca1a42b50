package io.penstock.broker.transaction;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.penstock.broker.transaction.TransactionShard.Answer;
import io.penstock.broker.transaction.TransactionShard.Change;
import io.penstock.broker.transaction.TransactionShard.Ending;
import io.penstock.protocol.record.Marker;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BiFunction;
import java.util.function.BooleanSupplier;
import java.util.function.Function;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.coordinator.common.runtime.CoordinatorResult;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Carries out the shards' decisions: it writes a decided transaction's markers, and holds the
 * requests that must wait for them. Safe on any thread. All I/O is behind two interfaces, so a
 * simulation runs the same code.
 */
final class Transactions {
  private static final Logger LOG = LoggerFactory.getLogger(Transactions.class);

  /** How long requests wait for an ending's markers, before their senders are told to retry. */
  private static final int PATIENCE_MS = 250;

  /** A new producer may have to wait for one ending, abort a transaction, and wait for that. */
  private static final int MAX_WAITS = 2;

  /** Forgets the empty id, which no producer may have. */
  private static final Change NOTHING = new Change("", null);

  private static final int MIN_RETRY_MS = 5;
  private static final int MAX_RETRY_MS = 250;
  private static final int ROUNDS_BEFORE_WARNING = 40;

  /** The shards that this broker leads, and a clock. Functions run on the coordinator's thread. */
  interface Shards {
    /** Stores a decision's records, and yields its answer once the log so far is replicated. */
    <T> CompletableFuture<T> write(
        String id, Function<TransactionShard, CoordinatorResult<T, Change>> decision);

    <T> List<CompletableFuture<T>> writeEach(
        Function<TransactionShard, CoordinatorResult<T, Change>> decision);

    /** Looks at a shard, given the offset below which its log is replicated. */
    <T> CompletableFuture<T> read(String id, BiFunction<TransactionShard, Long, T> reader);

    CompletableFuture<?> after(int delayMs);
  }

  /** Writes markers, wherever their partitions are led. */
  @FunctionalInterface
  interface Markers {
    /** Yields no error once the marker is replicated. It never fails, and takes a bounded time. */
    CompletableFuture<Errors> write(Marker marker, boolean epochBumped, TopicPartition partition);
  }

  private final Shards shards;
  private final Markers markers;
  private final Map<String, Finisher> finishers = new ConcurrentHashMap<>();

  Transactions(Shards shards, Markers markers) {
    this.shards = shards;
    this.markers = markers;
  }

  /**
   * Gives the id to a producer, unless that has given up while its request was held here. It will
   * have asked again, and the first request would then fence it.
   */
  CompletableFuture<Answer> init(
      String id, int timeoutMs, ProducerEpoch caller, BooleanSupplier stillWaits) {
    return ask(
        id,
        shard ->
            stillWaits.getAsBoolean()
                ? shard.init(id, timeoutMs, caller)
                : TransactionShard.refuse(Errors.COORDINATOR_NOT_AVAILABLE),
        MAX_WAITS);
  }

  CompletableFuture<Answer> add(String id, ProducerEpoch caller, Set<TopicPartition> partitions) {
    return ask(id, shard -> shard.add(id, caller, partitions), MAX_WAITS);
  }

  CompletableFuture<Answer> verify(String id, ProducerEpoch caller) {
    return ask(id, shard -> shard.verify(id, caller), MAX_WAITS);
  }

  /** Answers once the decision is replicated and its markers are on their way. */
  CompletableFuture<Answer> end(String id, ProducerEpoch caller, boolean commit, boolean bump) {
    return ask(id, shard -> shard.end(id, caller, commit, bump), MAX_WAITS)
        .thenCompose(
            answer ->
                answer.transaction() != null && answer.transaction().isPrepared()
                    ? finish(id).handle((_, _) -> answer)
                    : completedFuture(answer));
  }

  /** Aborts what is overdue, and takes up every ending that nobody is finishing. */
  void sweep() {
    for (var shard : shards.writeEach(TransactionShard::abortOverdue)) {
      var _ = shard.thenApply(ids -> ids.stream().map(this::finish).toList());
    }
  }

  /** Forgets the ids that have long been idle. */
  void expire() {
    List<CompletableFuture<Integer>> counts = shards.writeEach(TransactionShard::expire);
    var _ =
        CompletableFuture.allOf(counts.toArray(CompletableFuture<?>[]::new))
            .thenRun(
                () -> {
                  if (counts.stream().anyMatch(n -> n.join() == TransactionShard.MAX_EXPIRED)) {
                    expire();
                  }
                });
  }

  private CompletableFuture<Answer> ask(
      String id,
      Function<TransactionShard, CoordinatorResult<Answer, Change>> decision,
      int waits) {
    return shards
        .write(id, decision.andThen(Transactions::confirmIfFinal))
        .thenCompose(
            answer ->
                answer.error() == Errors.CONCURRENT_TRANSACTIONS && waits > 0
                    ? finish(id)
                        .thenCompose(
                            finisher ->
                                finisher.map(Finisher::patience).orElse(completedFuture(true)))
                        .thenCompose(_ -> ask(id, decision, waits - 1))
                    : completedFuture(answer))
        .exceptionally(failure -> new Answer(errorOf(failure), null));
  }

  /**
   * A coordinator that has not yet heard of its successor would refuse from a stale state. So a
   * refusal that ends its producer waits for a record, which only the leader can get replicated.
   */
  private static CoordinatorResult<Answer, Change> confirmIfFinal(
      CoordinatorResult<Answer, Change> result) {
    return switch (result.response().error()) {
      case PRODUCER_FENCED, INVALID_TXN_STATE, INVALID_PRODUCER_ID_MAPPING ->
          new CoordinatorResult<>(List.of(NOTHING), result.response());
      default -> result;
    };
  }

  /**
   * Starts on the id's markers, if they are due and nobody has. Looking and starting are one step
   * of the coordinator's thread: markers that were sent after their transaction had completed could
   * end the next one.
   */
  private CompletableFuture<Optional<Finisher>> finish(String id) {
    return shards.read(
        id,
        (shard, committedOffset) -> {
          Finisher running = finishers.get(id);
          if (running != null && shard.isDue(running.ending)) {
            return Optional.of(running);
          }
          Ending ending = shard.ending(id, committedOffset);
          if (ending == null) {
            return Optional.empty();
          }
          var finisher = new Finisher(ending);
          finishers.put(id, finisher);
          finisher.write(ending.transaction().partitions(), 1);
          return Optional.of(finisher);
        });
  }

  /** What a client should make of a failure to reach a shard, or to write its log. */
  static Errors errorOf(Throwable failure) {
    Errors error = Errors.forException(failure);
    return switch (error) {
      case NOT_LEADER_OR_FOLLOWER, KAFKA_STORAGE_ERROR -> Errors.NOT_COORDINATOR;
      case NOT_ENOUGH_REPLICAS, NOT_ENOUGH_REPLICAS_AFTER_APPEND, REQUEST_TIMED_OUT ->
          Errors.COORDINATOR_NOT_AVAILABLE;
      case UNKNOWN_SERVER_ERROR -> {
        LOG.error("A transaction's request failed unexpectedly", failure);
        yield error;
      }
      default -> error;
    };
  }

  /** Writes one ending's markers until each is replicated, or the ending is another's to finish. */
  private final class Finisher {
    final Ending ending;

    /** Completes when a request that waits should be tried again. */
    private final CompletableFuture<Boolean> over = new CompletableFuture<>();

    private volatile boolean timed;

    Finisher(Ending ending) {
      this.ending = ending;
    }

    CompletableFuture<Boolean> patience() {
      if (!timed && !over.isDone()) {
        timed = true;
        var _ = shards.after(PATIENCE_MS).thenRun(() -> over.complete(false));
      }
      return over;
    }

    void write(Collection<TopicPartition> partitions, int round) {
      boolean bumped = ending.transaction().epochBumped();
      Map<TopicPartition, CompletableFuture<Errors>> writes = new HashMap<>();
      partitions.forEach(each -> writes.put(each, markers.write(ending.marker(), bumped, each)));
      var _ =
          CompletableFuture.allOf(writes.values().toArray(CompletableFuture<?>[]::new))
              .thenRun(() -> onRound(writes, round));
    }

    private void onRound(Map<TopicPartition, CompletableFuture<Errors>> writes, int round) {
      List<TopicPartition> missing = new ArrayList<>();
      writes.forEach(
          (partition, write) -> {
            // A partition that has seen a later epoch has nothing of this transaction open.
            if (write.join() != Errors.NONE && write.join() != Errors.INVALID_PRODUCER_EPOCH) {
              missing.add(partition);
            }
          });
      if (missing.isEmpty()) {
        var _ =
            shards
                .write(ending.id(), shard -> shard.complete(ending))
                .whenComplete((_, _) -> stop());
        // Those who wait now queue behind that record, and share its replication.
        over.complete(true);
        return;
      }
      if (round == ROUNDS_BEFORE_WARNING) {
        LOG.warn(
            "The transaction of producer {} cannot end in {} yet, and holds back its readers: {}",
            ending.marker().producerId(),
            missing.getFirst(),
            writes.getOrDefault(missing.getFirst(), completedFuture(Errors.NONE)).join());
      }
      var _ =
          shards
              .after(Math.min(MIN_RETRY_MS * round, MAX_RETRY_MS))
              .thenCompose(_ -> shards.read(ending.id(), (shard, _) -> shard.isDue(ending)))
              .whenComplete(
                  (due, failure) -> {
                    if (failure == null && due) {
                      write(missing, Math.min(round + 1, MAX_RETRY_MS));
                    } else {
                      stop();
                    }
                  });
    }

    /** If the ending is still due, the next sweep or request takes it up. */
    private void stop() {
      finishers.remove(ending.id(), this);
      over.complete(false);
    }
  }
}
