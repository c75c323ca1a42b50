package io.penstock.broker.network;

import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;

/**
 * Tells a client that has stopped from one that is slow: it has kept others waiting for five
 * seconds, and not sent 64 KiB. Time is counted in ticks, so a broker that was frozen does not
 * blame its clients.
 */
public final class StallWatch {
  private static final long TICK_NS = TimeUnit.MILLISECONDS.toNanos(100);
  private static final int MAX_IDLE_TICKS = 50;
  private static final int PROGRESS_BYTES = 64 << 10;

  private final AtomicLong tickedNs = new AtomicLong(System.nanoTime());

  /** Whether it is time, and the caller's job, to look at each {@link Pace}. Any thread. */
  public boolean tick(long nowNs) {
    long lastNs = tickedNs.get();
    return nowNs - lastNs >= TICK_NS && tickedNs.compareAndSet(lastNs, nowNs);
  }

  /** One client's progress, as one thread reports it. */
  public static final class Pace {
    private final AtomicLong idleTicks = new AtomicLong();
    private long bytesSinceProgress;

    public void onBytes(int bytes) {
      bytesSinceProgress += bytes;
      if (bytesSinceProgress >= PROGRESS_BYTES) {
        onProgress();
      }
    }

    public void onProgress() {
      bytesSinceProgress = 0;
      idleTicks.setRelease(0);
    }

    /** Counts a tick during which others waited for the client. Any thread. */
    public boolean isStalledAtTick() {
      return idleTicks.incrementAndGet() > MAX_IDLE_TICKS;
    }
  }
}
