package io.penstock.client.read;

import io.penstock.link.Parker;

/** Keeps a reader awake just after one-sided traffic: more is likely sooner than a wake-up. */
public final class Pacer {
  /**
   * As long as the broker's data agent spins by default. A reader that slept between records while
   * the agent spun would have its wake-up, which takes three more threads, wait for a core.
   */
  private static final long SPIN_NS = 1_000_000;

  /**
   * Records that come in bulk were batched for rate and not for latency. So their reader naps
   * between looks, and leaves its core to the producer and the broker.
   */
  private static final long NAP_NS = 200_000;

  private long lastProgressNs = System.nanoTime() - SPIN_NS;
  private long lastSmallBatchNs = lastProgressNs;

  public void onOneSidedTraffic(long nowNs, boolean isBulk) {
    if (!isBulk) {
      lastSmallBatchNs = nowNs;
    }
    lastProgressNs = nowNs;
  }

  /** Yields or naps, or returns false if the reader should arm its links and sleep. */
  public boolean pause(Parker parker, long nowNs, long timeoutNs) {
    if (nowNs - lastSmallBatchNs < SPIN_NS) {
      Parker.checkInterrupt();
      Parker.yieldCore();
      return true;
    } else if (nowNs - lastProgressNs < SPIN_NS) {
      parker.park(Math.min(timeoutNs, NAP_NS));
      return true;
    }
    return false;
  }
}
