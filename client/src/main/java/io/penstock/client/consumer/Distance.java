package io.penstock.client.consumer;

import io.penstock.link.counts.Sampling;
import io.penstock.link.counts.Summary;
import io.penstock.link.counts.Tally;

/**
 * The offsets between a position and one end of its log: a lag or a lead. The consumer's thread
 * measures it, and any may read. One that was not measured of late still has its last value.
 */
final class Distance {
  private final Tally recent;
  private double latest = Double.NaN;

  Distance(Sampling sampling) {
    recent = new Tally(sampling);
  }

  /** A negative distance is an unknown one. */
  void set(long offsets, long nowNs) {
    if (offsets < 0) {
      latest = Double.NaN;
    } else {
      latest = (double) offsets;
      recent.add(nowNs, latest);
    }
  }

  double latest() {
    return latest;
  }

  Summary read() {
    Summary seen = recent.read();
    double last = latest;
    return seen.count() > 0 || Double.isNaN(last)
        ? seen
        : new Summary(1, last, 1, last, last, last, seen.seconds());
  }
}
