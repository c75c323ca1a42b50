package io.penstock.broker.transaction;

import io.penstock.broker.replication.simulation.Scheduler;
import io.penstock.broker.transaction.SimCoordinator.Stored;
import io.penstock.broker.transaction.TransactionShard.Change;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.coordinator.transaction.TransactionState;

/** Producers, partitions and a moving coordinator on a faulty network, and what must hold. */
final class SimWorld {
  private static final int IDS = 4;
  private static final int JOURNAL_LINES = 60;

  /** A rule to break on purpose, to show that the simulation would notice. */
  enum Sabotage {
    NONE,
    /** Answers and markers leave before the decision is replicated. */
    ACT_BEFORE_REPLICATION,
    /** A partition takes a batch without asking the coordinator. */
    SKIP_VERIFICATION,
    /** A partition takes a marker of an earlier coordinator epoch. */
    OBEY_DEPOSED_COORDINATOR,
    /** A repeated marker ends the producer's next transaction. */
    OBEY_LATE_MARKER,
    /** Nothing times out, and a new coordinator leaves its predecessor's decisions alone. */
    NEVER_SWEEP
  }

  /** What a transaction's producer knows of it. */
  enum Outcome {
    ABORTED,
    UNKNOWN,
    COMMITTED
  }

  /** One transaction, which has a record in each of its partitions. */
  static final class Attempt {
    final int number;
    final String id;
    final List<SimPartition> targets;
    Outcome outcome = Outcome.ABORTED;

    private Attempt(int number, String id, List<SimPartition> targets) {
      this.number = number;
      this.id = id;
      this.targets = targets;
    }
  }

  final Scheduler time;
  final Sabotage sabotage;
  final List<SimPartition> partitions =
      IntStream.range(0, 3).mapToObj(index -> new SimPartition(this, index)).toList();
  final List<Attempt> attempts = new ArrayList<>();
  final Deque<String> journal = new ArrayDeque<>();
  final Map<Errors, Integer> retries = new EnumMap<>(Errors.class);
  int rotations;
  int inheritedEndings;

  private final List<SimProducer> latest = new ArrayList<>();
  private SimCoordinator coordinator;
  private long nextProducerId;
  private boolean faulty;
  private boolean closing;

  /** Kept, since a future would swallow it. */
  private AssertionError violation;

  SimWorld(long seed, Sabotage sabotage) {
    time = new Scheduler(seed);
    this.sabotage = sabotage;
    // Every id begins close to its last epoch.
    List<Stored> log = new ArrayList<>();
    for (int i = 0; i < IDS; i++) {
      var old = new ProducerEpoch(newProducerId(), (short) (Short.MAX_VALUE - 1 - time.below(20)));
      var none = ProducerEpoch.NONE;
      var idle =
          new Transaction(TransactionState.EMPTY, old, none, none, false, Set.of(), 1, -1, 0);
      log.add(Stored.of(new Change("id" + i, idle)));
    }
    coordinator = new SimCoordinator(this, 0, log);
    IntStream.range(0, IDS).forEach(i -> latest.add(newProducer(i)));
  }

  /** Runs with faults, then without, and checks what the partitions hold. */
  SimWorld run() {
    time.every(1000, 1000, this::sweep);
    time.every(100, 2000, this::disturb);
    time.every(100, 500, this::replaceTheFenced);
    faulty = true;
    time.runFor(30_000);

    faulty = false;
    time.runFor(100);
    latest.forEach(SimProducer::kill);
    closing = true;
    time.runFor(20_000);
    checkPartitions();

    int before = attempts.size();
    retries.clear();
    closing = false;
    time.runFor(1500);
    require(retries.isEmpty(), "Without faults, producers were told to retry: " + retries);
    require(
        attempts.stream()
                .skip(before)
                .filter(attempt -> attempt.outcome == Outcome.COMMITTED)
                .map(attempt -> attempt.id)
                .distinct()
                .count()
            == IDS,
        "Some id can no longer commit");
    return this;
  }

