package io.penstock.broker.transaction;

import io.penstock.broker.transaction.SimWorld.Attempt;
import io.penstock.broker.transaction.SimWorld.Outcome;
import io.penstock.broker.transaction.TransactionShard.Answer;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.apache.kafka.common.errors.RetriableException;
import org.apache.kafka.common.protocol.Errors;

/** One run of a producer, which follows KIP-890 or the older flow until it is fenced. */
final class SimProducer {
  static final int TIMEOUT_MS = 4000;

  private final SimWorld world;
  private final String id;
  private final boolean bumps;
  private ProducerEpoch self = ProducerEpoch.NONE;
  private boolean gone;

  SimProducer(SimWorld world, String id, boolean bumps) {
    this.world = world;
    this.id = id;
    this.bumps = bumps;
    init();
  }

  boolean isGone() {
    return gone;
  }

  void kill() {
    gone = true;
  }

  private void init() {
    ProducerEpoch caller = self;
    ask(() -> world.coordinator().init(id, TIMEOUT_MS, caller, () -> true), this::goOn);
  }

  /** Takes the epoch of an answer, and begins a transaction. */
  private void goOn(Answer answer) {
    if (answer.error() != Errors.NONE) {
      world.note(id + " is fenced by " + answer.error());
      gone = true;
      return;
    }
    world.rotations += self.id() >= 0 && self.id() != answer.producer().id() ? 1 : 0;
    self = answer.producer();
    // A long pause outlasts the id.
    world.time.after(0, world.misfortune(0.01) ? 15_000 : 2, this::begin);
  }

  private void begin() {
    List<SimPartition> targets =
        world.partitions.stream().filter(_ -> world.time.chance(0.6)).toList();
    if (gone || world.isClosing()) {
      return;
    } else if (targets.isEmpty()) {
      begin();
      return;
    }
    Attempt attempt = world.newAttempt(id, self, targets);
    if (bumps) {
      produce(attempt, 0);
      return;
    }
    ProducerEpoch caller = self;
    var partitions = targets.stream().map(each -> each.id).collect(Collectors.toSet());
    ask(
        () -> world.coordinator().add(id, caller, partitions),
        answer -> afterStep(attempt, answer, 0));
  }

  private void produce(Attempt attempt, int next) {
    if (next == attempt.targets.size()) {
      end(attempt, world.time.chance(0.75));
      return;
    }
    ProducerEpoch caller = self;
    ask(
        () ->
            attempt
                .targets
                .get(next)
                .produce(id, caller, bumps, attempt.number)
                .thenApply(error -> new Answer(error, null)),
        answer -> afterStep(attempt, answer, next + 1));
  }

  private void afterStep(Attempt attempt, Answer answer, int next) {
    if (answer.error() == Errors.NONE) {
      // A long pause outlasts the transaction.
      world.time.after(0, world.misfortune(0.02) ? 7000 : 1, () -> produce(attempt, next));
    } else if (bumps && world.time.chance(0.7)) {
      end(attempt, false);
    } else {
      init();
    }
  }

  private void end(Attempt attempt, boolean commit) {
    ProducerEpoch caller = self;
    attempt.outcome = commit ? Outcome.UNKNOWN : Outcome.ABORTED;
    ask(
        () -> world.coordinator().end(id, caller, commit, bumps),
        answer -> {
          world.note("ending " + attempt.number + " with commit=" + commit + ": " + answer.error());
          if (commit && answer.error() == Errors.NONE) {
            attempt.outcome = Outcome.COMMITTED;
          }
          if (commit && answer.error() == Errors.INVALID_TXN_STATE) {
            end(attempt, false);
          } else {
            goOn(answer);
          }
        });
  }

  /** Repeats a request until it has an answer that is final. */
  private void ask(Supplier<CompletableFuture<Answer>> request, Consumer<Answer> then) {
    if (gone) {
      return;
    }
    var _ =
        world
            .call(bumps, request, new Answer(Errors.NETWORK_EXCEPTION, null))
            .thenAccept(
                answer ->
                    world.time.after(
                        0,
                        1,
                        () -> {
                          if (answer.error().exception() instanceof RetriableException) {
                            world.retries.merge(answer.error(), 1, Integer::sum);
                            world.time.after(5, 20, () -> ask(request, then));
                          } else if (answer.error() == Errors.UNKNOWN_SERVER_ERROR) {
                            throw world.violation("The coordinator threw an exception");
                          } else if (!gone) {
                            then.accept(answer);
                          }
                        }));
  }
}
