package io.penstock.broker.follower;

import java.util.LinkedHashSet;
import java.util.PriorityQueue;
import java.util.Queue;
import java.util.SequencedSet;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * The partitions that a copying thread has reason to visit: now, at some time, or because another
 * thread says so. It visits no other, so quiet partitions cost it nothing. Only {@link
 * Entry#signal} is for other threads.
 */
final class Rota {
  private record Alarm(long atNs, Entry entry) {}

  private final Runnable wakeup;
  private final SequencedSet<Entry> due = new LinkedHashSet<>();
  private final Queue<Entry> signalled = new ConcurrentLinkedQueue<>();
  private final Queue<Alarm> alarms = new PriorityQueue<>((a, b) -> Long.signum(a.atNs - b.atNs));

  Rota(Runnable wakeup) {
    this.wakeup = wakeup;
  }

  Entry entryOf(PartitionCopier copier) {
    return new Entry(copier);
  }

  /**
   * Makes due what was signalled or whose time has come.
   *
   * @param isGone drops a partition that needs no more visits, and says so
   */
  void collect(long nowNs, Predicate<PartitionCopier> isGone) {
    for (Entry entry = signalled.poll(); entry != null; entry = signalled.poll()) {
      entry.isSignalled.set(false); // Before the look, so that no later signal is lost.
      if (!isGone.test(entry.copier)) {
        entry.dueNow();
      } else {
        due.remove(entry); // Nothing is taken while there is no link.
      }
    }
    while (!alarms.isEmpty() && alarms.element().atNs - nowNs <= 0) {
      Alarm alarm = alarms.remove();
      if (alarm.equals(alarm.entry.alarm)) {
        alarm.entry.alarm = null;
        alarm.entry.dueNow();
      }
    }
  }

  int dueCount() {
    return due.size();
  }

  /** Takes the partition that has been due for longest. */
  PartitionCopier takeDue() {
    return due.removeFirst().copier;
  }

  /** How long the thread may sleep unless it is woken. */
  long idleForNs(long nowNs) {
    if (!due.isEmpty()) {
      return 0;
    }
    return alarms.isEmpty() ? Long.MAX_VALUE : alarms.element().atNs - nowNs;
  }

  /** One partition's place. Asking twice for a visit gives one. */
  final class Entry {
    private final PartitionCopier copier;
    private final AtomicBoolean isSignalled = new AtomicBoolean();
    private @Nullable Alarm alarm;

    private Entry(PartitionCopier copier) {
      this.copier = copier;
    }

    void dueNow() {
      due.add(this);
    }

    /** Asks for a visit by then. An earlier one that is already set stands in its place. */
    void dueAt(long atNs) {
      if (alarm == null || atNs - alarm.atNs < 0) {
        alarm = new Alarm(atNs, this);
        alarms.add(alarm);
      }
    }

    void signal() {
      if (!isSignalled.getAndSet(true)) {
        signalled.add(this);
        wakeup.run();
      }
    }
  }
}