  /**
   * Carries a request and its reply. Either may be lost.
   *
   * @param mayLinger whether copies may arrive long after the sender has moved on. Only a new epoch
   *     for each transaction is proof against that, so the older flow is spared it.
   */
  <T> CompletableFuture<T> call(
      boolean mayLinger, Supplier<CompletableFuture<T>> request, T timeout) {
    var reply = new CompletableFuture<T>();
    Runnable serve =
        () -> {
          var _ =
              request
                  .get()
                  .thenAccept(
                      answer -> {
                        if (!misfortune(0.02)) {
                          time.after(0, 2, () -> reply.complete(answer));
                        }
                      });
        };
    if (!misfortune(0.02)) {
      time.after(0, misfortune(0.05) ? 400 : 2, serve);
    }
    if (mayLinger && misfortune(0.1)) {
      time.after(0, time.chance(0.8) ? 60 : 5000, serve);
    }
    int patienceMs = mayLinger ? 300 : 2500;
    time.after(patienceMs, patienceMs, () -> reply.complete(timeout));
    return reply;
  }

  Transactions coordinator() {
    return coordinator.transactions;
  }

  Attempt newAttempt(String id, ProducerEpoch producer, List<SimPartition> targets) {
    attempts.add(new Attempt(attempts.size(), id, targets));
    note(id + " begins " + attempts.getLast().number + " as " + producer);
    return attempts.getLast();
  }

  boolean misfortune(double probability) {
    return faulty && time.chance(probability);
  }

  boolean isClosing() {
    return closing;
  }

  long nowMs() {
    return TimeUnit.NANOSECONDS.toMillis(time.nowNs());
  }

  long newProducerId() {
    return nextProducerId++;
  }

  void note(String event) {
    if (violation == null) {
      journal.add(nowMs() + " ms: " + event);
      if (journal.size() > JOURNAL_LINES) {
        journal.remove();
      }
    }
  }

  AssertionError violation(String what) {
    if (violation == null) {
      violation = new AssertionError(what);
    }
    return violation;
  }

  private void sweep() {
    if (sabotage != Sabotage.NEVER_SWEEP) {
      coordinator().sweep();
      coordinator().expire();
    }
  }

  private void disturb() {
    if (misfortune(0.6)) {
      note("the coordinator moves");
      coordinator = coordinator.failOver();
      inheritedEndings += coordinator.endingCount();
      sweep();
    } else if (misfortune(0.6)) {
      int index = time.below(IDS);
      note("id" + index + " gets a successor");
      SimProducer old = latest.set(index, newProducer(index));
      time.after(0, time.chance(0.5) ? 0 : 3000, old::kill);
    }
  }

  private void replaceTheFenced() {
    for (int i = 0; i < IDS; i++) {
      if (latest.get(i).isGone() && !closing) {
        latest.set(i, newProducer(i));
      }
    }
  }

  /** The last id changes flows from one run to the next, as when its client is upgraded. */
  private SimProducer newProducer(int index) {
    return new SimProducer(this, "id" + index, index == IDS - 1 ? time.chance(0.5) : index > 0);
  }

  private void checkPartitions() {
    int[] visible = new int[attempts.size()];
    for (SimPartition partition : partitions) {
      require(!partition.hasOpenTransaction(), "A transaction hangs in " + partition.id);
      partition.committed.forEach(number -> visible[number]++);
    }
    for (Attempt attempt : attempts) {
      int seen = visible[attempt.number];
      boolean whole = seen == attempt.targets.size();
      String name = "Transaction " + attempt.number + " of " + attempt.id;
      require(seen == 0 || whole, name + " is torn");
      require(attempt.outcome != Outcome.COMMITTED || whole, name + " was committed, and is lost");
      require(attempt.outcome != Outcome.ABORTED || seen == 0, name + " was aborted, and is read");
    }
  }

  private void require(boolean holds, String otherwise) {
    if (!holds || violation != null) {
      throw violation(otherwise);
    }
  }
}
