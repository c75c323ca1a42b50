package io.penstock.client.consumer;

import io.penstock.client.RecordView;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Optional;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.RecordDeserializationException;
import org.apache.kafka.common.errors.RecordDeserializationException.DeserializationExceptionOrigin;
import org.apache.kafka.common.header.Header;
import org.apache.kafka.common.header.Headers;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.common.serialization.Deserializer;
import org.jspecify.annotations.Nullable;

/** Makes Kafka's records, which the application may keep, out of views of the log. */
public final class Decoder<K, V> {
  private final Deserializer<K> keys;
  private final Deserializer<V> values;
  private final boolean rawKeys;
  private final boolean rawValues;
  private int epoch = -1;
  private Optional<Integer> boxedEpoch = Optional.empty();

  public Decoder(Deserializer<K> keys, Deserializer<V> values) {
    this.keys = keys;
    this.values = values;
    rawKeys = ByteArrayDeserializer.class.equals(keys.getClass());
    rawValues = ByteArrayDeserializer.class.equals(values.getClass());
  }

  ConsumerRecord<K, V> decode(TopicPartition partition, RecordView view) {
    return decode(partition, view, Optional.empty());
  }

  /** Kafka's byte array deserializer would only copy again, so it is passed over. */
  @SuppressWarnings("unchecked") // With that deserializer, the type is byte[].
  public ConsumerRecord<K, V> decode(
      TopicPartition partition, RecordView view, Optional<Short> deliveryCount) {
    String advice = deliveryCount.isEmpty() ? "seek past the record to go on" : "it is released";
    Headers headers = headers(view);
    int keyLength = view.keyLength();
    int valueLength = view.valueLength();
    K key =
        rawKeys
            ? (K) view.key()
            : deserialize(
                keys, DeserializationExceptionOrigin.KEY, partition, view, headers, advice);
    V value =
        rawValues
            ? (V) view.value()
            : deserialize(
                values, DeserializationExceptionOrigin.VALUE, partition, view, headers, advice);
    if (view.leaderEpoch() != epoch) {
      epoch = view.leaderEpoch();
      boxedEpoch = epoch < 0 ? Optional.empty() : Optional.of(epoch);
    }
    if (deliveryCount.isPresent()) { // kafka-clients 3.9 lacks this constructor.
      return new ConsumerRecord<>(
          partition.topic(),
          partition.partition(),
          view.offset(),
          view.timestamp(),
          view.timestampType(),
          keyLength,
          valueLength,
          key,
          value,
          headers,
          boxedEpoch,
          deliveryCount);
    }
    return new ConsumerRecord<>(
        partition.topic(),
        partition.partition(),
        view.offset(),
        view.timestamp(),
        view.timestampType(),
        keyLength,
        valueLength,
        key,
        value,
        headers,
        boxedEpoch);
  }

  private static Headers headers(RecordView view) {
    // Frameworks expect Kafka's own class, and this is the public way to get an instance of it.
    Headers headers = new ConsumerRecord<>("", 0, 0, null, null).headers();
    if (view.headerCount() > 0) {
      List<Header> found = view.headers();
      for (int i = 0; i < found.size(); i++) {
        headers.add(found.get(i).key(), found.get(i).value());
      }
    }
    return headers;
  }

  /** A deserializer gets a copy: it may keep the buffer, or act on what it reads. */
  private static <T> @Nullable T deserialize(
      Deserializer<T> deserializer,
      DeserializationExceptionOrigin origin,
      TopicPartition partition,
      RecordView view,
      Headers headers,
      String advice) {
    byte[] bytes = origin == DeserializationExceptionOrigin.KEY ? view.key() : view.value();
    try {
      return bytes == null
          ? null
          : deserializer.deserialize(partition.topic(), headers, ByteBuffer.wrap(bytes));
    } catch (RuntimeException e) {
      throw new RecordDeserializationException(
          origin,
          partition,
          view.offset(),
          view.timestamp(),
          view.timestampType(),
          wrap(view.key()),
          wrap(view.value()),
          headers,
          "Error deserializing %s for partition %s at offset %d; %s"
              .formatted(origin, partition, view.offset(), advice),
          e);
    }
  }

  private static @Nullable ByteBuffer wrap(byte @Nullable [] bytes) {
    return bytes == null ? null : ByteBuffer.wrap(bytes);
  }
}
