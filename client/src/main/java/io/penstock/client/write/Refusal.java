package io.penstock.client.write;

import io.penstock.link.wire.ErrorCodes;
import io.penstock.protocol.record.RecordFault;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.IntFunction;
import org.apache.kafka.common.InvalidRecordException;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;

/**
 * Why a broker did not store a batch, and the exceptions that Kafka's producer makes of that.
 *
 * @param message the broker's words, or empty
 */
record Refusal(short code, String message, List<RecordFault> faults) {
  /** Whether the broker cannot place the batch after the producer's earlier ones. */
  boolean isOfSequence() {
    return code == ErrorCodes.OUT_OF_ORDER_SEQUENCE_NUMBER
        || code == ErrorCodes.UNKNOWN_PRODUCER_ID
        || code == ErrorCodes.INVALID_PRODUCER_EPOCH;
  }

  KafkaException ofBatch(TopicPartition partition) {
    return worded(partition, faults.size() == 1 ? faults.get(0).message() : message);
  }

  /** Each record's exception, by its index. Those that are not to blame may be sent again. */
  IntFunction<KafkaException> ofRecords(TopicPartition partition) {
    KafkaException rest =
        faults.isEmpty()
            ? ofBatch(partition)
            : new KafkaException(
                partition + ": the record was not stored, because its batch held an invalid one");
    Map<Integer, KafkaException> blamed = new HashMap<>();
    for (RecordFault fault : faults) {
      // The code is the whole batch's, so it describes a record only if that is the sole culprit.
      blamed.put(
          fault.index(),
          faults.size() == 1
              ? ofBatch(partition)
              : new InvalidRecordException(partition + ": " + fault.message()));
    }
    return index -> blamed.getOrDefault(index, rest);
  }

  private KafkaException worded(TopicPartition partition, String words) {
    return words.isEmpty() || code == ErrorCodes.TOPIC_AUTHORIZATION_FAILED
        ? ErrorCodes.forPartition(code, partition)
        : ErrorCodes.toException(code, partition + ": " + words);
  }
}
