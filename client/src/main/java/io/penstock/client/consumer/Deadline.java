package io.penstock.client.consumer;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import java.time.Duration;
import org.apache.kafka.common.errors.TimeoutException;

/** A timeout that has started. One too long to count in nanoseconds never ends. */
public record Deadline(long startNs, long timeoutNs) {
  public static Deadline after(Duration timeout) {
    if (timeout.isNegative()) {
      throw new IllegalArgumentException("Invalid negative timeout " + timeout.toMillis());
    }
    return new Deadline(System.nanoTime(), NANOSECONDS.convert(timeout));
  }

  public long leftNs() {
    return leftNs(System.nanoTime());
  }

  public long leftNs(long nowNs) {
    return Math.max(0, timeoutNs - (nowNs - startNs));
  }

  /** Completes the sentence "Timeout of N ms expired before". */
  public TimeoutException expiredBefore(String what) {
    return new TimeoutException(
        "Timeout of %d ms expired before %s".formatted(NANOSECONDS.toMillis(timeoutNs), what));
  }
}
