package io.penstock.broker.coordinator;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.penstock.broker.partition.DataAgent;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import org.apache.kafka.common.errors.NotCoordinatorException;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class TaskLoopTest {
  private static final Duration PATIENCE = Duration.ofSeconds(60);

  private final DataAgent first = DataAgent.start(0, Duration.ZERO);
  private final DataAgent second = DataAgent.start(1, Duration.ZERO);
  private final TaskLoop loop = new TaskLoop("test-loop");

  @AfterEach
  void stop() {
    loop.close();
    first.close();
    second.close();
  }

  @Test
  void tasksRunOneAtATimeInOrderAndWhereTheyAskTo() throws InterruptedException {
    int senders = 3;
    int each = 3000;
    List<DataAgent> places = Arrays.asList(null, first, second);
    // Neither is safe for two threads at once.
    int[] ran = new int[senders];
    List<Throwable> failures = new ArrayList<>();
    var done = new CountDownLatch(senders * each);
    for (int i = 0; i < senders; i++) {
      int sender = i;
      Thread.ofPlatform()
          .start(
              () -> {
                var random = new SplittableRandom(sender);
                for (int n = 0; n < each; n++) {
                  int due = n;
                  DataAgent place = places.get(random.nextInt(places.size()));
                  loop.addLast(
                      place,
                      () -> {
                        assertThat(ran[sender]++).isEqualTo(due);
                        assertThat(place == null ? loop.inOwnThread() : place.inAgentThread())
                            .isTrue();
                        done.countDown();
                      },
                      failure -> {
                        failures.add(failure);
                        done.countDown();
                      });
                }
              });
    }

    assertThat(done.await(PATIENCE.toSeconds(), TimeUnit.SECONDS)).isTrue();
    assertThat(failures).isEmpty();
  }

  @Test
  void theThreadStandsInForAnAgentThatHasStopped() {
    first.close();
    var inOwnThread = new CompletableFuture<Boolean>();
    loop.addLast(
        first, () -> inOwnThread.complete(loop.inOwnThread()), inOwnThread::completeExceptionally);

    assertThat(inOwnThread).succeedsWithin(PATIENCE).isEqualTo(true);
  }

  @Test
  void closingWaitsForAnAgentsTaskAndFailsTheRest() {
    var running = new CompletableFuture<Boolean>();
    var release = new CompletableFuture<Boolean>();
    loop.addLast(
        first,
        () -> {
          running.complete(true);
          release.join();
        },
        running::completeExceptionally);
    running.join();
    var closed = CompletableFuture.runAsync(loop::close, Thread.ofPlatform()::start);
    var refusal = new CompletableFuture<Throwable>();
    await()
        .until(
            () -> {
              loop.addLast(second, () -> refusal.complete(null), refusal::complete);
              return refusal.isDone();
            });

    assertThat(closed).isNotDone();
    release.complete(true);
    assertThat(closed).succeedsWithin(PATIENCE);
    assertThat(refusal.join()).isInstanceOf(NotCoordinatorException.class);
  }
}
