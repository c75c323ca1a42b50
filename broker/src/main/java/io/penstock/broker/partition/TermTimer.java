package io.penstock.broker.partition;

import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;

/** Knows which partitions this broker leads, and gives their terms the time. Agent only. */
final class TermTimer implements Duty, PartitionListener {
  private final Set<Partition> led = new LinkedHashSet<>();
  private long lastTickNs = System.nanoTime();

  List<Partition> led() {
    return List.copyOf(led);
  }

  void forEachTerm(Consumer<Term> action) {
    for (Partition partition : led()) { // A copy, since a failure ends a term.
      partition.withTerm(action);
    }
  }

  @Override
  public void onElected(Partition partition, int leaderEpoch) {
    led.add(partition);
  }

  @Override
  public void onResigned(Partition partition) {
    led.remove(partition);
  }

  @Override
  public int doWork(long nowNs) {
    if (nowNs - lastTickNs >= DataAgent.TICK_NS) {
      lastTickNs = nowNs;
      forEachTerm(Term::onTick);
    }
    return 0; // A tick is no reason to keep spinning.
  }

  @Override
  public boolean prepareToSleep() {
    return true;
  }

  @Override
  public void awake() {}
}
