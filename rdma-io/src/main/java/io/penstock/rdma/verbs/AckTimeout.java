package io.penstock.rdma.verbs;

import java.util.concurrent.TimeUnit;

/** A queue pair's time-out, which is 4.096 microseconds times a power of two. */
final class AckTimeout {
  private static final long UNIT_NS = 4096;

  private AckTimeout() {}

  /** The shortest that is no shorter. Never 0, which means for ever. */
  static int exponentFor(int timeoutMs) {
    int exponent = 1;
    while (toMs(exponent) < timeoutMs) {
      exponent++;
    }
    return exponent;
  }

  static int toMs(int exponent) {
    return (int) TimeUnit.NANOSECONDS.toMillis(UNIT_NS << exponent);
  }
}
