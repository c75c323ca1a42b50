package io.penstock.link;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import io.penstock.link.config.ClientSettings;
import io.penstock.link.network.Failures;
import io.penstock.link.network.Futures;
import io.penstock.protocol.control.PassedOver;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.concurrent.RejectedExecutionException;
import java.util.function.Function;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.Node;
import org.apache.kafka.common.errors.RetriableException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Keeps a link to one broker on the best transport that works: it reconnects with back-off, falls
 * to a slower transport, and keeps trying the faster ones in the background. It is used by the
 * thread that uses the link, and never waits.
 */
public final class Route<L extends Link> implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(Route.class);

  private static final long FIRST_PROBE_MS = 500;
  private static final long MAX_PROBE_AFTER_LOSS_MS = 8000;
  private static final long MAX_PROBE_MS = 60_000;

  /** A link that lasts this long resets the back-off; one that fails at once does not. */
  private static final long STABLE_NS = SECONDS.toNanos(1);

  /** A broker that dies in mid-handshake looks like a missing transport, but only once. */
  private static final int REFUSALS_BEFORE_FAILING = 3;

  /** Two reasons of this length fit an explanation, in any script. */
  private static final int MAX_REASON_CHARS = 600;

  /** A link, and the index of its connector. */
  private record Opened<L>(L link, int rank) {}

  private final Links links;
  private final Node broker;
  private final Function<Connector, CompletableFuture<L>> opener;
  private final Runnable wakeup;

  /** What the attempt has given up on so far, fastest first. Filled on any thread. */
  private final Map<Transport, TransportUnavailableException> passedOver =
      new ConcurrentSkipListMap<>();

  private volatile @Nullable L link;
  private volatile @Nullable CompletableFuture<Opened<L>> attempt;
  private volatile boolean closed;
  private @Nullable KafkaException lastFailure;
  private int rank;
  private long openedNs;
  private int failures;
  private int refusals;
  private long probeMs = FIRST_PROBE_MS;
  private long maxProbeMs = MAX_PROBE_MS;

  Route(
      Links links, Node broker, Function<Connector, CompletableFuture<L>> opener, Runnable wakeup) {
    this.links = links;
    this.broker = broker;
    this.opener = opener;
    this.wakeup = wakeup;
    start(0, links.connectors().size(), 0);
  }

  /** As {@link #link(boolean)}, for a user that can switch at any time. */
  public @Nullable L link() {
    return link(true);
  }

  /**
   * The link, or null while there is none. An instance other than the last one is new, and the last
   * one has been closed.
   *
   * @param maySwitch whether a working link may be exchanged for a faster one now
   * @throws KafkaException if retrying is unlikely to help: the broker refuses the client, or a
   *     transport named outright is unavailable. The route still tries again later.
   */
  public @Nullable L link(boolean maySwitch) {
    CompletableFuture<Opened<L>> pending = attempt;
    if (pending != null && pending.isDone() && !closed) {
      if (pending.isCompletedExceptionally()) {
        onAttemptFailed(Futures.failureNow(pending));
      } else if (link == null || maySwitch) {
        adopt(Futures.resultNow(pending));
      }
    }
    return link;
  }

  /** Whether a faster link is waiting for {@code link(true)}. */
  public boolean hasFasterLink() {
    CompletableFuture<Opened<L>> pending = attempt;
    return pending != null && Futures.hasSucceeded(pending) && link != null;
  }

  /** Why there is no link, if known. */
  public @Nullable KafkaException lastFailure() {
    return lastFailure;
  }

  /**
   * Closes the link after it has thrown, and starts on another.
   *
   * @throws KafkaException as {@link #link(boolean)} does
   */
  public void fail(KafkaException cause) {
    L failed = link;
    if (failed == null) {
      return;
    }
    link = null;
    links.close(failed);
    abandonAttempt();
    LOG.debug("The {} link to broker {} failed", failed.transport(), broker.id(), cause);
    long livedNs = System.nanoTime() - openedNs;
    if (livedNs > STABLE_NS) {
      failures = 0;
    }
    if (livedNs > MILLISECONDS.toNanos(MAX_PROBE_AFTER_LOSS_MS)) {
      probeMs = FIRST_PROBE_MS;
      // Not sooner: on a slow host a link may live for seconds before its first grant is refused.
      refusals = 0;
    }
    maxProbeMs = MAX_PROBE_AFTER_LOSS_MS;
    int count = links.connectors().size();
    if (cause instanceof TransportUnavailableException unavailable && rank + 1 < count) {
      passOver(failed.transport(), unavailable);
      start(rank + 1, count, 0);
    } else {
      reconnect(cause);
    }
  }

  private void adopt(Opened<L> opened) {
    L slower = link;
    if (slower != null) {
      links.close(slower);
      links.announceReturn(broker, opened.link().transport());
    } else if (opened.rank() > 0) {
      links.explain(broker, opened.link().transport(), passedOver);
    }
    if (opened.link().isPenstock() && !passedOver.isEmpty()) {
      opened.link().explain(passedOver.entrySet().stream().map(Route::inWords).toList());
    }
    passedOver.clear();
    link = opened.link();
    links.use(opened.link());
    attempt = null;
    lastFailure = null;
    rank = opened.rank();
    openedNs = System.nanoTime();
    if (rank > 0 && opened.link().isPenstock()) {
      probe();
    }
  }

  private static PassedOver inWords(Map.Entry<Transport, TransportUnavailableException> faster) {
    String message = String.valueOf(faster.getValue().getMessage());
    return new PassedOver(
        faster.getKey().toString(),
        faster.getValue().reason().name().toLowerCase(Locale.ROOT),
        message.substring(0, Math.min(message.length(), MAX_REASON_CHARS)));
  }

  private void passOver(Transport transport, TransportUnavailableException why) {
    links.countFallback(transport, why);
    passedOver.put(transport, why);
  }

  private void onAttemptFailed(KafkaException cause) {
    if (link == null) {
      reconnect(cause);
    } else {
      LOG.debug("Still no faster transport to broker {}", broker.id(), cause);
      probe();
    }
  }

  private void probe() {
    start(0, rank, probeMs);
    probeMs = Math.min(2 * probeMs, maxProbeMs);
  }

  private void reconnect(KafkaException cause) {
    lastFailure = cause;
    passedOver.clear();
    ClientSettings settings = links.settings();
    long backoffMs = settings.reconnectBackoffMs() << Math.min(failures++, 16);
    start(
        0,
        links.connectors().size(),
        Math.max(1, Math.min(backoffMs, settings.reconnectBackoffMaxMs())));
    boolean refused = cause instanceof TransportUnavailableException;
    refusals = refused ? refusals + 1 : 0;
    if (refused ? refusals >= REFUSALS_BEFORE_FAILING : !(cause instanceof RetriableException)) {
      throw cause;
    }
  }

  /** Tries the connectors from one rank up to, but not including, another. */
  private void start(int fromRank, int toRank, long delayMs) {
    CompletableFuture<Opened<L>> result = new CompletableFuture<>();
    boolean probing = link != null;
    attempt = result;
    try {
      var unused =
          links
              .scheduler()
              .schedule(() -> open(fromRank, toRank, probing, result), delayMs, MILLISECONDS);
    } catch (RejectedExecutionException e) {
      throw new IllegalStateException("The client is closed", e);
    }
  }

  private void open(int at, int toRank, boolean probing, CompletableFuture<Opened<L>> result) {
    if (closed || result.isDone()) {
      return;
    }
    Connector connector = links.connectors().get(at);
    var unused =
        CompletableFuture.completedFuture(connector)
            .thenCompose(opener)
            .whenComplete(
                (opened, failure) -> {
                  if (failure == null) {
                    if (!result.complete(new Opened<>(opened, at)) || closed) {
                      opened.close();
                    }
                  } else if (Failures.unwrap(failure) instanceof TransportUnavailableException why
                      && at + 1 < toRank) {
                    if (!probing) {
                      passOver(connector.transport(), why);
                    }
                    open(at + 1, toRank, probing, result);
                    return;
                  } else {
                    result.completeExceptionally(failure);
                  }
                  wakeup.run();
                });
  }

  private void abandonAttempt() {
    CompletableFuture<Opened<L>> pending = attempt;
    attempt = null;
    if (pending != null && !pending.cancel(false) && !pending.isCompletedExceptionally()) {
      Futures.resultNow(pending).link().close();
    }
  }

  /** Closes the link, and any that is still being opened. */
  @Override
  public void close() {
    closed = true;
    abandonAttempt();
    L open = link;
    link = null;
    if (open != null) {
      links.close(open);
    }
  }
}
