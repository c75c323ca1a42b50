package io.penstock.broker.metadata;

import java.util.concurrent.CompletableFuture;

/** Hands out producer ids that no other broker will. */
public interface ProducerIdAllocator {
  /** Reserves the next block of ids that begins no lower than {@code atLeast}. */
  CompletableFuture<ProducerIdBlock> allocateProducerIds(long atLeast);
}
