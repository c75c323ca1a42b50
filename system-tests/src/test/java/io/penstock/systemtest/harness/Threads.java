package io.penstock.systemtest.harness;

import io.penstock.link.PagedParker;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;

/** Gives each task a thread, and waits for them all when closed, as no executor of Java 17 does. */
public final class Threads extends ThreadPoolExecutor implements AutoCloseable {
  public Threads() {
    super(0, Integer.MAX_VALUE, 0, TimeUnit.SECONDS, new SynchronousQueue<>());
  }

  /** A daemon thread, not yet started. */
  public static Thread daemon(String name, Runnable work) {
    var thread = new Thread(work, name);
    thread.setDaemon(true);
    return thread;
  }

  /** Whether a thread is in a timed sleep, such as that of a one-sided reader's poll. */
  public static boolean isAsleep(Thread thread) {
    return thread.getState() == Thread.State.TIMED_WAITING || listensForPages(thread);
  }

  public static boolean listensForPages(Thread thread) {
    return LockSupport.getBlocker(thread) instanceof PagedParker;
  }

  @Override
  public void close() {
    shutdown();
    try {
      awaitTermination(Long.MAX_VALUE, TimeUnit.NANOSECONDS); // The test's timeout bounds it.
    } catch (InterruptedException e) {
      shutdownNow();
      Thread.currentThread().interrupt();
    }
  }
}
