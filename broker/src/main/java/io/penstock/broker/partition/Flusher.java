package io.penstock.broker.partition;

import io.penstock.storage.log.Log;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;

/**
 * Flushes one log in the background, as {@code flush.messages} and {@code flush.ms} ask. Appends
 * that arrive during an fsync share the next one.
 */
final class Flusher {
  private final Partition partition;
  private final ScheduledExecutorService threads;
  private final AtomicBoolean flushing = new AtomicBoolean();
  private final AtomicBoolean timerSet = new AtomicBoolean();

  Flusher(Partition partition, ScheduledExecutorService threads) {
    this.partition = partition;
    this.threads = threads;
  }

  /** Starts whatever the unflushed records call for. Any thread. */
  void flushIfDue() {
    TopicRules rules = partition.rules();
    Log log = partition.log();
    long unflushed = log.endOffset() - log.flushedOffset();
    if (unflushed >= rules.flushMessages()) {
      if (flushing.compareAndSet(false, true)) {
        threads.execute(this::flushByCount);
      }
    } else if (unflushed > 0
        && rules.flushMs() != Long.MAX_VALUE
        && timerSet.compareAndSet(false, true)) {
      var _ = threads.schedule(this::flushByTime, rules.flushMs(), TimeUnit.MILLISECONDS);
    }
  }

  /** Forgets a timer that was set under another {@code flush.ms}. */
  void onRulesChanged() {
    timerSet.set(false);
    flushIfDue();
  }

  private void flushByCount() {
    boolean flushed;
    try {
      flushed = partition.inBackground(Log::flush);
    } finally {
      flushing.set(false);
    }
    if (flushed) {
      flushIfDue();
    } else if (partition.isOnline()) {
      var _ = threads.schedule(this::flushIfDue, DataAgent.TICK_NS, TimeUnit.NANOSECONDS);
    }
  }

  private void flushByTime() {
    timerSet.set(false);
    partition.inBackground(Log::flush);
  }
}
