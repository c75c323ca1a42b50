package io.penstock.broker.partition;

import io.penstock.broker.config.Settings;
import io.penstock.broker.thread.Runner;
import java.util.Collection;
import java.util.Collections;
import java.util.Iterator;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Paces the search for damage: one log at a time, and after each step a pause that pays for it. */
final class Scrub implements Runnable {
  private static final Logger LOG = LoggerFactory.getLogger(Scrub.class);
  private static final long MAX_IDLE_MS = 60_000;

  private final Collection<Replica> replicas;
  private final ScheduledExecutorService threads;
  private final long intervalMs;
  private final long bytesPerSecond;
  private Iterator<Replica> round = Collections.emptyIterator();
  private @Nullable Partition current;

  private Scrub(Settings settings, Collection<Replica> replicas, ScheduledExecutorService threads) {
    this.replicas = replicas;
    this.threads = threads;
    intervalMs = settings.get(PartitionSettings.SCRUB_INTERVAL_MS);
    bytesPerSecond = settings.get(PartitionSettings.SCRUB_BYTES_PER_SECOND);
  }

  /** Works on a live view of the broker's replicas, until the threads are shut down. */
  static void start(
      Settings settings, Collection<Replica> replicas, ScheduledExecutorService threads) {
    Scrub scrub = new Scrub(settings, replicas, threads);
    if (scrub.intervalMs > 0) {
      scrub.beginRound(0);
    }
  }

  @Override
  public void run() {
    long bytes = step();
    while (bytes == 0 && round.hasNext() && !threads.isShutdown()) {
      current = round.next().partition();
      bytes = step();
    }
    if (bytes == 0) {
      beginRound(Math.min(intervalMs, MAX_IDLE_MS));
    } else {
      long pauseNs = (long) (1e9 * bytes / bytesPerSecond);
      var _ = threads.schedule(this, pauseNs, TimeUnit.NANOSECONDS);
    }
  }

  private void beginRound(long delayMs) {
    Runnable begin =
        () -> {
          current = null;
          round = replicas.iterator();
          run();
        };
    var _ = threads.schedule(begin, delayMs, TimeUnit.MILLISECONDS);
  }

  private long step() {
    Partition partition = current;
    if (partition == null || !partition.isOnline()) {
      return 0;
    }
    return Runner.attemptGet(
        () -> partition.log().scrub(System.currentTimeMillis(), intervalMs),
        e -> {
          if (partition.isOnline()) {
            LOG.warn("The scrub of {} will be tried again: {}", partition, e.toString());
          }
          return 0L;
        });
  }
}
