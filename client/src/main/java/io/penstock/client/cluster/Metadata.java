package io.penstock.client.cluster;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.penstock.link.Parker;
import io.penstock.link.config.ClientSettings;
import io.penstock.link.network.Brokers;
import io.penstock.link.network.Failures;
import io.penstock.link.wire.MetadataApi;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArraySet;
import java.util.concurrent.Future;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Predicate;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.Node;
import org.apache.kafka.common.errors.NetworkException;
import org.apache.kafka.common.errors.RetriableException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Keeps a {@link ClusterView} of the watched topics current. Safe for any thread; all but {@link
 * #await} return at once.
 *
 * <p>A broker that is slow to answer is not waited for: the next one is asked as well, and becomes
 * the first choice if it answers. That is what lets a client leave a frozen leader long before a
 * request would time out.
 */
public final class Metadata {
  private static final Logger LOG = LoggerFactory.getLogger(Metadata.class);
  private static final long HEDGE_AFTER_MS = 300;
  private static final long MIN_INTERVAL_MS = 10;

  private final ClientSettings settings;
  private final Brokers brokers;
  private final ScheduledExecutorService scheduler;
  private final Map<String, Integer> watchers = new ConcurrentHashMap<>();
  private final Set<Runnable> listeners = new CopyOnWriteArraySet<>();
  private final AtomicBoolean wanted = new AtomicBoolean();
  private volatile ClusterView view = ClusterView.EMPTY;
  private volatile long viewNs;
  private volatile Node responsive;
  private volatile @Nullable KafkaException lastFailure;

  // The rest belongs to the network thread.
  private final Set<Node> awaited = new HashSet<>();
  private @Nullable Future<?> timer;
  private long timerDueNs;
  private long lastAskedNs;
  private long asked;
  private long newestAnswered;
  private int failuresInARow;
  private int turn;

  public Metadata(ClientSettings settings, Brokers brokers, ScheduledExecutorService scheduler) {
    this.settings = settings;
    this.brokers = brokers;
    this.scheduler = scheduler;
    this.responsive = settings.bootstrapServers().get(0);
    this.lastAskedNs = System.nanoTime() - MILLISECONDS.toNanos(settings.retryBackoffMs());
  }

  public ClusterView view() {
    return view;
  }

  /** How old the view is; NaN before a broker has answered. */
  public double ageSeconds() {
    return view.brokers().isEmpty() ? Double.NaN : (System.nanoTime() - viewNs) / 1e9;
  }

  /** The broker that answered last, or one that it named, for requests that any broker serves. */
  public Node responsiveBroker() {
    return responsive;
  }

  /** Adds a topic to the view until a matching {@link #unwatch}. */
  public void watch(String topic) {
    if (watchers.merge(topic, 1, Integer::sum) == 1) {
      onNetworkThread(() -> askWithin(0));
    }
  }

  public void unwatch(String topic) {
    watchers.computeIfPresent(topic, (name, count) -> count == 1 ? null : count - 1);
  }

  /** Runs a quick task on the network thread after each answer, changed or not. */
  public void addListener(Runnable listener) {
    listeners.add(listener);
  }

  public void removeListener(Runnable listener) {
    listeners.remove(listener);
  }

  /** Asks again, at most once per {@code retry.backoff.ms}. Cheap to repeat. */
  public void refresh() {
    if (!wanted.get() && wanted.compareAndSet(false, true)) {
      onNetworkThread(
          () -> {
            long sinceMs = NANOSECONDS.toMillis(System.nanoTime() - lastAskedNs);
            if (failuresInARow == 0) {
              askWithin(Math.max(settings.retryBackoffMs(), MIN_INTERVAL_MS) - sinceMs);
            }
          });
    }
  }

  /**
   * Refreshes until a view satisfies a condition, which may throw to end the wait.
   *
   * @return null if none did in time
   */
  public @Nullable ClusterView await(Predicate<ClusterView> condition, long timeoutMs) {
    Parker parker = new Parker();
    addListener(parker);
    try {
      long startNs = System.nanoTime();
      while (true) {
        ClusterView current = view;
        long leftNs = MILLISECONDS.toNanos(timeoutMs) - (System.nanoTime() - startNs);
        if (condition.test(current)) {
          return current;
        } else if (leftNs <= 0) {
          return null;
        }
        refresh();
        parker.park(Math.min(leftNs, MILLISECONDS.toNanos(HEDGE_AFTER_MS)));
      }
    } finally {
      removeListener(parker);
    }
  }

  /** A sentence, with a space before it, on why no broker answers; empty if one does. */
  public String diagnosis() {
    KafkaException failure = lastFailure;
    return failure == null ? "" : " " + failure.getMessage() + ".";
  }

  private void onNetworkThread(Runnable task) {
    try {
      scheduler.execute(task);
    } catch (RejectedExecutionException e) {
      LOG.debug("No metadata is fetched once the client is closed", e);
    }
  }

  /** Brings the one timer forward if it is due later. */
  private void askWithin(long delayMs) {
    long delayNs = MILLISECONDS.toNanos(Math.min(Math.max(delayMs, 0), Integer.MAX_VALUE));
    long dueNs = System.nanoTime() + delayNs;
    if (timer == null || dueNs - timerDueNs < 0) {
      cancelTimer();
      timerDueNs = dueNs;
      timer = scheduler.schedule(this::ask, delayNs, NANOSECONDS);
    }
  }

  private void cancelTimer() {
    if (timer != null) {
      timer.cancel(false);
      timer = null;
    }
  }

  private void ask() {
    timer = null;
    askWithin(HEDGE_AFTER_MS);
    Node broker = nextBroker();
    if (broker == null) {
      return;
    }
    wanted.set(false);
    lastAskedNs = System.nanoTime();
    awaited.add(broker);
    long number = ++asked;
    Set<String> topics = Set.copyOf(watchers.keySet());
    var unused =
        brokers
            .call(broker, MetadataApi.call(topics, settings.allowAutoCreateTopics()))
            .whenCompleteAsync(
                (reply, failure) -> {
                  awaited.remove(broker);
                  if (number < newestAnswered) {
                    return;
                  } else if (failure != null) {
                    onFailure(Failures.unwrap(failure));
                  } else if (reply.brokers().isEmpty()) {
                    onFailure(new NetworkException("No broker of the cluster is ready yet"));
                  } else {
                    newestAnswered = number;
                    onReply(broker, topics, reply);
                  }
                  listeners.forEach(Runnable::run);
                },
                scheduler);
  }

  private @Nullable Node nextBroker() {
    if (failuresInARow == 0 && !awaited.contains(responsive)) {
      return responsive;
    }
    // The bootstrap servers stay on the list, since every known broker may have moved.
    List<Node> candidates = new ArrayList<>(view.brokers());
    candidates.addAll(settings.bootstrapServers());
    candidates.removeIf(node -> awaited.stream().anyMatch(busy -> isSameAddress(busy, node)));
    return candidates.isEmpty() ? null : candidates.get(Math.floorMod(turn++, candidates.size()));
  }

  private static boolean isSameAddress(Node one, Node other) {
    return one.port() == other.port() && one.host().equals(other.host());
  }

  private void onReply(Node broker, Set<String> topics, MetadataApi.Reply reply) {
    viewNs = System.nanoTime();
    view = view.updatedWith(reply);
    responsive = nextToAsk(broker);
    lastFailure = null;
    failuresInARow = 0;
    cancelTimer();
    if (!topics.containsAll(watchers.keySet())) {
      askWithin(0);
    } else {
      long delayMs = wanted.get() ? settings.retryBackoffMs() : settings.metadataMaxAgeMs();
      askWithin(Math.max(delayMs, MIN_INTERVAL_MS));
    }
  }

  /** A broker that is cut off from its peers still answers, but leaves itself out of the list. */
  private Node nextToAsk(Node answered) {
    List<Node> listed = List.copyOf(view.brokers());
    return listed.stream().anyMatch(node -> isSameAddress(node, answered))
        ? answered
        : listed.get(Math.floorMod(turn++, listed.size()));
  }

  private void onFailure(KafkaException failure) {
    lastFailure = failure;
    if (!(failure instanceof RetriableException)) {
      view = view.failedWith(failure);
    }
    // Every address gets a quick try before the first pause.
    int addresses = view.brokers().size() + settings.bootstrapServers().size();
    int rounds = ++failuresInARow / addresses;
    if (failuresInARow == 2 * addresses) {
      LOG.warn("No broker answers; still trying. {}", failure.getMessage());
    }
    long backoffMs = settings.reconnectBackoffMs() << Math.min(rounds, 16) >> 1;
    cancelTimer();
    askWithin(
        rounds == 0
            ? 0
            : Math.max(Math.min(backoffMs, settings.reconnectBackoffMaxMs()), MIN_INTERVAL_MS));
  }
}
