package io.penstock.client.produce;

import io.penstock.link.counts.Sampling;
import io.penstock.link.counts.Tally;
import java.util.function.Supplier;

/** Counts the senders that wait for {@code buffer.memory}, under the dispatcher's lock. */
final class MemoryWaits {
  final Tally spentNs;
  int threads;

  MemoryWaits(Sampling sampling) {
    spentNs = new Tally(sampling);
  }

  <R> R count(Supplier<R> wait) {
    long startNs = System.nanoTime();
    threads++;
    try {
      return wait.get();
    } finally {
      threads--;
      long nowNs = System.nanoTime();
      spentNs.add(nowNs, (double) (nowNs - startNs));
    }
  }
}
