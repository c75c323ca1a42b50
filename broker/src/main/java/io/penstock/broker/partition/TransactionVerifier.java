package io.penstock.broker.partition;

import java.util.concurrent.CompletableFuture;
import org.apache.kafka.common.TopicPartition;

/**
 * Asks a transaction's coordinator whether it will end the transaction in a partition. A batch that
 * opened one without that promise would hold back the last stable offset for ever.
 */
@FunctionalInterface
public interface TransactionVerifier {
  /**
   * Called on any thread, a data agent included, so it must not block.
   *
   * @param add whether to add the partition to the transaction, as in KIP-890, or only to check
   *     that the producer has
   * @return completes within a bounded time; with the coordinator's error if it refuses
   */
  CompletableFuture<?> verify(
      String transactionalId,
      long producerId,
      short producerEpoch,
      TopicPartition partition,
      boolean add);
}
