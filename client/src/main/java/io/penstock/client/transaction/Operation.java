package io.penstock.client.transaction;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import java.util.concurrent.CountDownLatch;
import org.apache.kafka.common.KafkaException;
import org.jspecify.annotations.Nullable;

/**
 * A transactional call that waits for a coordinator. It goes on when its caller stops waiting. Any
 * thread may wait for it.
 */
public final class Operation {
  private final String method;
  private final CountDownLatch done = new CountDownLatch(1);
  private @Nullable KafkaException failure;
  private volatile boolean collected;

  Operation(String method) {
    this.method = method;
  }

  /** The name of the application's call. */
  public String method() {
    return method;
  }

  /** The first outcome stands. */
  void complete(@Nullable KafkaException cause) {
    if (!isDone()) {
      failure = cause;
      done.countDown();
    }
  }

  public boolean isDone() {
    return done.getCount() == 0;
  }

  public boolean hasSucceeded() {
    return isDone() && failure == null;
  }

  public boolean sleepUntilDone(long timeoutNs) throws InterruptedException {
    return done.await(timeoutNs, NANOSECONDS);
  }

  /** Takes the outcome once it is done, and throws it if it is a failure. */
  public void collect() {
    collected = true;
    if (failure != null) {
      throw failure;
    }
  }

  boolean isCollected() {
    return collected;
  }
}
