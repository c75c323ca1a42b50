package io.penstock.client.write;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Hands out batches within {@code buffer.memory}, and reuses them. They come in {@code batch.size}
 * and in its halves, quarters and so on. If every open batch took the whole size, many partitions
 * would use the memory up, and batches would have to leave with a record or two.
 */
final class BatchPool {
  private static final int SMALLEST_BYTES = 512;

  private final int batchBytes;
  private final long budgetBytes;

  /** By the number of halvings. Stacks, since the last buffer used may still be in cache. */
  private final List<Deque<PendingBatch>> free = new ArrayList<>();

  /** How often the size that a batch begins with is halved. */
  private int firstHalvings;

  private long usedBytes;
  private long freeBytes;

  BatchPool(int batchBytes, long budgetBytes) {
    this.batchBytes = batchBytes;
    this.budgetBytes = budgetBytes;
    do {
      free.add(new ArrayDeque<>());
    } while (batchBytes >> free.size() >= SMALLEST_BYTES);
  }

  /** Sizes new batches so that one for each lane leaves half of the memory for sealed ones. */
  void shareAmong(int laneCount) {
    long shareBytes = laneCount <= 1 ? budgetBytes : budgetBytes / 2 / laneCount;
    firstHalvings = 0;
    while (firstHalvings < free.size() - 1 && batchBytes >> firstHalvings > shareBytes) {
      firstHalvings++;
    }
  }

  /** Null if the budget has no room. */
  @Nullable PendingBatch acquire(int minBytes) {
    int halvings = firstHalvings;
    while (halvings > 0 && batchBytes >> halvings < minBytes) {
      halvings--;
    }
    int sizeBytes = Math.max(minBytes, batchBytes >> halvings);
    if (sizeBytes > availableBytes()) {
      return null;
    }
    usedBytes += sizeBytes;
    boolean pooled = sizeBytes <= batchBytes;
    if (pooled && !free.get(halvings).isEmpty()) {
      freeBytes -= sizeBytes;
      return free.get(halvings).pop();
    }
    for (Deque<PendingBatch> stack : free) {
      while (freeBytes > availableBytes() && !stack.isEmpty()) {
        freeBytes -= stack.removeLast().chargedBytes;
      }
    }
    return new PendingBatch(sizeBytes, sizeBytes, pooled ? free.get(halvings) : null);
  }

  void release(PendingBatch batch) {
    usedBytes -= batch.chargedBytes;
    if (batch.home != null) {
      freeBytes += batch.chargedBytes;
      batch.home.push(batch);
    }
  }

  long availableBytes() {
    return budgetBytes - usedBytes;
  }

  boolean isUnused() {
    return usedBytes == 0;
  }
}
