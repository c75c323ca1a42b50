package io.penstock.broker.onesided;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import io.netty.buffer.ByteBuf;
import io.penstock.broker.onesided.BatchBuffers.Account;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

class BatchBuffersTest {
  private final BatchBuffers buffers = new BatchBuffers(100);
  private final List<String> evicted = new ArrayList<>();
  private final List<String> woken = new ArrayList<>();
  private long nowNs = System.nanoTime();

  @Test
  void aSmallBatchDoesNotOvertakeALargeOne() {
    Account first = open("first");
    Account large = open("large");
    Account small = open("small");
    ByteBuf held = requireNonNull(first.claim(60));
    assertThat(large.claim(100)).isNull();
    assertThat(small.claim(10)).isNull();

    first.release(held);
    assertThat(woken).containsExactly("large");

    assertThat(small.claim(10)).isNull();
    assertThat(large.claim(100)).isNotNull();
  }

  @Test
  void aRingThatClosesLeavesTheQueue() {
    Account gone = open("gone");
    assertThat(open("first").claim(60)).isNotNull();
    assertThat(gone.claim(100)).isNull();

    gone.rest();

    assertThat(open("small").claim(10)).isNotNull();
  }

  @Test
  void aRingWithItsShareWaitsForItselfAndHoldsNobodyUp() {
    Account greedy = open("greedy");
    ByteBuf held = requireNonNull(greedy.claim(40));

    assertThat(greedy.claim(20)).isNull();
    assertThat(open("other").claim(20)).isNotNull();
    greedy.release(held);

    assertThat(woken).containsExactly("greedy");
    assertThat(greedy.claim(20)).isNotNull();
  }

  @Test
  void onlyAStalledWriterIsEvictedAndOnlyWhileAnotherWaits() {
    Account stopped = open("stopped");
    Account dripping = open("dripping");
    Account slow = open("slow");
    for (Account each : List.of(stopped, dripping, slow)) {
      assertThat(each.claim(30)).isNotNull();
    }
    for (int i = 0; i < 100; i++) {
      pass(100);
    }
    assertThat(open("waiting").claim(30)).isNull();
    pass(60_000); // The broker was frozen.
    assertThat(evicted).isEmpty();

    for (int i = 0; i < 100; i++) {
      dripping.onReceived(1);
      slow.onReceived(2000);
      pass(100);
    }

    assertThat(evicted).containsExactlyInAnyOrder("stopped", "dripping");
  }

  private Account open(String name) {
    return buffers.open(50, () -> woken.add(name), _ -> evicted.add(name));
  }

  private void pass(long ms) {
    nowNs += MILLISECONDS.toNanos(ms);
    buffers.evictStalled(nowNs);
  }
}
