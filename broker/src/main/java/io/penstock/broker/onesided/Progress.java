package io.penstock.broker.onesided;

import java.util.HashSet;
import java.util.List;
import java.util.Set;

/**
 * A number that grows as the broker changes a leased piece of memory, so that a client which has
 * gone to sleep on that memory can be woken. While nobody watches it costs one store and one load.
 */
final class Progress {
  private static final int MAX_UNCROWDED_WATCHES = 8;

  private final Set<Runnable> watches = new HashSet<>();

  // Each side writes its own field and then reads the other's, so no wake-up is lost.
  private volatile long value;

  /** The least that any watch has seen. */
  private volatile long leastSeen = Long.MAX_VALUE;

  private volatile boolean crowded;

  long value() {
    return value;
  }

  /** Whether the last advance ran too many watches for each to make a system call. */
  boolean isCrowded() {
    return crowded;
  }

  void advanceTo(long newValue) {
    value = newValue;
    if (newValue > leastSeen) {
      takeWatches().forEach(Runnable::run);
    }
  }

  /** Runs {@code watch} once the number is beyond {@code seen}, or beyond what another has seen. */
  void watch(long seen, Runnable watch) {
    synchronized (this) {
      watches.add(watch);
      leastSeen = Math.min(leastSeen, seen);
    }
    if (value > seen) {
      unwatch(watch);
      watch.run();
    }
  }

  synchronized void unwatch(Runnable watch) {
    watches.remove(watch);
    if (watches.isEmpty()) {
      leastSeen = Long.MAX_VALUE;
    }
  }

  private synchronized List<Runnable> takeWatches() {
    List<Runnable> taken = List.copyOf(watches);
    crowded = taken.size() > MAX_UNCROWDED_WATCHES;
    watches.clear();
    leastSeen = Long.MAX_VALUE;
    return taken;
  }
}
