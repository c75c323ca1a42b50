package io.penstock.broker.partition;

import java.lang.invoke.VarHandle;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;

/**
 * A partition's status, read or watched by anyone without locks. The log's writer publishes it: the
 * agent during a term, and otherwise whoever holds the {@link FollowedLog}.
 */
final class StatusBoard {
  private final PartitionStatus current = new PartitionStatus();

  /** Odd while {@link #current} is being written. */
  private final AtomicLong version = new AtomicLong();

  private final Set<Watcher> consumers = ConcurrentHashMap.newKeySet();
  private final Set<Watcher> followers = ConcurrentHashMap.newKeySet();

  /** The status itself, which only its publisher may read. */
  PartitionStatus live() {
    return current;
  }

  @SuppressWarnings("ThreadPriorityCheck") // The agent may have lost this core in mid-write.
  PartitionStatus snapshot() {
    PartitionStatus copy = new PartitionStatus();
    while (true) {
      long before = version.get();
      copy.copyFrom(current);
      VarHandle.acquireFence(); // Or the copy's reads could happen after the version's.
      if ((before & 1) == 0 && version.get() == before) {
        return copy;
      }
      Thread.yield();
    }
  }

  /** Publishes a status, tells the listener and wakes the watchers, if anything has changed. */
  void publish(PartitionStatus next, Partition partition, PartitionListener listener) {
    boolean sameToConsumers = next.looksTheSameToConsumers(current);
    if (sameToConsumers && next.endsAt(current)) {
      return;
    }
    long before = version.getPlain();
    version.setOpaque(before + 1);
    VarHandle.storeStoreFence(); // Or a reader could see new fields under the old version.
    current.copyFrom(next);
    // Volatile: a watcher registers and then reads the status, so either it sees this or we see it.
    version.set(before + 2);
    listener.onStatus(partition, current);
    wake(followers);
    if (!sameToConsumers) {
      wake(consumers);
    }
  }

  Watch watch(ReadLimit limit, Runnable callback) {
    Set<Watcher> watchers = limit == ReadLimit.LOG_END ? followers : consumers;
    Watcher watcher = new Watcher(watchers, callback);
    watchers.add(watcher);
    return watcher;
  }

  private static void wake(Set<Watcher> watchers) {
    if (watchers.isEmpty()) {
      return;
    }
    for (Watcher watcher : watchers.toArray(Watcher[]::new)) {
      if (watchers.remove(watcher)) {
        PartitionListeners.guard(watcher.callback);
      }
    }
  }

  private static final class Watcher implements Watch {
    private final Set<Watcher> home;
    private final Runnable callback;

    Watcher(Set<Watcher> home, Runnable callback) {
      this.home = home;
      this.callback = callback;
    }

    @Override
    public void cancel() {
      home.remove(this);
    }
  }
}
