package io.penstock.broker.partition;

import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.function.Consumer;

/**
 * Knows which of an agent's partitions this broker leads, and gives the time to the terms that wait
 * for something. A quiet partition costs nothing. Agent only, unless a method says otherwise.
 */
final class TermTimer implements PartitionListener {
  private final Set<Partition> led = new LinkedHashSet<>();
  private List<Partition> due = new ArrayList<>();

  /** An entry for each background thread that is at work on a log. */
  private final Queue<Partition> inBackground = new ConcurrentLinkedQueue<>();

  List<Partition> led() {
    return List.copyOf(led);
  }

  void forEachTerm(Consumer<Term> action) {
    for (Partition partition : led()) { // A copy, since a failure ends a term.
      partition.withTerm(action);
    }
  }

  /** Calls {@link Term#onTick} at the next tick. */
  void remind(Partition partition) {
    due.add(partition);
  }

  /** Any thread: until {@link #endWork}, each tick looks for changes to the partition's log. */
  void beginWork(Partition partition) {
    inBackground.add(partition);
  }

  void endWork(Partition partition) {
    inBackground.remove(partition);
  }

  void onTick() {
    for (Partition partition : inBackground) {
      partition.withTerm(Term::refreshIfLogChanged);
      partition.withFollowed(FollowedLog::publishIfLogChanged);
    }
    if (!due.isEmpty()) {
      List<Partition> reminded = due;
      due = new ArrayList<>();
      reminded.forEach(partition -> partition.withTerm(Term::onTick));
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
}
