package io.penstock.broker.thread;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;

class RunnerTest {
  private final List<String> events = new ArrayList<>();
  private final AtomicInteger turns = new AtomicInteger();

  private boolean failTwiceThenFinish() {
    return switch (turns.incrementAndGet()) {
      case 1 -> throw new IllegalStateException("exception");
      case 2 -> throw new StackOverflowError("error");
      case 3 -> true;
      default -> false;
    };
  }

  @Test
  void outlivesExceptionsAndErrors() {
    var runner =
        new Runner(
            "test",
            this::failTwiceThenFinish,
            failure -> events.add(failure.getMessage()),
            () -> events.add("last"));
    runner.start();
    runner.stopped().join();

    assertThat(events).containsExactly("exception", "error", "last");
    assertThat(turns).hasValue(4);
  }

  @Test
  void outlivesAFailureOfItsOwnRecoveryAndStillStops() {
    Runnable fail =
        () -> {
          throw new AssertionError("on purpose");
        };
    var runner = new Runner("test", this::failTwiceThenFinish, _ -> fail.run(), fail);
    runner.start();
    runner.stopped().join();

    assertThat(turns).hasValue(4);
  }

  @Test
  void nobodyWaitsForOneThatNeverStarted() {
    assertThat(new Runner("test", () -> true, () -> {}).stopped()).isDone();
  }

  @Test
  void aScheduleOutlivesAFailure() throws InterruptedException {
    var succeeded = new CountDownLatch(1);
    try (var threads = Executors.newSingleThreadScheduledExecutor()) {
      Runnable work =
          () -> {
            failTwiceThenFinish();
            succeeded.countDown();
          };
      Runner.every(threads, "test", Duration.ZERO, Duration.ofMillis(1), work);

      assertThat(succeeded.await(1, TimeUnit.MINUTES)).isTrue();
    }
  }
}
