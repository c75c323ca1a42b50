package io.penstock.broker.onesided;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.broker.onesided.Assemblies.Assembly;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

class AssembliesTest {
  private final Assemblies assemblies = new Assemblies(100);
  private final List<String> evicted = new ArrayList<>();
  private long nowNs = System.nanoTime();

  @Test
  void aSmallBatchDoesNotOvertakeALargeOne() {
    Assembly first = open("first");
    Assembly large = open("large");
    Assembly small = open("small");
    assertThat(first.claim(60)).isNotNull();
    assertThat(large.claim(100)).isNull();
    assertThat(small.claim(10)).isNull();

    first.release();

    assertThat(small.claim(10)).isNull();
    assertThat(large.claim(100)).isNotNull();
  }

  @Test
  void aRingThatClosesLeavesTheQueue() {
    Assembly gone = open("gone");
    assertThat(open("first").claim(60)).isNotNull();
    assertThat(gone.claim(100)).isNull();

    gone.release();

    assertThat(open("small").claim(10)).isNotNull();
  }

  @Test
  void onlyAStalledWriterIsEvictedAndOnlyWhileAnotherWaits() {
    Assembly stopped = open("stopped");
    Assembly dripping = open("dripping");
    Assembly slow = open("slow");
    for (Assembly each : List.of(stopped, dripping, slow)) {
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

  private Assembly open(String name) {
    return assemblies.open(_ -> evicted.add(name));
  }

  private void pass(long ms) {
    nowNs += MILLISECONDS.toNanos(ms);
    assemblies.evictStalled(nowNs);
  }
}
