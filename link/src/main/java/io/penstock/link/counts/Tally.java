package io.penstock.link.counts;

import java.util.ArrayList;
import java.util.List;

/**
 * The count, sum and extremes of some values. One thread at a time adds to it, with plain stores
 * and a time that it has anyway. It takes the lock only once a sample, to put the last one away.
 *
 * <p>So a reader may see part of the value that is being added: its count, say, and not yet its
 * sum. The next reading has all of it.
 */
public final class Tally {
  private record Sample(long number, Summary values) {}

  private final Sampling sampling;

  // The current sample.
  private long endNs;
  private long count;
  private double sum;
  private double min = Double.POSITIVE_INFINITY;
  private double max = Double.NEGATIVE_INFINITY;

  // Guarded by the lock.
  private long number;
  private long earlierCount;
  private double earlierSum;
  private List<Sample> earlier = List.of();

  public Tally(Sampling sampling) {
    this.sampling = sampling;
    endNs = sampling.startNs(1);
  }

  public void add(long nowNs, double value) {
    if (nowNs - endNs >= 0) {
      beginSample(nowNs);
    }
    if (value < min) {
      min = value;
    }
    if (value > max) {
      max = value;
    }
    sum += value;
    count++;
  }

  private synchronized void beginSample(long nowNs) {
    if (count > 0) {
      List<Sample> kept = new ArrayList<>(earlier);
      kept.add(new Sample(number, current()));
      kept.removeIf(sample -> sample.number() < sampling.firstRecent(nowNs));
      earlier = List.copyOf(kept);
    }
    earlierCount += count;
    earlierSum += sum;
    count = 0;
    sum = 0;
    min = Double.POSITIVE_INFINITY;
    max = Double.NEGATIVE_INFINITY;
    number = sampling.numberAt(nowNs);
    endNs = sampling.startNs(number + 1);
  }

  private Summary current() {
    // The extremes are still infinite if the first value is only partly there.
    return count == 0 || min > max ? Summary.EMPTY : new Summary(0, 0, count, sum, min, max, 0);
  }

  public Summary read() {
    return read(System.nanoTime());
  }

  synchronized Summary read(long nowNs) {
    double seconds = sampling.recentSeconds(nowNs);
    var summary =
        new Summary(earlierCount + count, earlierSum + sum, 0, 0, Double.NaN, Double.NaN, seconds);
    long firstRecent = sampling.firstRecent(nowNs);
    for (Sample sample : earlier) {
      if (sample.number() >= firstRecent) {
        summary = summary.plus(sample.values());
      }
    }
    return number >= firstRecent ? summary.plus(current()) : summary;
  }
}
