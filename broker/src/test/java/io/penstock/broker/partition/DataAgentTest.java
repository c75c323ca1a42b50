package io.penstock.broker.partition;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class DataAgentTest {
  @Test
  void runsMoreTasksThanItsQueueHoldsInOrderAndAllBeforeItStops() {
    List<Integer> ran = new ArrayList<>();
    DataAgent agent = DataAgent.start(0, Duration.ZERO);

    IntStream.range(0, 50_000).forEach(number -> agent.execute(() -> ran.add(number)));
    agent.close();

    assertThat(ran).hasSize(50_000).isSorted();
    assertThatThrownBy(() -> agent.execute(() -> {}))
        .isInstanceOf(RejectedExecutionException.class);
  }

  @Test
  void outlivesATaskThatThrows() {
    try (DataAgent agent = DataAgent.start(0, Duration.ZERO)) {
      agent.execute(
          () -> {
            throw new IllegalStateException("as the test asked");
          });
      agent.execute(
          () -> {
            throw new UnsatisfiedLinkError("as the test asked");
          });

      assertThat(CompletableFuture.supplyAsync(agent::inAgentThread, agent).join()).isTrue();
    }
  }

  @Test
  void pollsADutyUntilItAgreesToSleepAndThenNoMore() {
    AtomicInteger refusalsLeft = new AtomicInteger(1000);
    AtomicInteger polls = new AtomicInteger();
    Duty duty =
        new Duty() {
          @Override
          protected int doWork(long nowNs) {
            polls.incrementAndGet();
            return 0;
          }

          @Override
          protected boolean trySleep() {
            return refusalsLeft.getAndDecrement() <= 0;
          }
        };
    try (DataAgent agent = DataAgent.start(0, Duration.ZERO)) {
      agent.execute(() -> agent.poll(duty));

      // Had it slept for a tick after each refusal, this would take 100 seconds.
      await().until(() -> refusalsLeft.get() < 0);
      int before = polls.get();
      for (int i = 0; i < 10; i++) {
        CompletableFuture.runAsync(() -> {}, agent).join();
      }
      assertThat(polls).hasValue(before);
    }
  }
}
