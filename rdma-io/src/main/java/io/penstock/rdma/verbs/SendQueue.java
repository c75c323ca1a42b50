package io.penstock.rdma.verbs;

import io.penstock.rdma.TransportException;
import io.penstock.rdma.TransportException.Reason;
import io.penstock.rdma.WorkCounts;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/**
 * Builds an endpoint's work requests, posts them in chains and waits for them.
 *
 * <p>Data passes through a registered staging buffer, filled from its start. When that or the queue
 * is full, everything outstanding is waited for and both start afresh. So no result is looked at,
 * and no byte reused, before its completion was polled, in whatever order completions come.
 */
final class SendQueue {
  static final int SLOTS = QueuePair.TAGS;
  static final int STAGING_BYTES = 128 * 1024;

  private static final int CHUNK_BYTES = 64 * 1024;
  private static final int READ_CHUNK_BYTES = 256 * 1024;
  private static final long SPIN_NS = 20_000;
  private static final long YIELD_NS = 1_000_000;
  private static final int ABORT_CHECK_MS = 50;

  private final QueuePair queuePair;
  private final Inventory inventory;
  private final Inventory.Entry channel;
  private final Pinned pinned;
  private final ByteBuffer staging;
  private final long timeoutNs;
  private final AtomicReference<@Nullable TransportException> failure;
  private final WorkChain chain;
  private int stagedBytes;
  private long posted;

  /** How many requests have completed with none missing before them, and the tags of the others. */
  private long completed;

  private long completedTags;

  /** {@code failure} ends any wait once it is set, and is set when a request fails. */
  SendQueue(
      QueuePair queuePair,
      Inventory inventory,
      Inventory.Entry channel,
      Pinned pinned,
      ByteBuffer staging,
      Duration timeout,
      AtomicReference<@Nullable TransportException> failure) {
    this.queuePair = queuePair;
    this.inventory = inventory;
    this.channel = channel;
    this.pinned = pinned;
    this.staging = staging.order(ByteOrder.LITTLE_ENDIAN);
    this.timeoutNs = timeout.toNanos();
    this.failure = failure;
    chain = new WorkChain(queuePair, SLOTS);
  }

  long posted() {
    return posted;
  }

  long readLong(long address, int key) {
    int at = reserve(Long.BYTES);
    addStaged(Ibv.WR_RDMA_READ, address, key, at, Long.BYTES);
    awaitAll();
    return staging.getLong(at);
  }

  void postRead(long address, int key, int length, Pinned target, int targetPosition) {
    for (int done = 0, chunk; done < length; done += chunk) {
      chunk = Math.min(READ_CHUNK_BYTES, length - done);
      reserve(0);
      add(Ibv.WR_RDMA_READ, target, targetPosition + done, chunk).aim(address + done, key);
    }
    post();
  }

  void copyTo(long address, int key, int length, ByteBuffer target, int targetPosition) {
    for (int done = 0, chunk; done < length; done += chunk) {
      chunk = Math.min(STAGING_BYTES, length - done);
      int at = reserve(chunk);
      addStaged(Ibv.WR_RDMA_READ, address + done, key, at, chunk);
      awaitAll();
      target.put(targetPosition + done, staging, at, chunk);
    }
  }

  /** Only queues the write, so that it is posted in one call with the word that publishes it. */
  void write(long address, int key, ByteBuffer source, int sourcePosition, int length) {
    for (int done = 0, chunk; done < length; done += chunk) {
      chunk = Math.min(CHUNK_BYTES, length - done);
      int at = reserve(chunk);
      staging.put(at, source, sourcePosition + done, chunk);
      addStaged(Ibv.WR_RDMA_WRITE, address + done, key, at, chunk);
    }
  }

  void writeLong(long address, int key, long value) {
    int at = reserve(Long.BYTES);
    staging.putLong(at, value);
    addStaged(Ibv.WR_RDMA_WRITE, address, key, at, Long.BYTES);
    post();
  }

  /** Writes no bytes, and so only consumes one of the peer's receives. */
  void ringDoorbell(long address, int key) {
    addStaged(Ibv.WR_RDMA_WRITE, address, key, reserve(0), 0);
    postWithImmediate(Immediate.DOORBELL);
  }

