package io.penstock.systemtest.cluster;

import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.systemtest.harness.Machine;
import java.time.Duration;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.stream.Stream;
import org.awaitility.core.ConditionFactory;

/** The threads of a load. A failure on any of them fails the test's next wait. */
final class Crew {
  /** Makes the loads this many times lighter, for a long run beside other work. */
  private static final int EASE = Integer.getInteger("faults.ease", 1);

  private final Queue<Throwable> failures = new ConcurrentLinkedQueue<>();

  Thread start(String name, Runnable client) {
    return Thread.ofPlatform()
        .name(name)
        .daemon()
        .uncaughtExceptionHandler((_, failure) -> fail(name + " failed: " + failure, failure))
        .start(client);
  }

  void fail(String message, Throwable cause) {
    failures.add(new AssertionError(message, cause));
  }

  ConditionFactory await(String what) {
    return Machine.await(what).failFast(this::assertNoFailure);
  }

  void assertNoFailure() {
    if (!failures.isEmpty()) {
      throw new AssertionError(failures.peek().getMessage(), failures.peek().getCause());
    }
  }

  /** The time between a client's turns. The guest's emulated processor can take very few. */
  static Duration interval(int millis) {
    return Duration.ofMillis(Machine.hasRdma() ? Math.max(500, 200L * EASE) : (long) millis * EASE);
  }

  static void showStack(Thread thread) {
    System.out.printf("%n%s is at:%n", thread.getName());
    Stream.of(thread.getStackTrace()).forEach(frame -> System.out.println("    " + frame));
  }

  static void join(List<Thread> threads) {
    Machine.await("clients to stop")
        .untilAsserted(() -> assertThat(threads).noneMatch(Thread::isAlive));
  }
}
