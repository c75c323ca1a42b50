package io.penstock.broker.onesided;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.penstock.protocol.control.ControlRequest.Seen;
import io.penstock.rdma.Pager;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/**
 * The leases that a session sleeps on. A watch stays until its lease moves on, and is then spent,
 * so going to sleep costs only the leases that have moved since the last time, and a client that
 * never sleeps costs the data agents nothing.
 *
 * <p>A client with a pager is paged instead, by the thread that moved the lease, and its watch
 * stays. That costs a data agent a system call, so a lease that is busy or has many watchers spends
 * its watches all the same. Safe for any thread.
 */
final class Watchlist {
  private static final long PAGE_PERIOD_NS = MILLISECONDS.toNanos(1);

  /** A replicated record changes its status twice, and a transaction's marker twice more. */
  private static final int MAX_PAGES_PER_PERIOD = 4;

  private record Watch(Watchlist list, int lease) implements Runnable {
    @Override
    public void run() {
      list.onMoved(this);
    }
  }

  private final Map<Integer, Lease> leases;
  private final LongSupplier clockNs;

  /** The spent watches that the client has not been told of. */
  private Set<Integer> moved = new HashSet<>();

  /** Their watches end when they next run: one that is running now would outlive its removal. */
  private final Set<Integer> withdrawn = new HashSet<>();

  private @Nullable CompletableFuture<List<Integer>> sleeper;

  private Pager.@Nullable Line pager;
  private long periodStartNs;
  private int pagesInPeriod;

  Watchlist(Map<Integer, Lease> leases, LongSupplier clockNs) {
    this.leases = leases;
    this.clockNs = clockNs;
    periodStartNs = clockNs.getAsLong();
  }

  /**
   * Adds watches. Completes with the leases that have moved on once there are any, or with none
   * when the next wait begins.
   *
   * @param pager what serves all watches from now on, if the client listens to one
   */
  CompletableFuture<List<Integer>> await(List<Seen> seen, Pager.@Nullable Line pager) {
    synchronized (this) {
      stopWaiting();
      this.pager = pager;
    }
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
    Progress progress = progressOf(seen.lease());
    if (seen.progress() == Seen.WITHDRAWN) {
      withdraw(seen.lease());
    } else if (progress != null) {
      disregard(seen.lease());
      watch(progress, seen.progress(), new Watch(this, seen.lease()));
    }
  }

  private void watch(Progress progress, long seen, Watch watch) {
    progress.watch(seen, watch);
    if (!leases.containsKey(watch.lease())) { // The session agent has released it meanwhile.
      progress.unwatch(watch);
      disregard(watch.lease());
    }
  }

  private @Nullable Progress progressOf(int number) {
    Lease lease = leases.get(number);
    return lease == null ? null : lease.progress();
  }

  private synchronized void disregard(int lease) {
    moved.remove(lease);
    withdrawn.remove(lease);
  }

  private synchronized void withdraw(int lease) {
    if (progressOf(lease) != null) {
      withdrawn.add(lease);
    }
  }

  private synchronized boolean isWithdrawn(int lease) {
    return withdrawn.contains(lease);
  }

  private void onMoved(Watch watch) {
    Progress progress = progressOf(watch.lease());
    if (progress == null || isWithdrawn(watch.lease())) {
      return;
    }
    // Read before the page, or the watch could begin beyond a change that the client has missed.
    long paged = progress.value();
    if (!progress.isCrowded() && tryPage()) {
      watch(progress, paged, watch);
    } else {
      spend(watch.lease());
    }
  }

  private synchronized boolean tryPage() {
    if (pager == null) {
      return false;
    }
    long nowNs = clockNs.getAsLong();
    if (nowNs - periodStartNs >= PAGE_PERIOD_NS) {
      periodStartNs = nowNs;
      pagesInPeriod = 0;
    }
    if (pagesInPeriod == MAX_PAGES_PER_PERIOD) {
      return false;
    }
    pagesInPeriod++;
    pager.page();
    return true;
  }

  private synchronized void spend(int lease) {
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
