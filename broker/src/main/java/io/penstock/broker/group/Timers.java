package io.penstock.broker.group;

import java.util.Comparator;
import java.util.TreeSet;
import java.util.function.Consumer;

/** Deadlines in order, with no thread or clock of their own. */
final class Timers {
  /** A deadline that can be set, moved and cancelled. */
  final class Timer {
    private final long sequence = nextSequence++;
    private long deadlineMs;
    private Consumer<Step> action = _ -> {};

    void set(Step step, long delayMs, Consumer<Step> onExpiry) {
      scheduled.remove(this);
      deadlineMs = step.nowMs + Math.max(0, delayMs);
      action = onExpiry;
      scheduled.add(this);
    }

    void cancel() {
      scheduled.remove(this);
    }
  }

  private final TreeSet<Timer> scheduled =
      new TreeSet<>(
          Comparator.<Timer>comparingLong(t -> t.deadlineMs).thenComparingLong(t -> t.sequence));
  private long nextSequence;

  Timer newTimer() {
    return new Timer();
  }

  /** The earliest deadline, or {@link Long#MAX_VALUE} if there is none. */
  long nextDeadlineMs() {
    return scheduled.isEmpty() ? Long.MAX_VALUE : scheduled.first().deadlineMs;
  }

  /** Runs the earliest timer, if it is due. */
  void expireNext(Step step) {
    if (nextDeadlineMs() <= step.nowMs) {
      scheduled.removeFirst().action.accept(step);
    }
  }
}
