package io.penstock.link.counts;

/**
 * Cuts time into numbered samples, of which the last few count as recent. All tallies of a client
 * share one, so their summaries cover the same time and can be added or divided.
 */
public record Sampling(long originNs, long sampleNs, int samples) {
  long numberAt(long nowNs) {
    return Math.max(0, nowNs - originNs) / sampleNs;
  }

  long startNs(long number) {
    return originNs + number * sampleNs;
  }

  long firstRecent(long nowNs) {
    return numberAt(nowNs) - samples + 1;
  }

  /** As in Kafka, a young client counts the samples before its start, so that no rate leaps. */
  double recentSeconds(long nowNs) {
    double spanNs = nowNs - startNs(Math.max(0, firstRecent(nowNs)));
    return Math.max(Math.max(spanNs, (samples - 1.0) * sampleNs), 1e6) / 1e9;
  }
}
