package io.penstock.broker.onesided;

import io.penstock.broker.thread.Runner;
import io.penstock.rdma.Poller;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Executor;
import java.util.concurrent.RejectedExecutionException;
import java.util.function.LongUnaryOperator;

/**
 * The thread that owns every session. It sleeps in the poller, where doorbells and device events
 * reach it. Its queue is bounded by the limit on each connection's unanswered requests.
 */
final class SessionAgent implements Executor {
  private static final int TASKS_PER_CYCLE = 64;

  private final Poller poller;
  private final Queue<Runnable> tasks = new ConcurrentLinkedQueue<>();
  private final CompletableFuture<Void> stopped = new CompletableFuture<>();
  private volatile boolean stopping;

  SessionAgent(Poller poller) {
    this.poller = poller;
  }

  /**
   * Starts the thread.
   *
   * @param timers does what is due at a time, and returns how many nanoseconds until it is next due
   * @param last runs after the final task
   */
  void start(LongUnaryOperator timers, Runnable last) {
    new Runner("penstock-sessions", () -> turn(timers), () -> finish(last)).start();
  }

  @Override
  public void execute(Runnable task) {
    tasks.add(task);
    // The agent drains the queue after it has seen `stopping`: either it takes the task, or we do.
    if (stopping && tasks.remove(task)) {
      throw new RejectedExecutionException("The broker is shutting down");
    }
    poller.wake();
  }

  void stop() {
    stopping = true;
    poller.wake();
    stopped.join();
  }

  private boolean turn(LongUnaryOperator timers) {
    if (stopping && tasks.isEmpty()) {
      return false;
    }
    runTasks();
    long sleepNs = timers.applyAsLong(System.nanoTime());
    poller.poll(tasks.isEmpty() && !stopping ? sleepNs : 0);
    return true;
  }

  private void finish(Runnable last) {
    try (poller) {
      last.run();
    } finally {
      stopped.complete(null);
    }
  }

  private void runTasks() {
    Runnable task;
    for (int i = 0; i < TASKS_PER_CYCLE && (task = tasks.poll()) != null; i++) {
      task.run();
    }
  }
}
