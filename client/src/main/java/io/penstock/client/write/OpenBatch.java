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
  private @Nullable PendingBatch batch;

  @SuppressWarnings("UnusedVariable") // Used through LOCKED.
  private boolean locked;

  OpenBatch() {}

  /** Takes records, and refuses them if the batch is full or there is none. */
  public BatchBuilder builder() {
    return builder;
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

  void begin(PendingBatch empty) {
    batch = empty;
    builder.reset(empty.buffer, 0, empty.buffer.capacity());
  }

  /** Goes on in a larger buffer, and returns the batch that had the smaller. */
  PendingBatch moveTo(PendingBatch larger) {
    PendingBatch smaller = requireNonNull(batch);
    larger.succeed(smaller);
    batch = larger;
    lock();
    try {
      builder.moveTo(larger.buffer);
    } finally {
      unlock();
    }
    return smaller;
  }

  /** Ends the batch, which is still to be compressed and numbered. */
  PendingBatch close() {
    PendingBatch closed = requireNonNull(batch);
    batch = null;
    lock();
    try {
      closed.sizeBytes = builder.close();
      closed.recordCount = builder.recordCount();
    } finally {
      unlock();
    }
    return closed;
  }
}
