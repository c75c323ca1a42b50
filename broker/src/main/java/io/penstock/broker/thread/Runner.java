package io.penstock.broker.thread;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A thread that repeats a turn of work until the turn says that it has finished.
 *
 * <p>It outlives every failure, an {@link Error} too: nothing would start another thread, and a
 * broker that has lost one still holds its lease. {@link #attempt} and {@link #every} do the same
 * for work on other threads.
 */
public final class Runner {
  private static final Logger LOG = LoggerFactory.getLogger(Runner.class);
  private static final long PAUSE_STEP_NS = MILLISECONDS.toNanos(1);
  private static final int MAX_PAUSE_STEPS = 100;

  private final Thread thread;
  private final BooleanSupplier turn;
  private final Consumer<Throwable> onFailure;
  private final Runnable last;
  private final CompletableFuture<Void> stopped = new CompletableFuture<>();

  /** A runner whose failures need nothing but logging. */
  public Runner(String name, BooleanSupplier turn, Runnable last) {
    this(name, turn, logFailureOf(name), last);
  }

  /**
   * Makes a daemon thread, and does not start it.
   *
   * @param turn does bounded work or waits for some, and returns false once it has finished
   * @param onFailure logs what a turn threw, and puts in order what that left half done
   * @param last runs after the final turn
   */
  public Runner(String name, BooleanSupplier turn, Consumer<Throwable> onFailure, Runnable last) {
    this.turn = turn;
    this.onFailure = onFailure;
    this.last = last;
    thread = Thread.ofPlatform().name(name).daemon().unstarted(this::run);
  }

  /** Runs work, and hands over whatever it throws. */
  public static void attempt(Runnable work, Consumer<Throwable> onFailure) {
    try {
      work.run();
    } catch (RuntimeException | Error failure) {
      onFailure.accept(failure);
    }
  }

  /** The work's result, or what {@code onFailure} makes of whatever it throws. */
  public static <T extends @Nullable Object> T attemptGet(
      Supplier<T> work, Function<Throwable, T> onFailure) {
    try {
      return work.get();
    } catch (RuntimeException | Error failure) {
      return onFailure.apply(failure);
    }
  }

  /** Repeats work on a scheduler, which by itself would drop it silently at its first failure. */
  public static void every(
      ScheduledExecutorService threads,
      String name,
      Duration delay,
      Duration interval,
      Runnable work) {
    Consumer<Throwable> log = logFailureOf(name);
    var _ =
        threads.scheduleWithFixedDelay(
            () -> attempt(work, log),
            NANOSECONDS.convert(delay),
            NANOSECONDS.convert(interval),
            NANOSECONDS);
  }

  /** Logs a failure as the bug that it is. */
  public static Consumer<Throwable> logFailureOf(String name) {
    return failure -> LOG.error("Unexpected failure in {}, which goes on", name, failure);
  }

  public void start() {
    thread.start();
  }

  /** Whether the caller is this thread. */
  public boolean isCurrent() {
    return Thread.currentThread().equals(thread);
  }

  /** Ends the turn's present or next {@link LockSupport#park}. */
  public void unpark() {
    LockSupport.unpark(thread);
  }

  /** Not for a thread that touches a log: an interrupt closes the file's channel. */
  public void interrupt() {
    thread.interrupt();
  }

  /** Completes after {@code last} has run, or at once if the thread was never started. */
  public CompletableFuture<Void> stopped() {
    return thread.getState() == Thread.State.NEW
        ? CompletableFuture.completedFuture(null)
        : stopped;
  }

  private void run() {
    Consumer<Throwable> log = logFailureOf(thread.getName());
    try {
      int failuresInARow = 0;
      for (boolean more = true; more; ) {
        try {
          more = turn.getAsBoolean();
          failuresInARow = 0;
        } catch (RuntimeException | Error failure) {
          attempt(() -> onFailure.accept(failure), log);
          // A lasting fault must not take a core and fill the disk with its log lines.
          LockSupport.parkNanos(failuresInARow * PAUSE_STEP_NS);
          failuresInARow = Math.min(failuresInARow + 1, MAX_PAUSE_STEPS);
        }
      }
      attempt(last, log);
    } finally {
      stopped.complete(null);
    }
  }
}
