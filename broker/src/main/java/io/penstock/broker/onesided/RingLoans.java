package io.penstock.broker.onesided;

import io.penstock.protocol.ring.RingLayout;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.TimeUnit;

/**
 * Shares out one principal's large rings, which busy writers on rdma borrow. They take at most a
 * quarter of what other leases leave, in equal parts for all who have one or want one. A writer
 * that must wait goes on with its small ring, while one with more than its part is asked for it.
 */
final class RingLoans {
  /** A smaller loan would hardly beat the ring that its writer has. */
  static final int MIN_BYTES = 2 * RingLayout.SMALL_BYTES;

  /** A writer that is still busy asks again well within this time. */
  private static final long WAITING_NS = TimeUnit.SECONDS.toNanos(1);

  /** A ring that is lent. */
  static final class Loan {
    private final int bytes;
    private final int wantedBytes;
    private final Runnable recall;
    private boolean recalled;

    /** {@code recall} asks the writer to give it back, and to borrow anew if it still needs to. */
    Loan(int bytes, int wantedBytes, Runnable recall) {
      this.bytes = bytes;
      this.wantedBytes = wantedBytes;
      this.recall = recall;
    }

    private void recall() {
      if (!recalled) {
        recalled = true;
        recall.run();
      }
    }
  }

  private final Set<Loan> loans = new HashSet<>();

  /** When each writer that was turned away last asked. */
  private final Map<Object, Long> waiting = new HashMap<>();

  private long lentBytes;

  /**
   * The size to lend a writer now, or 0.
   *
   * @param spareBytes what the principal could still take of the pinned budget
   */
  int offer(Object writer, int wantedBytes, long spareBytes, long nowNs) {
    waiting.put(writer, nowNs);
    long part = Math.max(MIN_BYTES, partBytes(spareBytes, nowNs));
    int bytes = (int) Long.highestOneBit(Math.min(wantedBytes, part));
    if (lentBytes + bytes <= poolBytes(spareBytes)) {
      waiting.remove(writer);
      return bytes;
    }
    loans.stream()
        .filter(loan -> !loan.recalled && loan.bytes > part)
        .max(Comparator.comparingInt(loan -> loan.bytes))
        .ifPresent(Loan::recall);
    return 0;
  }

  void add(Loan loan) {
    loans.add(loan);
    lentBytes += loan.bytes;
  }

  /** Ends a loan, which {@code spareBytes} already includes again. */
  void remove(Loan ended, long spareBytes, long nowNs) {
    loans.remove(ended);
    lentBytes -= ended.bytes;
    // At four times, so that a number of writers near a power of two does not keep them all moving.
    long part = partBytes(spareBytes, nowNs);
    loans.stream()
        .filter(loan -> 2L * loan.bytes <= loan.wantedBytes && 4L * loan.bytes <= part)
        .forEach(Loan::recall);
  }

  boolean isEmpty() {
    return loans.isEmpty();
  }

  private long poolBytes(long spareBytes) {
    return (spareBytes + lentBytes) / 4;
  }

  private long partBytes(long spareBytes, long nowNs) {
    waiting.values().removeIf(askedNs -> nowNs - askedNs > WAITING_NS);
    return poolBytes(spareBytes) / Math.max(1, loans.size() + waiting.size());
  }
}
