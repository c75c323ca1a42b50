package io.penstock.rdma.verbs;

import java.util.concurrent.Executor;
import java.util.concurrent.locks.AbstractOwnableSynchronizer;
import java.util.concurrent.locks.Condition;
import java.util.concurrent.locks.LockSupport;

/**
 * A worker on which {@link FakeVerbs} is slow to resolve an address: the call stays inside the
 * device until {@link #finish}. The worker and the test never run at once.
 */
final class FakeResolver implements Executor {
  private final Thread test = Thread.currentThread();
  private volatile Thread worker;
  private volatile boolean resolving;

  /** Returns once the task has ended, or is resolving. */
  @Override
  public void execute(Runnable task) {
    worker = new Thread(task);
    worker.setDaemon(true);
    worker.start();
    while (worker.isAlive() && !resolving) {
      LockSupport.parkNanos(20_000);
    }
  }

  /** Whatever closes waits for the call, on a monitor or a lock, so that ends the delay too. */
  void delay() {
    if (Thread.currentThread().equals(worker)) {
      resolving = true;
      while (resolving && !isTestWaiting()) {
        LockSupport.parkNanos(20_000);
      }
      resolving = false;
    }
  }

  private boolean isTestWaiting() {
    Object blocker = LockSupport.getBlocker(test);
    return test.getState() == Thread.State.BLOCKED
        || blocker instanceof Condition
        || blocker instanceof AbstractOwnableSynchronizer;
  }

  boolean isResolving() {
    return resolving;
  }

  void finish() {
    resolving = false;
    try {
      worker.join();
    } catch (InterruptedException e) {
      throw new AssertionError(e);
    }
  }
}
