package io.penstock.broker.network;

import java.util.LinkedHashSet;
import java.util.SequencedSet;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import org.apache.kafka.common.protocol.ApiKeys;
import org.jspecify.annotations.Nullable;

/**
 * Bounds the memory that all connections hold in requests and unsent replies.
 *
 * <p>Small requests are always admitted, and larger ones wait. Half-received requests can fill the
 * budget and wait for each other, so connections take turns to overdraw it for one request. While
 * any wait, a connection that has stalled with memory is closed.
 */
final class MemoryBudget {
  /** What each connection may hold even when the budget is spent. */
  static final int ALLOWANCE_BYTES = 8 << 10;

  private final long limitBytes;
  private final AtomicLong usedBytes = new AtomicLong();
  private final Set<Account> accounts = ConcurrentHashMap.newKeySet();
  private final StallWatch watch = new StallWatch();

  // Two queues, because a Produce keeps its turn until the followers' fetches have been served.
  private final Turns produceTurns = new Turns();
  private final Turns otherTurns = new Turns();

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

  /** Closes the connections that have stalled. To be called often while one waits for memory. */
  void evictStalled() {
    if (watch.tick(System.nanoTime())) {
      accounts.forEach(Account::evictIfStalled);
    }
  }

  /** The connections that wait to overdraw, in order. It is the turn of the first. */
  private static final class Turns {
    private final SequencedSet<Account> queue = new LinkedHashSet<>();

    synchronized boolean join(Account account) {
      queue.add(account);
      return queue.getFirst().equals(account);
    }

    synchronized void leave(Account account) {
      queue.remove(account);
    }
  }

  /** One connection's share. Only its event loop changes it. */
  final class Account {
    private final Consumer<String> evict;
    private final StallWatch.Pace pace = new StallWatch.Pace();
    private volatile long heldBytes;
    private volatile boolean excused;
    private volatile @Nullable Turns turns;

    /** What is held beyond this is overdrawn; -1 if nothing is. */
    private long coveredBytes = -1;

    private Account(Consumer<String> evict) {
      this.evict = evict;
    }

    /** Whether so much is free that memory may be taken ahead of need. */
    boolean isPlentiful() {
      return usedBytes.get() < limitBytes / 4;
    }

    /** Charges what the budget has room for. */
    boolean tryCharge(int bytes) {
      if (!fits(bytes)) {
        return false;
      }
      if (coveredBytes < 0) {
        endTurn();
      }
      // Event loops that race past the check overshoot by one buffer each at most.
      charge(bytes);
      return true;
    }

    /**
     * Whether the connection's oldest request may take this much. If not, the connection is queued
     * for a turn to overdraw.
     */
    boolean admitsOldest(int bytes, short apiKey) {
      if (fits(bytes)) {
        return true;
      }
      Turns queue = turns;
      if (queue == null) {
        queue = apiKey == ApiKeys.PRODUCE.id ? produceTurns : otherTurns;
        turns = queue;
      }
      return queue.join(this);
    }

    /** Charges for the connection's oldest request. A turn lasts until its overdraft is repaid. */
    boolean tryChargeOldest(int bytes, short apiKey) {
      if (tryCharge(bytes)) {
        return true;
      } else if (!admitsOldest(bytes, apiKey)) {
        return false;
      }
      if (coveredBytes < 0) {
        coveredBytes = Math.max(heldBytes, ALLOWANCE_BYTES);
      }
      charge(bytes);
      return true;
    }

    /** Counts memory that is already allocated. */
    void charge(int bytes) {
      long before = heldBytes;
      if (before <= ALLOWANCE_BYTES && before + bytes > ALLOWANCE_BYTES) {
        pace.onProgress();
      }
      heldBytes = before + bytes;
      usedBytes.addAndGet(bytes);
    }

    void refund(int bytes) {
      long after = heldBytes - bytes;
      heldBytes = after;
      usedBytes.addAndGet(-bytes);
      if (bytes > ALLOWANCE_BYTES) {
        pace.onProgress();
      }
      if (after <= coveredBytes) {
        coveredBytes = -1;
        endTurn();
      }
    }

    void onReceived(int bytes) {
      pace.onBytes(bytes);
    }

    /** Says whether it is the broker that keeps the connection from giving its memory back. */
    void excuse(boolean waitsForBroker) {
      if (excused != waitsForBroker) {
        pace.onProgress();
        excused = waitsForBroker;
      }
    }

    /** Ends the account. What it still holds is refunded as its buffers are released. */
    void close() {
      accounts.remove(this);
      if (coveredBytes < 0) {
        endTurn();
      }
    }

    private boolean fits(int bytes) {
      // One that is overdrawn takes nothing for later requests, or its turn might never end.
      return bytes == 0
          || heldBytes + bytes <= ALLOWANCE_BYTES
          || (coveredBytes < 0 && usedBytes.get() + bytes <= limitBytes);
    }

    private void endTurn() {
      Turns queue = turns;
      if (queue != null) {
        queue.leave(this);
        turns = null;
      }
    }

    private void evictIfStalled() {
      boolean inTheWay = heldBytes > ALLOWANCE_BYTES || turns != null;
      if (inTheWay && !excused && pace.isStalledAtTick() && accounts.remove(this)) {
        evict.accept(
            "it has stalled with %d bytes while others wait for memory; see %s"
                .formatted(heldBytes, NetworkSettings.QUEUED_MAX_BYTES));
      }
    }
  }
}
