package io.penstock.broker.partition;

import java.util.concurrent.CompletableFuture;

/** Serves the end of a transaction that arrives in a ring, as EndTxn would under KIP-890. */
@FunctionalInterface
public interface TransactionEnder {
  /** Who the producer is in its next transaction. */
  record Successor(long producerId, short producerEpoch) {}

  /**
   * Called on a data agent, so it must not block.
   *
   * @return completes within a bounded time; with the coordinator's error if it refuses
   */
  CompletableFuture<Successor> end(
      String transactionalId, long producerId, short producerEpoch, boolean commit);
}
