package io.penstock.client.write;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.MICROSECONDS;

import io.penstock.link.Parker;
import io.penstock.protocol.record.BatchBuilder;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * Where a lane takes records. It is the one part of an engine that several threads may use at once:
 * whoever holds its lock may append to its builder, whatever the engine is doing.
 *
 * <p>The lock is held for the copying of one record, so it has no queue and wakes nobody. Releasing
 * it is then a plain store, which does not wait for the record's bytes to reach the cache.
 */
public final class OpenBatch {
  /** A batch that has lingered is reviewed well within this time, unless its owner stays away. */
  private static final long MAX_OVERSTAY_NS = 2 * WriteEngine.REVIEW_NS;

  private static final int YIELDS_BEFORE_SLEEP = 64;
  private static final long SLEEP_NS = MICROSECONDS.toNanos(50);
  private static final VarHandle LOCKED;

  static {
    try {
      LOCKED = MethodHandles.lookup().findVarHandle(OpenBatch.class, "locked", boolean.class);
    } catch (ReflectiveOperationException e) {
      throw new ExceptionInInitializerError(e);
    }
  }

  private final BatchBuilder builder = new BatchBuilder();
  private final BatchPool pool;
  private final WriteSettings settings;
  private @Nullable PendingBatch batch;
  private int lastBatchBytes;
  private long tendedNs;

  @SuppressWarnings("UnusedVariable") // Used through LOCKED.
  private boolean locked;

  OpenBatch(BatchPool pool, WriteSettings settings) {
    this.pool = pool;
    this.settings = settings;
  }

  /** Takes records, and refuses them if the batch is full or there is none. */
  public BatchBuilder builder() {
    return builder;
  }

  /** Whether there is a batch. Only a hint to a thread that does not have the engine. */
  public boolean isPresent() {
    return batch != null;
  }

  /** Not reentrant. The holder must not call the engine, but for {@link Lane#begin}. */
  public void lock() {
    for (int tries = 0; !LOCKED.compareAndSet(this, false, true); tries++) {
      if (tries < YIELDS_BEFORE_SLEEP) {
        Parker.yieldCore();
      } else {
        LockSupport.parkNanos(this, SLEEP_NS);
      }
    }
  }

  public void unlock() {
    // Without release, the next holder could seal the batch before it sees this record's bytes.
    LOCKED.setRelease(this, false);
  }

  @Nullable PendingBatch batch() {
    return batch;
  }

  /** Begins a batch with room for as much as the last one took. False if there is no memory. */
  boolean begin(Lane lane, int minBytes, Outcome outcome, long nowNs) {
    PendingBatch empty = pool.acquire(Math.max(minBytes, lastBatchBytes));
    if (empty == null) {
      lastBatchBytes = 0;
      return false;
    }
    empty.begin(lane, outcome, nowNs);
    builder.reset(empty.buffer, 0, empty.buffer.capacity());
    batch = empty;
    tendedNs = nowNs;
    return true;
  }

  /**
   * Goes on in a larger buffer, if this one is below {@code batch.size} and there is memory. The
   * caller has the engine, and not the lock.
   */
  public boolean grow() {
    PendingBatch smaller = requireNonNull(batch);
    int capacityBytes = smaller.buffer.capacity();
    PendingBatch larger =
        capacityBytes < settings.batchBytes() ? pool.acquire(capacityBytes + 1) : null;
    if (larger == null) {
      return false;
    }
    larger.succeed(smaller);
    batch = larger;
    lock();
    try {
      builder.moveTo(larger.buffer);
    } finally {
      unlock();
    }
    pool.release(smaller);
    return true;
  }

  /** Time for which the batch's owner never called is not the broker's to answer for. */
  void tend(long nowNs) {
    long absentNs = nowNs - tendedNs - settings.lingerNs() - MAX_OVERSTAY_NS;
    requireNonNull(batch).begunNs += Math.max(0, absentNs);
    tendedNs = nowNs;
  }

  /** Ends the batch, which is still to be compressed and numbered. */
  PendingBatch close(long nowNs) {
    tend(nowNs);
    PendingBatch closed = requireNonNull(batch);
    batch = null;
    lock();
    try {
      closed.sizeBytes = builder.close();
      closed.uncompressedBytes = closed.sizeBytes;
      closed.largestRecordBytes = builder.largestRecordBytes();
      closed.recordCount = builder.recordCount();
    } finally {
      unlock();
    }
    lastBatchBytes = Math.min(closed.sizeBytes, settings.batchBytes());
    return closed;
  }
}
