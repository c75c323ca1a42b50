package io.penstock.cli.console;

import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;

/**
 * Turns SIGTERM and Ctrl-C into a request, so that a command winds up on its own thread and exits
 * with its own status. Safe from any thread.
 */
public final class StopSignal {
  private final CountDownLatch raised = new CountDownLatch(1);
  private final CompletableFuture<Integer> exitStatus = new CompletableFuture<>();
  private boolean needsHook;

  StopSignal(boolean fromProcessSignals) {
    needsHook = fromProcessSignals;
  }

  public void raise() {
    raised.countDown();
  }

  public boolean isRaised() {
    return raised.getCount() == 0;
  }

  public void await() throws InterruptedException {
    raised.await();
  }

  /** Waits for the request, and returns whether it came in time. */
  public boolean await(Duration timeout) throws InterruptedException {
    return raised.await(timeout.toNanos(), TimeUnit.NANOSECONDS);
  }

  synchronized StopSignal arm(Duration grace) {
    if (needsHook) {
      needsHook = false;
      Runtime.getRuntime().addShutdownHook(new Thread(() -> onShutdown(grace), "stop-signal"));
    }
    return this;
  }

  void finished(int status) {
    exitStatus.complete(status);
  }

  private void onShutdown(Duration grace) {
    if (exitStatus.isDone()) {
      return;
    }
    raise();
    // Left alone, the JVM would report 128 plus the signal's number, even after a clean stop.
    int status = exitStatus.completeOnTimeout(1, grace.toSeconds(), TimeUnit.SECONDS).join();
    Runtime.getRuntime().halt(status);
  }
}