  /** Takes the completions that are there, and returns how many more requests would fit. */
  int reap() {
    try {
      hasCompleted(posted);
    } catch (TransportException e) {
      throw failed(e);
    }
    return SLOTS - (int) (posted + chain.size() - completed);
  }

  /** How many requests have been seen to complete, with none missing before them. */
  long completed() {
    return completed;
  }

  /** Queues a write from the caller's own memory, for which {@link #reap} has found room. */
  void addWrite(Pinned source, int position, int length, long address, int key) {
    add(Ibv.WR_RDMA_WRITE, source, position, length).aim(address, key);
  }

  /** Posts what is queued, which ends with a write. The caller has the credit for it. */
  void postWithImmediate(int immediate) {
    chain.withImmediate(immediate);
    post();
  }

  /** Returns where in the staging buffer the reply will land. */
  int postAtomic(int opcode, long address, int key, long compareOrAdd, long swap) {
    int at = reserve(Long.BYTES);
    add(opcode, pinned, at, Long.BYTES).aimAtomic(address, key, compareOrAdd, swap);
    post();
    return at;
  }

  /** Returns the reply as the device gave it, which may be byte-swapped. */
  long atomic(int opcode, long address, int key, long compareOrAdd, long swap) {
    int at = postAtomic(opcode, address, key, compareOrAdd, swap);
    awaitAll();
    return staging.getLong(at);
  }

  /** Makes room for one request, and returns the place of its bytes in the staging buffer. */
  private int reserve(int bytes) {
    if (posted + chain.size() - completed == SLOTS || stagedBytes + bytes > STAGING_BYTES) {
      awaitAll();
    }
    int at = stagedBytes;
    // An atomic's reply must land on a whole word.
    stagedBytes += (bytes + Long.BYTES - 1) & -Long.BYTES;
    return at;
  }

  private void addStaged(int opcode, long address, int key, int at, int length) {
    add(opcode, pinned, at, length).aim(address, key);
  }

  private WorkChain add(int opcode, Pinned local, int position, int length) {
    return chain.add(posted + chain.size(), opcode, local, position, length);
  }

  private void post() {
    try {
      posted += chain.post();
    } catch (TransportException e) {
      throw failed(e);
    }
  }

  /** Posts what is queued, and waits for everything. */
  void awaitAll() {
    post();
    await(posted);
    stagedBytes = 0;
  }

  /** Waits for the first so many requests ever posted: spinning, then yielding, then asleep. */
  void await(long count) {
    if (completed < count) {
      WorkCounts.process().add(WorkCounts.Work.WAITS);
    }
    long startNs = System.nanoTime();
    try {
      while (!hasCompleted(count)) {
        long waitedNs = System.nanoTime() - startNs;
        if (waitedNs < SPIN_NS) {
          Thread.onSpinWait();
        } else if (waitedNs < YIELD_NS) {
          letTheDriverRun();
        } else if (waitedNs < timeoutNs) {
          sleepUntilCompletion(count);
        } else if (!hasCompleted(count)) {
          // Polled once more, as this thread may have been paused since the last time.
          throw new TransportException(
              Reason.FAILED,
              "the RDMA peer did not answer within " + timeoutNs / 1_000_000 + " ms");
        }
      }
    } catch (TransportException e) {
      throw failed(e);
    }
  }

  @SuppressWarnings("ThreadPriorityCheck") // Soft-RoCE does its work on the processors we hold.
  private static void letTheDriverRun() {
    Thread.yield();
  }

  private boolean hasCompleted(long count) {
    queuePair.poll();
    TransportException cause = queuePair.failure() != null ? queuePair.failure() : failure.get();
    if (cause != null) {
      throw cause;
    }
    completedTags |= queuePair.takeCompletedTags();
    for (long bit; (completedTags & (bit = 1L << completed % SLOTS)) != 0; completed++) {
      completedTags &= ~bit;
    }
    return completed >= count;
  }

  private void sleepUntilCompletion(long count) {
    queuePair.arm();
    if (!hasCompleted(count)) {
      inventory.context().awaitEvent(channel.handle(), ABORT_CHECK_MS);
    }
    inventory.context().takeEvent(channel.handle());
  }

  private TransportException failed(TransportException cause) {
    failure.compareAndSet(null, cause);
    return cause;
  }
}
