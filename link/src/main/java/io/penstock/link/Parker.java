package io.penstock.link;

import java.util.concurrent.locks.LockSupport;
import org.apache.kafka.common.errors.InterruptException;
import org.jspecify.annotations.Nullable;

/**
 * Lets one thread sleep until another runs this. A signal that comes first is kept, so a thread
 * that looks for work after each {@link #park} misses none.
 */
public final class Parker implements Runnable {
  /** How long a thread keeps looking before it sleeps: a few times what waking it would cost. */
  public static final long SPIN_NS = 100_000;

  private volatile boolean signalled;
  private volatile @Nullable Thread sleeper;

  /** Signals. Safe from any thread. */
  @Override
  public void run() {
    // Each side writes its own field and then reads the other's, so at least one sees both.
    signalled = true;
    Thread thread = sleeper;
    if (thread != null) {
      LockSupport.unpark(thread);
    }
  }

  /** May return early. Throws Kafka's {@link InterruptException} if the thread is interrupted. */
  public void park(long timeoutNs) {
    sleeper = Thread.currentThread();
    if (!signalled) {
      LockSupport.parkNanos(this, timeoutNs);
    }
    sleeper = null;
    signalled = false;
    checkInterrupt();
  }

  boolean isSignalled() {
    return signalled;
  }

  /** One step of a short wait. With few cores, the thread being waited for may need this one. */
  @SuppressWarnings("ThreadPriorityCheck") // Only speed depends on the scheduler taking the hint.
  public static void yieldCore() {
    Thread.yield();
  }

  /** Throws Kafka's {@link InterruptException}, which keeps the thread's interrupt status set. */
  public static void checkInterrupt() {
    if (Thread.currentThread().isInterrupted()) {
      throw new InterruptException(new InterruptedException());
    }
  }
}
