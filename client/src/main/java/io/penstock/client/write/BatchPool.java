package io.penstock.client.write;

import java.util.ArrayDeque;
import java.util.Deque;
import org.jspecify.annotations.Nullable;

/** Hands out batches within {@code buffer.memory}. Those of the usual size are reused. */
final class BatchPool {
  private final int batchBytes;
  private final long budgetBytes;

  /** A stack, since the buffer used last is the one most likely to be in cache. */
  private final Deque<PendingBatch> free = new ArrayDeque<>();

  private long usedBytes;

  BatchPool(int batchBytes, long budgetBytes) {
    this.batchBytes = batchBytes;
    this.budgetBytes = budgetBytes;
  }

  /** Null if the budget has no room. */
  @Nullable PendingBatch acquire(int minBytes) {
    int sizeBytes = Math.max(minBytes, batchBytes);
    if (sizeBytes > availableBytes()) {
      return null;
    }
    usedBytes += sizeBytes;
    if (sizeBytes == batchBytes && !free.isEmpty()) {
      return free.pop();
    }
    while ((long) free.size() * batchBytes > availableBytes()) {
      free.removeLast();
    }
    return new PendingBatch(sizeBytes, sizeBytes);
  }

  void release(PendingBatch batch) {
    usedBytes -= batch.chargedBytes;
    if (batch.chargedBytes == batchBytes && batch.buffer.capacity() == batchBytes) {
      free.push(batch);
    }
  }

  long availableBytes() {
    return budgetBytes - usedBytes;
  }
}
