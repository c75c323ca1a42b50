package io.penstock.client.produce;

import static java.util.concurrent.TimeUnit.MICROSECONDS;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import io.penstock.client.write.WriteEngine;

/**
 * When the {@link Dispatcher}'s background thread next looks at the engine. While a one-sided link
 * is busy it looks on a short tick rather than being woken, since a wake-up would cost the sender a
 * system call and the broker a message. Used under the lock.
 */
final class SleepPlan {
  static final long TICK_NS = MICROSECONDS.toNanos(500);

  private static final long BACKLOG_TICK_NS = MICROSECONDS.toNanos(50);
  private static final long TICK_FOR_NS = MILLISECONDS.toNanos(20);
  private static final long MAX_SLEEP_NS = SECONDS.toNanos(60);

  private final WriteEngine engine;
  private long wakeNs = System.nanoTime();
  private long activeNs = wakeNs - TICK_FOR_NS;
  private boolean ticking;
  private boolean begunSinceTick;

  SleepPlan(WriteEngine engine) {
    this.engine = engine;
  }

  boolean isTicking() {
    return ticking;
  }

  void onBatchBegun() {
    begunSinceTick = true;
  }

  void onAnswers(long nowNs) {
    activeNs = nowNs;
  }

  /**
   * Whether the plan misses what a sender has done. A one-sided link that was armed with nothing in
   * flight would not wake the thread, but a connection would.
   */
  boolean isOutdated(long nowNs) {
    return !ticking
        && (engine.hasOneSidedLink() || engine.sleepNs(nowNs) < wakeNs - nowNs - TICK_NS);
  }

  /**
   * Plans anew, and returns how long to sleep.
   *
   * @param awaited whether other threads sleep until an answer comes, which no tick may delay
   */
  long renew(boolean awaited, long nowNs) {
    boolean sending = begunSinceTick;
    begunSinceTick = false;
    activeNs = sending ? nowNs : activeNs;
    // Many lanes end their linger microseconds apart. A tick's worth share a wake-up and a request.
    long sleepNs = engine.sleepNs(nowNs);
    sleepNs = sleepNs == 0 ? 0 : Math.min(Math.max(sleepNs, TICK_NS), MAX_SLEEP_NS);
    ticking = nowNs - activeNs < TICK_FOR_NS && !awaited && engine.hasOneSidedLink();
    if (ticking) {
      // Senders move a backlog along themselves; once they stop, it falls to this thread.
      sleepNs = Math.min(sleepNs, engine.hasBacklog() && !sending ? BACKLOG_TICK_NS : TICK_NS);
    } else if (!engine.armWakeup()) {
      sleepNs = 0;
    }
    wakeNs = nowNs + sleepNs;
    return sleepNs;
  }
}
