package io.penstock.broker.metrics;

import java.util.List;
import java.util.concurrent.TimeUnit;

/** The open transactions that this broker coordinates. */
final class TransactionSeries {
  /** A scrape does without them while a partition of the transactions topic is loading. */
  private static final int PATIENCE_MS = 1000;

  private TransactionSeries() {}

  static void addTo(Scrape scrape, Sources broker) {
    List<Long> startsMs =
        broker
            .transactions()
            .openSinceMs()
            .orTimeout(PATIENCE_MS, TimeUnit.MILLISECONDS)
            .exceptionally(_ -> null)
            .join();
    if (startsMs == null) {
      return;
    }
    long nowMs = System.currentTimeMillis();
    long oldestMs = startsMs.stream().reduce(nowMs, Math::min);
    scrape.gauge("open_transactions", "Transactions that have not ended", startsMs.size());
    scrape.gauge(
        "oldest_transaction_age_seconds",
        "How long the oldest of them has been open",
        TimeUnit.MILLISECONDS.toSeconds(nowMs - oldestMs));
  }
}
