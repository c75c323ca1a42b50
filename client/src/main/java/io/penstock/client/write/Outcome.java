package io.penstock.client.write;

import java.util.function.IntFunction;
import org.apache.kafka.common.KafkaException;

/**
 * Hears what became of the records of one batch, inside a call to the engine, which it must not
 * call back or throw into. A batch that had to be split is reported in parts, in order.
 */
public interface Outcome {
  /**
   * Records were stored.
   *
   * @param baseOffset the offset of the first of them, or -1 if unknown
   * @param appendTimeMs the broker's timestamp, or -1 if the records keep their own
   */
  void onStored(int recordCount, long baseOffset, long appendTimeMs);

  /**
   * Records were not stored, or may not have been.
   *
   * @param ofRecords the exception for each, by its index among them
   */
  void onFailed(int recordCount, KafkaException cause, IntFunction<KafkaException> ofRecords);
}
