package io.penstock.client.transaction;

import org.apache.kafka.common.KafkaException;

/** A producer's batches, as far as its transactions care. */
public interface Outbox {
  /** Whether every batch that was begun has been answered. */
  boolean isIdle();

  /** Fails the batches that have never been sent. The others run their course. */
  void failUnsent(KafkaException cause);

  void failAll(KafkaException cause);

  /** Has every partition's batches looked at again, soon. */
  void reviewSoon();
}
