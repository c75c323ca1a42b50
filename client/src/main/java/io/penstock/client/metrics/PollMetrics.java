package io.penstock.client.metrics;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.penstock.link.counts.Sampling;
import io.penstock.link.counts.Tally;

/** How a consumer's thread spends its time, from the times that its poll reads anyway. */
public final class PollMetrics {
  private final Tally betweenNs;
  private final Tally idleNs;
  private final Tally busyNs;
  private final Tally waitNs;
  private boolean polled;
  private long startNs;
  private long idleUntilNs;

  public PollMetrics(MetricGroup group, Sampling sampling) {
    betweenNs = new Tally(sampling);
    idleNs = new Tally(sampling);
    busyNs = new Tally(sampling);
    waitNs = new Tally(sampling);
    group.gauge(
        "last-poll-seconds-ago",
        "The seconds since the last poll began, or -1",
        () -> polled ? NANOSECONDS.toSeconds(System.nanoTime() - startNs) : -1);
    group.meanAndMax(
        "time-between-poll",
        "milliseconds from the start of a poll to that of the next",
        () -> betweenNs.read().inMillis());
    group.gauge(
        "poll-idle-ratio-avg", "The share of time in which poll had no records", this::idleRatio);
  }

  private double idleRatio() {
    double idle = idleNs.read().sum();
    return idle / (idle + busyNs.read().sum());
  }

  /** The sleeps and spins inside polls, which Kafka Streams counts as blocked time. */
  public Tally waitNs() {
    return waitNs;
  }

  public void onStart(long nowNs) {
    if (polled) {
      betweenNs.add(nowNs, (double) (nowNs - startNs));
      busyNs.add(nowNs, (double) (nowNs - idleUntilNs));
    }
    startNs = nowNs;
    idleUntilNs = nowNs;
    polled = true;
  }

  public void onWait(long fromNs, long nowNs) {
    waitNs.add(nowNs, (double) (nowNs - fromNs));
    onIdleUntil(nowNs);
  }

  public void onIdleUntil(long nowNs) {
    idleNs.add(nowNs, (double) (nowNs - idleUntilNs));
    idleUntilNs = nowNs;
  }
}
