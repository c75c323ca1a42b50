package io.penstock.broker.share;

/**
 * Where a batch is in one generation of the log.
 *
 * @param passedOver whether it has nothing for workers: a marker, or an empty or aborted batch
 */
record StoredBatch(
    long baseOffset,
    long nextOffset,
    long generation,
    long segmentBaseOffset,
    int position,
    int sizeBytes,
    boolean passedOver) {

  StoredBatch aborted() {
    return new StoredBatch(
        baseOffset, nextOffset, generation, segmentBaseOffset, position, sizeBytes, true);
  }
}
