package io.penstock.client.read;

import io.penstock.link.Parker;
import io.penstock.link.SpinWindow;

/** Keeps a reader awake just after one-sided traffic: more is likely sooner than a wake-up. */
public final class Pacer {
  /**
   * Records that come in bulk were batched for rate and not for latency. So their reader naps
   * between looks, and leaves its core to the producer and the broker.
   */
  private static final long NAP_NS = 200_000;

  private static final long NAP_FOR_NS = 1_000_000;

  private final SpinWindow spin;
  private long lastBulkNs = System.nanoTime() - NAP_FOR_NS;
  private long lastSmallBatchNs = lastBulkNs;

  public Pacer(long spinNs) {
    spin = new SpinWindow(spinNs, System.nanoTime());
  }

  public void onOneSidedTraffic(long nowNs, boolean isBulk) {
    spin.onWork(nowNs);
    if (isBulk) {
      lastBulkNs = nowNs;
    } else {
      lastSmallBatchNs = nowNs;
    }
  }

  /** Yields or naps, or returns false if the reader should arm its links and sleep. */
  public boolean pause(Parker parker, long nowNs, long timeoutNs) {
    if (!spin.onIdle(nowNs)) {
      return false;
    }
    if (nowNs - lastBulkNs < NAP_FOR_NS && nowNs - lastSmallBatchNs >= NAP_FOR_NS) {
      parker.park(Math.min(timeoutNs, NAP_NS));
    } else {
      Parker.checkInterrupt();
      Parker.yieldCore();
    }
    return true;
  }
}
