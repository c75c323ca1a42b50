package io.penstock.client.read;

import java.util.ArrayDeque;
import java.util.PriorityQueue;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;

/**
 * Which of an engine's cursors need it, so that the quiet ones cost nothing. A cursor is
 * <em>due</em> when its state needs a step, and <em>ready</em> when it may have something for the
 * application.
 */
final class Agenda {
  /** A cursor's place in each queue, where it stands once at most. */
  final class Item {
    private final PartitionCursor cursor;
    private boolean isDue;
    private boolean isReady;
    private boolean isClosed;
    private boolean hasAlarm;
    private long alarmNs;

    private Item(PartitionCursor cursor) {
      this.cursor = cursor;
    }

    void setDue() {
      if (!isDue) {
        isDue = true;
        due.add(this);
      }
    }

    void setDueAt(long atNs) {
      if (!hasAlarm || atNs - alarmNs < 0) {
        hasAlarm = true;
        alarmNs = atNs;
        alarms.add(new Alarm(atNs, this));
      }
    }

    /** Safe from any thread. */
    void signal() {
      signalled.add(this);
      wakeup.run();
    }

    void setReady() {
      if (!isReady && !isClosed) {
        isReady = true;
        ready.add(this);
      }
    }

    void close() {
      isClosed = true;
      hasClosedItems = true;
    }
  }

  private record Alarm(long atNs, Item item) {}

  private final Runnable wakeup;
  private final Queue<Item> due = new ArrayDeque<>();
  private final Queue<Item> ready = new ArrayDeque<>();
  private final Queue<Item> signalled = new ConcurrentLinkedQueue<>();
  private final Queue<Alarm> alarms = new PriorityQueue<>((a, b) -> Long.signum(a.atNs - b.atNs));
  private boolean hasClosedItems;

  Agenda(Runnable wakeup) {
    this.wakeup = wakeup;
  }

  Item add(PartitionCursor cursor) {
    return new Item(cursor);
  }

  /** Services each cursor that is due, once. */
  void serviceDue(long nowNs) {
    for (Item item; (item = signalled.poll()) != null; ) {
      item.setDue();
    }
    while (!alarms.isEmpty() && nowNs - alarms.element().atNs() >= 0) {
      Alarm alarm = alarms.remove();
      if (alarm.item().alarmNs == alarm.atNs()) { // Or an earlier one has taken its place.
        alarm.item().hasAlarm = false;
        alarm.item().setDue();
      }
    }
    for (int left = due.size(); left > 0; left--) {
      Item item = due.remove();
      item.isDue = false;
      if (!item.isClosed) {
        item.setReady(); // Its position, its transport or its failure may change.
        item.cursor.service(nowNs);
      }
    }
  }

  int readyCount() {
    if (hasClosedItems) {
      hasClosedItems = false;
      ready.removeIf(item -> item.isClosed);
    }
    return ready.size();
  }

  PartitionCursor firstReady() {
    return ready.element().cursor;
  }

  /** Moves the first ready cursor to the end of the queue, or out of it if it has no more. */
  void passTurn() {
    Item item = ready.remove();
    item.isReady = false;
    if (item.cursor.mayHaveMore()) {
      item.setReady();
    }
  }

  /** How long no cursor needs the engine. */
  long sleepNs(long nowNs) {
    while (readyCount() > 0 && !firstReady().mayHaveMore()) {
      passTurn();
    }
    if (!ready.isEmpty() || !due.isEmpty()) {
      return 0;
    }
    return alarms.isEmpty() ? Long.MAX_VALUE : alarms.element().atNs() - nowNs;
  }
}
