package io.penstock.broker.security;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import io.penstock.broker.thread.Runner;
import java.io.IOException;
import java.nio.file.FileSystemException;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.locks.LockSupport;
import org.apache.kafka.common.config.ConfigException;
import org.jose4j.jwk.JsonWebKey;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The keys that sign tokens. A thread of their own reads them again, by the clock and when a token
 * names a new one. While their source fails, the last keys stay in use.
 */
final class SigningKeys implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(SigningKeys.class);

  /** Anyone can name a key that does not exist, and must not flood the provider that way. */
  private static final long MIN_GAP_NS = SECONDS.toNanos(1);

  /** Within the 5 s that a follower allows for its login. */
  private static final long MAX_WAIT_MS = 4000;

  /** When the keys are read again. */
  record Pace(long refreshMs, long backoffMs, long maxBackoffMs) {}

  private final KeySource source;
  private final Pace pace;
  private final Runner runner = new Runner("penstock-keys", this::turn, () -> {});

  /** What logins wait for. The read that completes it began after they asked. */
  private final AtomicReference<@Nullable CompletableFuture<Boolean>> wanted =
      new AtomicReference<>();

  private volatile List<JsonWebKey> keys;
  private volatile boolean closed;
  private long dueNs;
  private long earliestNs = System.nanoTime();

  /** 0 while reads succeed. */
  private long backoffMs;

  /**
   * Reads the keys for the first time.
   *
   * @throws ConfigException if there are none to be had
   */
  SigningKeys(KeySource source, Pace pace) {
    this.source = source;
    this.pace = pace;
    try {
      keys = source.read();
    } catch (IOException e) {
      throw new ConfigException(cannotRead(e));
    }
    if (keys.isEmpty()) {
      throw new ConfigException(cannotRead(new IOException("it holds no public key")));
    }
    dueNs = System.nanoTime() + MILLISECONDS.toNanos(pace.refreshMs());
  }

  void start() {
    runner.start();
  }

  List<JsonWebKey> current() {
    return keys;
  }

  /** Completes once the key is known, or has been looked for, or that has taken too long. */
  CompletableFuture<?> lookFor(String keyId) {
    if (keys.stream().anyMatch(key -> keyId.equals(key.getKeyId()))) {
      return CompletableFuture.completedFuture(true);
    }
    var read = wanted.updateAndGet(open -> open == null ? new CompletableFuture<>() : open);
    runner.unpark();
    return requireNonNull(read).copy().completeOnTimeout(false, MAX_WAIT_MS, MILLISECONDS);
  }

  private boolean turn() {
    long waitNs = dueNs - System.nanoTime();
    if (wanted.get() != null) {
      waitNs = Math.min(waitNs, earliestNs - System.nanoTime());
    }
    if (waitNs > 0) {
      LockSupport.parkNanos(waitNs);
    } else {
      CompletableFuture<Boolean> waiting = wanted.getAndSet(null);
      refresh();
      if (waiting != null) {
        waiting.complete(true);
      }
    }
    return !closed;
  }

  private void refresh() {
    try {
      keys = source.read();
      if (backoffMs > 0) {
        LOG.info("Read the keys at {} again", source.url());
      }
      backoffMs = 0;
    } catch (IOException e) {
      if (backoffMs == 0 && !closed) {
        LOG.warn("{}; the last keys stay in use", cannotRead(e));
      }
      backoffMs = Math.min(Math.max(pace.backoffMs(), 2 * backoffMs), pace.maxBackoffMs());
    }
    long nowNs = System.nanoTime();
    dueNs = nowNs + MILLISECONDS.toNanos(backoffMs > 0 ? backoffMs : pace.refreshMs());
    earliestNs = nowNs + Math.max(MIN_GAP_NS, MILLISECONDS.toNanos(backoffMs));
  }

  private String cannotRead(IOException failure) {
    // The message of a missing or forbidden file is only its path.
    Object reason = failure instanceof FileSystemException ? failure : failure.getMessage();
    return "Cannot read the keys at %s (%s): %s"
        .formatted(source.url(), OAuthSettings.KEYS_URL, reason);
  }

  @Override
  public void close() {
    closed = true;
    runner.interrupt();
  }
}
