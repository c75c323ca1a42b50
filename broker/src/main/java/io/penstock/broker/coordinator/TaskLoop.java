package io.penstock.broker.coordinator;

import io.penstock.broker.partition.DataAgent;
import io.penstock.broker.thread.Runner;
import java.util.Deque;
import java.util.Objects;
import java.util.concurrent.ConcurrentLinkedDeque;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import org.apache.kafka.common.protocol.Errors;
import org.jspecify.annotations.Nullable;

/**
 * A coordinator's tasks, run in order and one at a time. Every task is run or failed.
 *
 * <p>They run on a thread of the loop's own, which the first task starts, unless a task names a
 * data agent. Whoever holds the <b>baton</b> runs the tasks at the head of the queue that are its
 * own, and passes it on. No agent waits for the baton, so the thread may wait for an agent.
 */
final class TaskLoop {
  /** Then an agent's rings and other tasks get their turn. */
  private static final int TASKS_PER_TURN = 64;

  private record Task(@Nullable DataAgent agent, Runnable work, Consumer<Throwable> onFailure) {}

  private final Deque<Task> tasks = new ConcurrentLinkedDeque<>();
  private final AtomicBoolean batonTaken = new AtomicBoolean();
  private final Runner thread;
  private volatile boolean threadHasBaton;
  private volatile boolean started;
  private volatile boolean closed;

  TaskLoop(String name) {
    thread = new Runner(name, this::turn, this::failTheRest);
  }

  boolean isStarted() {
    return started;
  }

  /** Whether the caller is the loop's own thread. */
  boolean inOwnThread() {
    return thread.isCurrent();
  }

  void addLast(Runnable work, Consumer<Throwable> onFailure) {
    addLast(null, work, onFailure);
  }

  /** Work that names an agent must be quick, and may append only to that agent's partitions. */
  void addLast(@Nullable DataAgent agent, Runnable work, Consumer<Throwable> onFailure) {
    tasks.addLast(new Task(agent, work, onFailure));
    wake();
  }

  void addFirst(@Nullable DataAgent agent, Runnable work, Consumer<Throwable> onFailure) {
    tasks.addFirst(new Task(agent, work, onFailure));
    wake();
  }

  /** Waits for the task that is running, and fails the others. */
  void close() {
    synchronized (this) {
      closed = true;
    }
    takeBaton();
    thread.stopped().join();
  }

  private void wake() {
    if (!started) {
      start();
    }
    if (closed) {
      failTheRest(); // The thread may have looked for the last time.
    } else {
      takeBaton();
    }
  }

  private synchronized void start() {
    if (!started && !closed) {
      thread.start();
      started = true;
    }
  }

  private void takeBaton() {
    if (batonTaken.compareAndSet(false, true)) {
      passBaton();
    }
  }

  private void passBaton() {
    Task next;
    while ((next = tasks.peek()) == null && !closed) {
      // Put down before the last look: an adder queues first and reaches for the baton second, so
      // one of the two sees the other.
      batonTaken.set(false);
      if ((tasks.isEmpty() && !closed) || !batonTaken.compareAndSet(false, true)) {
        return;
      }
    }
    DataAgent agent = next == null || closed ? null : next.agent();
    if (agent == null || !agent.post(() -> runTasksOf(agent))) {
      threadHasBaton = true;
      thread.unpark();
    }
  }

  private boolean turn() {
    if (!threadHasBaton) {
      LockSupport.park(this);
    } else if (closed) {
      return false;
    } else {
      threadHasBaton = false;
      runTasksOf(null);
    }
    return true;
  }

  private void runTasksOf(@Nullable DataAgent agent) {
    try {
      Task task;
      for (int i = 0; i < TASKS_PER_TURN && !closed && (task = tasks.poll()) != null; i++) {
        // The thread takes the first whoever it names, since an agent that has stopped takes none.
        if (!Objects.equals(task.agent(), agent) && (agent != null || i > 0)) {
          tasks.addFirst(task);
          return;
        }
        Runner.attempt(task.work(), task.onFailure());
      }
    } finally {
      passBaton();
    }
  }

  private void failTheRest() {
    for (Task task = tasks.poll(); task != null; task = tasks.poll()) {
      task.onFailure().accept(Errors.NOT_COORDINATOR.exception());
    }
  }
}
