package io.penstock.broker.onesided;

import io.penstock.protocol.ring.RingLayout;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.apache.kafka.common.security.auth.KafkaPrincipal;
import org.jspecify.annotations.Nullable;

/**
 * Shares out the large rings that busy writers on rdma borrow. Together they take at most a quarter
 * of what other leases leave. Principals have equal parts of that, and so have each one's writers.
 * A writer that must wait goes on with its small ring, while one with more than its part is asked
 * for it.
 */
final class RingLoans {
  /** A smaller loan would hardly beat the ring that its writer has. */
  static final int MIN_BYTES = 2 * RingLayout.SMALL_BYTES;

  /** A writer that is still busy asks again well within this time. */
  private static final long WAITING_NS = TimeUnit.SECONDS.toNanos(1);

  private final PinnedBudget budget;

  /** The principals that have a loan or want one. */
  private final Map<KafkaPrincipal, Borrower> borrowers = new HashMap<>();

  private long lentBytes;

  RingLoans(PinnedBudget budget) {
    this.budget = budget;
  }

  /** A loan, whose ring the caller takes from the budget at once, or null. */
  @Nullable Loan lend(KafkaPrincipal principal, Object writer, int wantedBytes, long nowNs) {
    return borrowers.computeIfAbsent(principal, Borrower::new).lend(writer, wantedBytes, nowNs);
  }

  /**
   * Recalls what no longer fits, now that other leases have grown or other principals have come.
   */
  void tick(long nowNs) {
    borrowers.values().forEach(b -> b.waiting.values().removeIf(ns -> nowNs - ns > WAITING_NS));
    borrowers.values().removeIf(b -> b.loans.isEmpty() && b.waiting.isEmpty());
    borrowers.values().forEach(Borrower::recallExcess);
  }

  private long poolBytes() {
    return (budget.budgetBytes() - budget.leasedBytes() + lentBytes) / 4;
  }

  /** A ring that is lent. */
  static final class Loan {
    private final Borrower borrower;
    private final int capacityBytes;
    private final int wantedBytes;
    private final CompletableFuture<@Nullable Void> recalled = new CompletableFuture<>();

    private Loan(Borrower borrower, int capacityBytes, int wantedBytes) {
      this.borrower = borrower;
      this.capacityBytes = capacityBytes;
      this.wantedBytes = wantedBytes;
    }

    int capacityBytes() {
      return capacityBytes;
    }

    private int pinnedBytes() {
      return RingLayout.DATA + capacityBytes;
    }

    /** {@code ask} asks the writer to give it back, and to borrow anew if it still needs to. */
    void onRecall(Runnable ask) {
      var _ = recalled.thenRun(ask);
    }

    /** Follows the return of its bytes to the budget. */
    void end() {
      borrower.remove(this);
    }

    private void recall() {
      recalled.complete(null);
    }
  }

  private final class Borrower {
    private final KafkaPrincipal principal;
    private final Set<Loan> loans = new HashSet<>();

    /** When each writer that was turned away last asked. */
    private final Map<Object, Long> waiting = new HashMap<>();

    private long heldBytes;

    Borrower(KafkaPrincipal principal) {
      this.principal = principal;
    }

    @Nullable Loan lend(Object writer, int wantedBytes, long nowNs) {
      waiting.put(writer, nowNs);
      long part = Math.max(MIN_BYTES, partBytes());
      var loan = new Loan(this, (int) Long.highestOneBit(Math.min(wantedBytes, part)), wantedBytes);
      if (loan.pinnedBytes() > Math.min(shareBytes() - heldBytes, poolBytes() - lentBytes)) {
        largestFirst().stream()
            .filter(other -> other.capacityBytes > part)
            .findFirst()
            .ifPresent(Loan::recall);
        return null;
      }
      waiting.remove(writer);
      loans.add(loan);
      count(loan.pinnedBytes());
      return loan;
    }

    void remove(Loan ended) {
      loans.remove(ended);
      count(-ended.pinnedBytes());
      // At four times, so that a number of writers near a power of two does not keep all moving.
      long part = partBytes();
      loans.stream()
          .filter(loan -> 2L * loan.capacityBytes <= loan.wantedBytes)
          .filter(loan -> 4L * loan.capacityBytes <= part)
          .forEach(Loan::recall);
    }

    void recallExcess() {
      if (heldBytes <= shareBytes()) {
        return;
      }
      List<Loan> kept = largestFirst();
      long excessBytes = kept.stream().mapToLong(Loan::pinnedBytes).sum() - shareBytes();
      for (int i = 0; excessBytes > 0; i++) {
        kept.get(i).recall();
        excessBytes -= kept.get(i).pinnedBytes();
      }
    }

    /** The loans that have not been recalled. */
    private List<Loan> largestFirst() {
      return loans.stream()
          .filter(loan -> !loan.recalled.isDone())
          .sorted(Comparator.comparingInt(Loan::capacityBytes).reversed())
          .toList();
    }

    private void count(long bytes) {
      heldBytes += bytes;
      lentBytes += bytes;
    }

    /** The principal's own limits count as well as the broker's. */
    private long shareBytes() {
      return Math.min(
          poolBytes() / borrowers.size(), (budget.spareBytes(principal) + heldBytes) / 4);
    }

    /** The capacity that each of its writers could have. */
    private long partBytes() {
      return shareBytes() / Math.max(1, loans.size() + waiting.size()) - RingLayout.DATA;
    }
  }
}
