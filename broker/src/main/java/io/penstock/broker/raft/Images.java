package io.penstock.broker.raft;

import io.penstock.broker.metadata.ClusterImage;
import io.penstock.broker.metadata.MetadataListener;
import io.penstock.broker.thread.Runner;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The newest committed image that this broker has, from its own Raft log or from the leader, and
 * its delivery to listeners. They run on a thread of their own, so that none can hold up Raft.
 */
final class Images implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(Images.class);
  private static final int MAX_RECENT_RECORDS = 10_000;

  private record Waiter(long version, CompletableFuture<Void> reached) {}

  private final ExecutorService thread;
  private final AtomicBoolean deliveryDue = new AtomicBoolean();
  private final Set<Waiter> waiters = ConcurrentHashMap.newKeySet();

  // Guarded by this.
  private final ArrayDeque<Change> recent = new ArrayDeque<>();
  private int recentRecords;
  private volatile ClusterImage latest = ClusterImage.EMPTY;

  // Guarded by listeners.
  private final List<MetadataListener> listeners = new ArrayList<>();
  private volatile ClusterImage current = ClusterImage.EMPTY;
  private volatile long deliveredVersion;

  Images(int nodeId) {
    thread =
        Executors.newSingleThreadExecutor(
            Thread.ofPlatform().name("penstock-images-" + nodeId).daemon().factory());
  }

  /** The newest image, which the listeners may have yet to hear. */
  ClusterImage latest() {
    return latest;
  }

  /** The image that the listeners have heard or are hearing. */
  ClusterImage current() {
    return current;
  }

  long deliveredVersion() {
    return deliveredVersion;
  }

  /** Takes an image and the changes that led to it, if known. An older image is ignored. */
  synchronized void offer(ClusterImage image, List<Change> changes) {
    if (image.version() <= latest.version()) {
      return;
    }
    if (changes.isEmpty() || changes.getFirst().baseVersion() != latest.version()) {
      recent.clear();
      recentRecords = 0;
    }
    for (Change change : changes) {
      recent.add(change);
      recentRecords += change.records().size();
    }
    while (recentRecords > MAX_RECENT_RECORDS) {
      recentRecords -= recent.remove().records().size();
    }
    latest = image;
    if (!thread.isShutdown() && deliveryDue.compareAndSet(false, true)) {
      thread.execute(this::deliver);
    }
  }

  /** The changes after a version, or null if they are no longer all remembered. */
  synchronized @Nullable List<Change> changesSince(long version) {
    if (version < latest.version() - recent.size()) {
      return null;
    }
    return recent.stream().filter(change -> change.baseVersion() >= version).toList();
  }

  void addListener(MetadataListener listener) {
    synchronized (listeners) {
      listener.onImage(ClusterImage.EMPTY, current);
      listeners.add(listener);
    }
  }

  /** Completes once the listeners have heard the version. Completing it early gives up the wait. */
  CompletableFuture<Void> reach(long version) {
    CompletableFuture<Void> reached = new CompletableFuture<>();
    Waiter waiter = new Waiter(version, reached);
    waiters.add(waiter);
    var _ = reached.whenComplete((_, _) -> waiters.remove(waiter));
    if (deliveredVersion >= version) {
      reached.complete(null);
    } else if (thread.isShutdown()) {
      reached.completeExceptionally(CallFailures.stopping());
    }
    return reached;
  }

  private void deliver() {
    deliveryDue.set(false);
    synchronized (listeners) {
      ClusterImage previous = current;
      ClusterImage next = latest;
      if (next.version() == previous.version()) {
        return;
      }
      current = next;
      for (MetadataListener listener : List.copyOf(listeners)) {
        Runner.attempt(
            () -> listener.onImage(previous, next),
            failure ->
                LOG.error("A listener failed on metadata version {}", next.version(), failure));
      }
      deliveredVersion = next.version();
    }
    for (Waiter waiter : waiters) {
      if (waiter.version() <= deliveredVersion) {
        waiter.reached().complete(null);
      }
    }
  }

  @Override
  public void close() {
    synchronized (this) {
      thread.shutdown();
    }
    thread.close();
    waiters.forEach(waiter -> waiter.reached().completeExceptionally(CallFailures.stopping()));
  }
}
