package io.penstock.client.transaction;

import io.penstock.link.wire.SessionApis.ProducerId;
import io.penstock.link.wire.TransactionCalls;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.common.KafkaException;
import org.jspecify.annotations.Nullable;

/** A producer's batches, as far as its transactions care. */
public interface Outbox {
  /** Whether every batch that was begun has been answered. */
  boolean isIdle();

  /** Fails the batches that have never been sent. The others run their course. */
  void failUnsent(KafkaException cause);

  void failAll(KafkaException cause);

  /**
   * Ends a transaction through the ring to its coordinator. Null if there is none. The future
   * completes within a call to the outbox's owner, which then advances the transaction.
   */
  @Nullable CompletableFuture<ProducerId> endByRing(
      int coordinatorId, TransactionCalls transaction, boolean commit);

  /** Has every partition's batches looked at again, soon. */
  void reviewSoon();
}
