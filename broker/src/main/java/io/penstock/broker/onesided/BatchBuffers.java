package io.penstock.broker.onesided;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.PooledByteBufAllocator;
import io.penstock.broker.network.NetworkSettings;
import io.penstock.broker.network.StallWatch;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.SequencedSet;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Bounds the memory for the batches that a ring's agent cannot append at once: those larger than
 * their ring, and those that go to another thread. Rings get it in the order they asked. One that
 * waits is not read, so it fills up and holds its writer back. Any thread.
 */
final class BatchBuffers {
  private final long limitBytes;
  private final StallWatch watch = new StallWatch();

  // Guarded by this, as are the accounts.
  private final SequencedSet<Account> waiting = new LinkedHashSet<>();
  private final Set<Account> filling = new HashSet<>();
  private long usedBytes;

  BatchBuffers(long limitBytes) {
    this.limitBytes = limitBytes;
  }

  /**
   * Opens a ring's account.
   *
   * @param shareBytes the most that it may hold, unless that is one batch
   * @param wake says that a claim which had to wait is worth repeating; it must not block
   * @param evict closes the ring's connection for a reason
   */
  Account open(int shareBytes, Runnable wake, Consumer<String> evict) {
    return new Account(shareBytes, wake, evict);
  }

  /** Closes the connections that have stalled in the middle of a batch, if any ring waits. */
  synchronized void evictStalled(long nowNs) {
    if (!waiting.isEmpty() && watch.tick(nowNs)) {
      List.copyOf(filling).forEach(Account::evictIfStalled);
    }
  }

  private void wakeNext() {
    if (!waiting.isEmpty()) {
      waiting.getFirst().wake.run();
    }
  }

  /** One ring's buffers. It fills one at a time. */
  final class Account {
    private final int shareBytes;
    private final Runnable wake;
    private final Consumer<String> evict;
    private final StallWatch.Pace pace = new StallWatch.Pace();
    private long heldBytes;
    private boolean overShare;

    private Account(int shareBytes, Runnable wake, Consumer<String> evict) {
      this.shareBytes = shareBytes;
      this.wake = wake;
      this.evict = evict;
    }

    /** Whether a batch of this size may ask for a buffer. */
    boolean fits(int batchBytes) {
      return batchBytes <= Math.max(limitBytes, shareBytes);
    }

    /** A direct buffer, which the log writes with no further copy. Null if the ring must wait. */
    @Nullable ByteBuf claim(int batchBytes) {
      synchronized (BatchBuffers.this) {
        overShare = heldBytes > 0 && heldBytes + batchBytes > shareBytes;
        if (overShare) {
          return null;
        }
        waiting.add(this);
        if (!waiting.getFirst().equals(this)
            || (usedBytes > 0 && usedBytes + batchBytes > limitBytes)) {
          return null;
        }
        waiting.remove(this);
        filling.add(this);
        pace.onProgress();
        charge(batchBytes);
      }
      try { // Not under the lock, which other agents need: a large buffer takes a while.
        return PooledByteBufAllocator.DEFAULT.directBuffer(batchBytes, batchBytes);
      } catch (OutOfMemoryError e) {
        refund(batchBytes);
        throw e;
      }
    }

    /** Counts bytes that went into the buffer last claimed. The ring's agent only. */
    void onReceived(int bytes) {
      pace.onBytes(bytes);
    }

    /** The ring is filling no buffer and waits for none, so it keeps nobody waiting. */
    void rest() {
      synchronized (BatchBuffers.this) {
        filling.remove(this);
        if (waiting.remove(this)) {
          wakeNext();
        }
      }
    }

    void release(ByteBuf buffer) {
      int bytes = buffer.capacity();
      buffer.release();
      refund(bytes);
    }

    private void refund(int bytes) {
      synchronized (BatchBuffers.this) {
        charge(-bytes);
        // At half, so that the ring's agent is woken for many batches and not for each.
        if (overShare && heldBytes <= shareBytes / 2) {
          overShare = false;
          wake.run();
        }
      }
    }

    private void charge(int bytes) {
      heldBytes += bytes;
      usedBytes += bytes;
      wakeNext();
    }

    private void evictIfStalled() {
      if (pace.isStalledAtTick()) {
        filling.remove(this);
        evict.accept(
            "it has stalled in the middle of a large batch while others wait for memory; see "
                + NetworkSettings.QUEUED_MAX_BYTES);
      }
    }
  }
}
