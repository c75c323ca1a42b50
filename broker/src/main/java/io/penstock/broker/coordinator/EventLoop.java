package io.penstock.broker.coordinator;

import io.penstock.broker.thread.Runner;
import java.util.Deque;
import java.util.concurrent.ConcurrentLinkedDeque;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import org.apache.kafka.common.protocol.Errors;

/** A coordinator's thread, which the first task starts. Every task is run or failed. */
final class EventLoop {
  private record Task(Runnable work, Consumer<Throwable> onFailure) {}

  private final Deque<Task> tasks = new ConcurrentLinkedDeque<>();
  private final Runner thread;
  private volatile boolean started;
  private volatile boolean closed;

  EventLoop(String name) {
    thread = new Runner(name, this::turn, this::failTheRest);
  }

  boolean isStarted() {
    return started;
  }

  void addLast(Runnable work, Consumer<Throwable> onFailure) {
    tasks.addLast(new Task(work, onFailure));
    wake();
  }

  void addFirst(Runnable work, Consumer<Throwable> onFailure) {
    tasks.addFirst(new Task(work, onFailure));
    wake();
  }

  /** Waits for the task that is running, and fails the others. */
  void close() {
    synchronized (this) {
      closed = true;
    }
    thread.unpark();
    thread.stopped().join();
  }

  private void wake() {
    if (!started) {
      start();
    }
    if (closed) {
      failTheRest(); // The thread may have looked for the last time.
    } else if (!thread.isCurrent()) {
      thread.unpark();
    }
  }

  private synchronized void start() {
    if (!started && !closed) {
      started = true;
      thread.start();
    }
  }

  private boolean turn() {
    Task task = tasks.poll();
    if (task != null) {
      Runner.attempt(task.work(), task.onFailure());
    } else if (!closed) {
      LockSupport.park(this);
    }
    return !closed;
  }

  private void failTheRest() {
    for (Task task = tasks.poll(); task != null; task = tasks.poll()) {
      task.onFailure().accept(Errors.NOT_COORDINATOR.exception());
    }
  }
}
