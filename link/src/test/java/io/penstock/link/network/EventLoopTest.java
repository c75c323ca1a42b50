package io.penstock.link.network;

import static java.util.concurrent.TimeUnit.DAYS;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.penstock.link.counts.Sampling;
import io.penstock.link.counts.SocketCounts;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Future;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class EventLoopTest {
  private final EventLoop loop =
      new EventLoop(
          "test-loop", new SocketCounts(new Sampling(System.nanoTime(), Long.MAX_VALUE, 1)));

  @AfterEach
  void stop() throws InterruptedException {
    loop.shutdown();
    assertThat(loop.awaitTermination(30, SECONDS)).isTrue();
  }

  @Test
  void noTaskOrTimerIsSleptThrough() throws Exception {
    Future<?> never = loop.schedule(() -> {}, Long.MAX_VALUE, DAYS);
    for (int i = 0; i < 2000; i++) {
      loop.submit(() -> {}).get(30, SECONDS);
      loop.schedule(() -> {}, 0, SECONDS).get(30, SECONDS);
    }
    assertThat(never).isNotDone();
  }

  @Test
  void aTimerRepeatsUntilItIsCancelled() throws Exception {
    var runs = new AtomicInteger();
    var thrice = new CountDownLatch(3);
    Runnable count =
        () -> {
          runs.incrementAndGet();
          thrice.countDown();
        };
    Future<?> timer = loop.scheduleWithFixedDelay(count, 1, 1, MILLISECONDS);
    thrice.await();
    timer.cancel(false);
    int before = loop.submit(runs::get).get();
    assertThat(loop.schedule(runs::get, 10, MILLISECONDS).get()).isEqualTo(before);
  }

  @Test
  void theThreadOutlivesAFailureAndATaskThatNeverRests() throws Exception {
    loop.execute(
        () -> {
          throw new AssertionError("expected by the test");
        });
    loop.execute(this::repeatForEver);
    assertThat(loop.schedule(() -> "ran", 1, MILLISECONDS).get()).isEqualTo("ran");
  }

  private void repeatForEver() {
    try {
      loop.execute(this::repeatForEver);
    } catch (RejectedExecutionException e) {
      // The loop has ended all the same.
    }
  }

  @Test
  void shuttingDownRunsWhatWasAcceptedAndCancelsTimers() throws Exception {
    Future<?> timer = loop.schedule(() -> {}, 1, DAYS);
    var reaction = new CompletableFuture<String>();
    loop.execute(
        () -> {
          loop.shutdown();
          loop.execute(() -> reaction.complete("ran"));
        });
    assertThat(loop.awaitTermination(30, SECONDS)).isTrue();
    assertThat(reaction).isCompletedWithValue("ran");
    assertThat(timer).isCancelled();
    assertThatThrownBy(() -> loop.execute(() -> {})).isInstanceOf(RejectedExecutionException.class);
  }
}
