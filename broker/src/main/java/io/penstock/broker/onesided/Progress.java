package io.penstock.broker.onesided;

import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;

/**
 * A number that grows as the broker changes a leased piece of memory, so that a client which has
 * gone to sleep on that memory can be woken. While nobody sleeps it costs one store and one load.
 */
final class Progress {
  private final Set<CompletableFuture<Void>> sleepers = new HashSet<>();

  // Each side writes its own field and then reads the other's, so no wake-up is lost.
  private volatile long value;
  private volatile boolean watched;

  void advanceTo(long newValue) {
    value = newValue;
    if (watched) {
      takeSleepers().forEach(sleeper -> sleeper.complete(null));
    }
  }

  /** Completes {@code sleeper} once the number is beyond {@code seen}, or a little before. */
  void watch(long seen, CompletableFuture<Void> sleeper) {
    synchronized (this) {
      sleepers.add(sleeper);
      watched = true;
    }
    if (value > seen) {
      sleeper.complete(null);
    }
  }

  @SuppressWarnings(
      "CollectionUndefinedEquality") // A future is equal only to itself, as it should be here.
  synchronized void unwatch(CompletableFuture<Void> sleeper) {
    sleepers.remove(sleeper);
    watched = !sleepers.isEmpty();
  }

  private synchronized List<CompletableFuture<Void>> takeSleepers() {
    List<CompletableFuture<Void>> taken = List.copyOf(sleepers);
    sleepers.clear();
    watched = false;
    return taken;
  }
}
