package io.penstock.broker.network;

import java.util.Comparator;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;

/**
 * Bounds the memory that all connections hold in requests and unsent replies.
 *
 * <p>Waiting alone would let stopped clients keep the budget for ever. So small requests are always
 * admitted, and a connection that must wait closes the one that has held memory the longest.
 */
final class MemoryBudget {
  /** What each connection may hold even when the budget is spent. */
  static final int ALLOWANCE_BYTES = 8 << 10;

  private static final long GRACE_NS = TimeUnit.MILLISECONDS.toNanos(500);

  private final long limitBytes;
  private final AtomicLong usedBytes = new AtomicLong();
  private final Set<Account> accounts = ConcurrentHashMap.newKeySet();

  MemoryBudget(long limitBytes) {
    this.limitBytes = limitBytes;
  }

  long usedBytes() {
    return usedBytes.get();
  }

  /** Opens an account; {@code evict} closes its connection, from any thread, for a reason. */
  Account open(Consumer<String> evict) {
    Account account = new Account(evict);
    accounts.add(account);
    return account;
  }

  /** One connection's share. Only its event loop changes it. */
  final class Account {
    private final Consumer<String> evict;
    private volatile long heldBytes;
    private volatile long heldSinceNs;

    private Account(Consumer<String> evict) {
      this.evict = evict;
    }

    /** Whether so much is free that memory may be taken ahead of need. */
    boolean isPlentiful() {
      return usedBytes.get() < limitBytes / 4;
    }

    boolean canCharge(int bytes) {
      long used = usedBytes.get();
      // A connection that holds all that is used has nobody to wait for.
      return bytes == 0
          || heldBytes + bytes <= ALLOWANCE_BYTES
          || used + bytes <= limitBytes
          || (used == heldBytes && heldBytes <= ALLOWANCE_BYTES);
    }

    boolean tryCharge(int bytes) {
      if (!canCharge(bytes)) {
        return false;
      }
      // Event loops that race past the check overshoot by one buffer each at most.
      charge(bytes);
      return true;
    }

    /** Counts memory that is already allocated. */
    void charge(int bytes) {
      long before = heldBytes;
      if (before <= ALLOWANCE_BYTES) {
        heldSinceNs = System.nanoTime();
      }
      heldBytes = before + bytes;
      usedBytes.addAndGet(bytes);
    }

    void refund(int bytes) {
      long before = heldBytes;
      if (bytes > ALLOWANCE_BYTES) {
        heldSinceNs = System.nanoTime();
      }
      heldBytes = before - bytes;
      usedBytes.addAndGet(-bytes);
    }

    /** Closes the connection, possibly this one, that has sat on its memory the longest. */
    void evictStalest() {
      long nowNs = System.nanoTime();
      accounts.stream()
          .filter(each -> each.heldBytes > ALLOWANCE_BYTES && nowNs - each.heldSinceNs > GRACE_NS)
          .max(Comparator.comparingLong(each -> nowNs - each.heldSinceNs))
          .filter(accounts::remove)
          .ifPresent(
              stalest ->
                  stalest.evict.accept(
                      "it holds %d bytes while others wait for memory; see %s"
                          .formatted(stalest.heldBytes, NetworkSettings.QUEUED_MAX_BYTES)));
    }

    /** Ends the account. What it still holds is refunded as its buffers are released. */
    void close() {
      accounts.remove(this);
    }
  }
}
