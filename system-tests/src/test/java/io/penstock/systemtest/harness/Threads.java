package io.penstock.systemtest.harness;

import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;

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
