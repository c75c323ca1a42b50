package io.penstock.broker.quota;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ScheduledExecutorService;

/** Wakes whoever waits for an {@link Allowance}, so that nothing polls. One thread at a time. */
public final class Alarm {
  /**
   * Small batches then pass in bunches, and wake no thread for each. The bucket saves meanwhile.
   */
  private static final long MIN_SLEEP_NS = MILLISECONDS.toNanos(10);

  /** The quota may be raised or removed meanwhile. */
  private static final long MAX_SLEEP_NS = MILLISECONDS.toNanos(500);

  private final ScheduledExecutorService timers;
  private final Runnable wake;

  /** Cleared before the wake, or a holder that is still in debt would set no new alarm. */
  private volatile boolean set;

  /** {@code wake} runs on {@code timers}. */
  public Alarm(ScheduledExecutorService timers, Runnable wake) {
    this.timers = timers;
    this.wake = wake;
  }

  /** Whether the holder must wait. If so, it is woken when it should ask again. */
  public boolean waitsFor(Allowance allowance, long nowNs) {
    long waitNs = allowance.waitNs(nowNs);
    if (waitNs > 0 && !set) {
      set = true;
      try {
        var _ =
            timers.schedule(
                this::ring, Math.clamp(waitNs, MIN_SLEEP_NS, MAX_SLEEP_NS), NANOSECONDS);
      } catch (RejectedExecutionException _) {
        // The network has stopped, and has closed the holder's connection.
      }
    }
    return waitNs > 0;
  }

  private void ring() {
    set = false;
    wake.run();
  }
}
