package io.penstock.broker.replication.simulation;

import java.util.Comparator;
import java.util.PriorityQueue;
import java.util.SplittableRandom;
import java.util.concurrent.TimeUnit;

/** Simulated time, and the only source of chance. */
public final class Scheduler {
  private record Event(long atNs, long sequence, Runnable action) {}

  private final PriorityQueue<Event> events =
      new PriorityQueue<>(Comparator.comparingLong(Event::atNs).thenComparingLong(Event::sequence));
  private final SplittableRandom random;
  private long nowNs;
  private long sequence;

  public Scheduler(long seed) {
    random = new SplittableRandom(seed);
  }

  static long ns(long ms) {
    return TimeUnit.MILLISECONDS.toNanos(ms);
  }

  public long nowNs() {
    return nowNs;
  }

  public int below(int bound) {
    return random.nextInt(bound);
  }

  public boolean chance(double probability) {
    return random.nextDouble() < probability;
  }

  /** Runs an action at some time within the range. */
  public void after(long minMs, long maxMs, Runnable action) {
    events.add(new Event(nowNs + random.nextLong(ns(minMs), ns(maxMs) + 1), sequence++, action));
  }

  public void every(long minMs, long maxMs, Runnable action) {
    after(
        minMs,
        maxMs,
        () -> {
          every(minMs, maxMs, action);
          action.run();
        });
  }

  /** Lets time pass. An action may call this, to be overtaken by the rest of the world. */
  public void runFor(long ms) {
    long untilNs = nowNs + ns(ms);
    while (!events.isEmpty() && events.peek().atNs <= untilNs) {
      Event event = events.remove();
      nowNs = Math.max(nowNs, event.atNs);
      event.action.run();
    }
    nowNs = Math.max(nowNs, untilNs);
  }
}
