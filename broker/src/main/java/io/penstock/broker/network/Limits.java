package io.penstock.broker.network;

import io.penstock.broker.config.Settings;
import java.util.concurrent.TimeUnit;

/** The limits that every connection is held to. */
record Limits(MemoryBudget memory, int maxRequestBytes, long maxIdleNs) {
  static Limits from(Settings settings) {
    long budgetBytes = NetworkSettings.queuedMaxBytes(settings);
    long idleMs = settings.get(NetworkSettings.MAX_IDLE_MS);
    return new Limits(
        new MemoryBudget(budgetBytes),
        (int) Math.min(settings.get(NetworkSettings.REQUEST_MAX_BYTES), budgetBytes),
        idleMs > 0 ? TimeUnit.MILLISECONDS.toNanos(idleMs) : Long.MAX_VALUE);
  }
}
