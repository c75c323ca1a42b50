package io.penstock.console.cluster;

import static org.apache.kafka.clients.CommonClientConfigs.DEFAULT_API_TIMEOUT_MS_CONFIG;
import static org.apache.kafka.clients.CommonClientConfigs.REQUEST_TIMEOUT_MS_CONFIG;

import io.penstock.console.page.Timeline;
import io.penstock.console.page.Trouble;
import io.penstock.operations.cluster.ClusterStatus;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.common.Node;
import org.jspecify.annotations.Nullable;

/**
 * Checks the cluster on its timeline's thread. Pages only read the last result, so they open at
 * once however large or dead the cluster is, and ten of them cost it no more than one.
 */
final class ClusterMonitor implements AutoCloseable {
  static final String THROUGHPUT = "All topics";

  private static final int DEFAULT_TIMEOUT_MS = 20_000;
  private static final int MAX_EVENTS = 10;

  /** An older result is from before the timeline rested. */
  private static final Duration FRESH = Duration.ofSeconds(30);

  private static final Duration FRESH_WAIT = Duration.ofSeconds(1);

  private final Timeline timeline = new Timeline(this::check);
  private final Admin admin;
  private final Examiner examiner;
  private final Pinger pinger;
  private final Duration pingWait;

  /** Also of the brokers that are down, whose addresses the cluster no longer gives. */
  private final Map<Integer, Node> addresses = new HashMap<>();

  private int failuresInARow;

  // The fields above are the sampling thread's. These are guarded by this.
  private final Deque<ClusterPage.Event> events = new ArrayDeque<>();
  private @Nullable Checkup checkup;
  private Trouble whyNone = new Trouble(503, "Asking the cluster", "It has not answered yet.");
  private long checkedNs = System.nanoTime() - FRESH.toNanos();

  ClusterMonitor(Map<String, Object> settings) {
    // Sooner than a page gives up: a frozen broker must not freeze the picture.
    Object given = settings.getOrDefault(DEFAULT_API_TIMEOUT_MS_CONFIG, DEFAULT_TIMEOUT_MS);
    int timeoutMs = Math.max(DEFAULT_TIMEOUT_MS, Integer.parseInt(given.toString().strip())) / 4;
    settings.put(DEFAULT_API_TIMEOUT_MS_CONFIG, timeoutMs);
    settings.put(REQUEST_TIMEOUT_MS_CONFIG, timeoutMs / 2);
    pingWait = Duration.ofMillis(timeoutMs / 2);
    pinger = new Pinger(settings);
    try {
      admin = Admin.create(settings);
    } catch (RuntimeException e) {
      pinger.close();
      throw e;
    }
    examiner = new Examiner(admin);
  }

  static String nameOf(int broker) {
    return "Broker " + broker;
  }

  Timeline timeline() {
    return timeline.watched();
  }

  /** Null while there is nothing fresh to show, after a short wait for it. */
  synchronized @Nullable Checkup checkup() throws InterruptedException {
    long deadlineNs = System.nanoTime() + FRESH_WAIT.toNanos();
    while (!isFresh() && deadlineNs - System.nanoTime() > 0) {
      TimeUnit.NANOSECONDS.timedWait(this, deadlineNs - System.nanoTime());
    }
    return isFresh() ? checkup : null;
  }

  synchronized Trouble whyNone() {
    return whyNone;
  }

  /** The newest first. */
  synchronized List<ClusterPage.Event> events() {
    return List.copyOf(events);
  }

  @Override
  public void close() {
    timeline.close();
    admin.close(Duration.ZERO);
    pinger.close();
  }

  private Map<String, Number> check() throws InterruptedException {
    Map<Integer, Double> roundTripMs = pinger.ping(addresses.values(), pingWait);
    Set<Integer> silent = new HashSet<>(addresses.keySet());
    silent.removeAll(roundTripMs.keySet());
    Map<String, Number> figures = new HashMap<>();
    roundTripMs.forEach((broker, ms) -> figures.put(nameOf(broker), ms));
    Checkup last = last();
    if (last != null && !last.silent().containsAll(silent)) {
      // At once: the rest may now wait for its timeout.
      publish(new Checkup(last.known(), roundTripMs, silent, last.trouble()));
    }
    try {
      Checkup.Description known = examiner.describe(silent);
      learnAddresses(known.status());
      failuresInARow = 0;
      publish(new Checkup(known, roundTripMs, silent, null));
      var rates = known.recordsPerSecond().values();
      if (!rates.isEmpty() || known.status().partitions() == 0) {
        figures.put(THROUGHPUT, rates.stream().mapToLong(Long::longValue).sum());
      }
    } catch (ExecutionException | RuntimeException e) {
      if (last == null) {
        failedFirst(Trouble.of(e));
      } else {
        var failed = new Checkup(last.known(), roundTripMs, silent, Trouble.of(e));
        // One failure may be a call that went to a frozen broker, while the others serve.
        if (++failuresInARow > 1 || failed.lacksMajority()) {
          publish(failed);
        }
      }
    }
    return figures;
  }

  private void learnAddresses(ClusterStatus status)
      throws ExecutionException, InterruptedException {
    admin.describeCluster().nodes().get().forEach(node -> addresses.put(node.id(), node));
    addresses.keySet().retainAll(status.brokers().stream().map(ClusterStatus.Broker::id).toList());
  }

  private synchronized void publish(Checkup now) {
    if (checkup != null && isFresh()) {
      for (String change : Diagnosis.changes(checkup, now)) {
        events.addFirst(new ClusterPage.Event(Instant.now(), change));
      }
    }
    while (events.size() > MAX_EVENTS) {
      events.removeLast();
    }
    checkup = now;
    checkedNs = System.nanoTime();
    notifyAll();
  }

  private synchronized void failedFirst(Trouble trouble) {
    whyNone = trouble;
  }

  private synchronized @Nullable Checkup last() {
    return checkup;
  }

  private synchronized boolean isFresh() {
    return System.nanoTime() - checkedNs < FRESH.toNanos();
  }
}
