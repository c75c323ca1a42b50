package io.penstock.storage;

/**
 * The topic settings that a log obeys, under Kafka's names and meanings.
 *
 * @param delete whether {@code cleanup.policy} includes delete
 * @param compact whether {@code cleanup.policy} includes compact
 * @param retentionMs negative for no limit
 * @param retentionBytes negative for no limit
 */
public record LogConfig(
    int segmentBytes,
    long segmentMs,
    boolean delete,
    long retentionMs,
    long retentionBytes,
    boolean compact,
    long deleteRetentionMs,
    long minCompactionLagMs,
    long maxCompactionLagMs,
    double minCleanableDirtyRatio,
    long producerIdExpirationMs) {
  private static final long DAY_MS = 86_400_000;

  /** Kafka's defaults. */
  public static final LogConfig DEFAULT =
      new LogConfig(
          1 << 30, 7 * DAY_MS, true, 7 * DAY_MS, -1, false, DAY_MS, 0, Long.MAX_VALUE, 0.5, DAY_MS);

  public LogConfig withSegments(int bytes, long ms) {
    return new LogConfig(
        bytes,
        ms,
        delete,
        retentionMs,
        retentionBytes,
        compact,
        deleteRetentionMs,
        minCompactionLagMs,
        maxCompactionLagMs,
        minCleanableDirtyRatio,
        producerIdExpirationMs);
  }

  public LogConfig withRetention(long ms, long bytes) {
    return new LogConfig(
        segmentBytes,
        segmentMs,
        true,
        ms,
        bytes,
        compact,
        deleteRetentionMs,
        minCompactionLagMs,
        maxCompactionLagMs,
        minCleanableDirtyRatio,
        producerIdExpirationMs);
  }

  /** These settings with {@code cleanup.policy=compact}. */
  public LogConfig withCompaction(long tombstoneMs, double dirtyRatio) {
    return new LogConfig(
        segmentBytes,
        segmentMs,
        false,
        retentionMs,
        retentionBytes,
        true,
        tombstoneMs,
        minCompactionLagMs,
        maxCompactionLagMs,
        dirtyRatio,
        producerIdExpirationMs);
  }
}
