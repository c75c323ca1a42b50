package io.penstock.broker.onesided;

import io.penstock.protocol.control.ControlRequest.Seen;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * The leases that a session sleeps on. A watch stays until its lease moves on, and is then spent,
 * so going to sleep costs only the leases that have moved since the last time, and a client that
 * never sleeps costs the data agents nothing. Safe for any thread.
 */
final class Watchlist {
  private record Watch(Watchlist list, int lease) implements Runnable {
    @Override
    public void run() {
      list.onMoved(lease);
    }
  }

  private final Map<Integer, Lease> leases;

  /** The spent watches that the client has not been told of. */
  private Set<Integer> moved = new HashSet<>();

  private @Nullable CompletableFuture<List<Integer>> sleeper;

  Watchlist(Map<Integer, Lease> leases) {
    this.leases = leases;
  }

  /**
   * Adds watches. Completes with the leases that have moved on once there are any, or with none
   * when the next wait begins.
   */
  CompletableFuture<List<Integer>> await(List<Seen> seen) {
    stopWaiting();
    seen.forEach(this::watch);
    var woken = new CompletableFuture<List<Integer>>();
    synchronized (this) {
      sleeper = woken;
      wakeIfMoved();
    }
    return woken;
  }

  synchronized void stopWaiting() {
    if (sleeper != null) {
      sleeper.complete(List.of());
      sleeper = null;
    }
  }

  /** For a lease that the session no longer holds. */
  void forget(int number, Lease lease) {
    Progress progress = lease.progress();
    if (progress != null) {
      progress.unwatch(new Watch(this, number));
      disregard(number);
    }
  }

  private void watch(Seen seen) {
    Lease lease = leases.get(seen.lease());
    Progress progress = lease == null ? null : lease.progress();
    if (lease != null && progress != null) {
      disregard(seen.lease());
      progress.watch(seen.progress(), new Watch(this, seen.lease()));
      if (!leases.containsKey(seen.lease())) {
        forget(seen.lease(), lease); // The session agent has released it meanwhile.
      }
    }
  }

  private synchronized void disregard(int lease) {
    moved.remove(lease);
  }

  private synchronized void onMoved(int lease) {
    moved.add(lease);
    wakeIfMoved();
  }

  private void wakeIfMoved() {
    if (sleeper != null && !moved.isEmpty()) {
      sleeper.complete(List.copyOf(moved));
      sleeper = null;
      moved = new HashSet<>(); // A cleared set would keep its largest table, and walk it.
    }
  }
}
