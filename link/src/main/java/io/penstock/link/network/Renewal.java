package io.penstock.link.network;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.penstock.link.counts.SocketCounts;
import java.util.concurrent.Future;
import java.util.concurrent.ThreadLocalRandom;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.errors.AuthenticationException;
import org.apache.kafka.common.errors.NetworkException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Logs one connection in again before its login expires (KIP-368), on the network thread. Kafka's
 * clients wait for their next request to do so. This goes by the clock, because a one-sided session
 * needs its login while it sends none.
 */
final class Renewal {
  private static final Logger LOG = LoggerFactory.getLogger(Renewal.class);

  // Just after a token is refreshed, by default. Spread, since many connections share one token.
  private static final double EARLIEST_SHARE = 0.85;
  private static final double LATEST_SHARE = 0.9;

  /** Kafka refuses a second renewal within a second. It also bounds those of a stale token. */
  private static final long MIN_INTERVAL_MS = 1000;

  private final SocketConnection connection;
  private final SaslLogin login;
  private final SocketCounts counts;
  private @Nullable Future<?> timer;

  private Renewal(SocketConnection connection, SaslLogin login, SocketCounts counts) {
    this.connection = connection;
    this.login = login;
    this.counts = counts;
  }

  /** Keeps up a login that has just been made. A lifetime of 0 has no end. */
  static void start(
      SocketConnection connection, SaslLogin login, SocketCounts counts, long lifetimeMs) {
    Renewal renewal = new Renewal(connection, login, counts);
    renewal.schedule(lifetimeMs, 0);
    var unused = connection.closed().thenRun(renewal::cancel);
  }

  private void schedule(long lifetimeMs, long minDelayMs) {
    if (lifetimeMs > 0) {
      double share = ThreadLocalRandom.current().nextDouble(EARLIEST_SHARE, LATEST_SHARE);
      long delayMs = Math.max(minDelayMs, (long) (lifetimeMs * share));
      timer = connection.scheduler().schedule(this::renew, delayMs, MILLISECONDS);
    }
  }

  private void cancel() {
    if (timer != null) {
      timer.cancel(false);
    }
  }

  private void renew() {
    long startNs = System.nanoTime();
    connection.hold();
    // The handshake may wait behind a JoinGroup for minutes. Other requests notice a dead broker.
    var unused =
        login
            .logIn(connection, BrokerConnection.NO_TIMEOUT)
            .whenCompleteAsync(
                (lifetimeMs, failure) -> {
                  if (failure == null) {
                    onRenewed(startNs, lifetimeMs);
                  } else {
                    onFailure(Failures.unwrap(failure));
                  }
                },
                // As a task of its own, since neither may use the socket in the middle of a read.
                connection.scheduler());
  }

  private void onRenewed(long startNs, long lifetimeMs) {
    long nowNs = System.nanoTime();
    counts.renewedNs.add(nowNs, (double) (nowNs - startNs));
    if (!connection.closed().isDone()) {
      schedule(lifetimeMs, MIN_INTERVAL_MS);
      connection.resume();
    }
  }

  /** Requests are tried again on a new connection, whose login tells whether the refusal stands. */
  private void onFailure(KafkaException cause) {
    if (cause instanceof AuthenticationException) {
      counts.renewalRefused.add(System.nanoTime(), 1);
      LOG.warn("{} refused a new login: {}", connection.remoteAddress(), cause.getMessage());
    }
    connection.fail(new NetworkException("Could not log in again: " + cause.getMessage(), cause));
  }
}
