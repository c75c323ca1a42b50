package io.penstock.client.consumer;

import io.penstock.link.Parker;
import io.penstock.link.network.Futures;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.errors.RetriableException;
import org.apache.kafka.common.errors.WakeupException;

/** Where the consumer's thread sleeps, and how {@code wakeup()} and finished requests reach it. */
public final class Waiter {
  private final Runnable engineWakeup;
  private final Parker parker = new Parker();
  private final AtomicBoolean wakeupPending = new AtomicBoolean();
  private boolean ignoringWakeups;

  public Waiter(Runnable engineWakeup) {
    this.engineWakeup = engineWakeup;
  }

  /** Makes the current or next blocking call throw {@link WakeupException}. Any thread. */
  public void wakeup() {
    wakeupPending.set(true);
    signal();
  }

  /** Ends the current or next sleep, here or in the engine. Any thread. */
  public void signal() {
    parker.run();
    engineWakeup.run();
  }

  <T> CompletableFuture<T> signalling(CompletableFuture<T> future) {
    var unused = future.whenComplete((result, failure) -> signal());
    return future;
  }

  /** Throws for a wake-up or an interrupt. */
  public void check() {
    if (wakeupPending.get() && !ignoringWakeups && wakeupPending.getAndSet(false)) {
      throw new WakeupException();
    }
    Parker.checkInterrupt();
  }

  /** Runs what must finish; a wake-up stays pending meanwhile. */
  public void ignoringWakeups(Runnable task) {
    boolean before = ignoringWakeups;
    ignoringWakeups = true;
    try {
      task.run();
    } finally {
      ignoringWakeups = before;
    }
  }

  /** May return early. */
  void park(long timeoutNs) {
    parker.park(timeoutNs);
  }

  /** Repeats an attempt until it succeeds or fails for good. */
  <T> T retry(
      Supplier<CompletableFuture<T>> attempt, long backoffNs, Deadline deadline, String what) {
    KafkaException last = null;
    do {
      check();
      CompletableFuture<T> future = signalling(attempt.get());
      if (!await(future::isDone, deadline)) {
        break;
      } else if (!future.isCompletedExceptionally()) {
        return Futures.resultNow(future);
      }
      last = Futures.failureNow(future);
      if (!(last instanceof RetriableException)) {
        throw last;
      }
      await(() -> false, new Deadline(System.nanoTime(), Math.min(backoffNs, deadline.leftNs())));
    } while (deadline.leftNs() > 0);
    throw deadline.expiredBefore(last == null ? what : what + ". " + last.getMessage());
  }

  /** False if time ran out first. Whoever makes the condition true must signal. */
  public boolean await(BooleanSupplier condition, Deadline deadline) {
    while (!condition.getAsBoolean()) {
      long leftNs = deadline.leftNs();
      if (leftNs == 0) {
        return false;
      }
      park(leftNs);
      check();
    }
    return true;
  }
}
