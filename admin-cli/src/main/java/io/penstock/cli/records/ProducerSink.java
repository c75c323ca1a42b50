package io.penstock.cli.records;

import io.penstock.client.PenstockProducer;
import io.penstock.client.Transport;
import java.util.Arrays;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import org.apache.kafka.clients.producer.Callback;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.clients.producer.RecordMetadata;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.serialization.ByteArraySerializer;
import org.jspecify.annotations.Nullable;

/** Writes to all of a topic's partitions, choosing among them as Kafka's producer does. */
final class ProducerSink implements RecordSink, Callback {
  private final PenstockProducer<byte[], byte[]> producer;
  private final String topic;
  private final AtomicLong acknowledged = new AtomicLong();
  private final AtomicReference<@Nullable Exception> failure = new AtomicReference<>();

  ProducerSink(Map<String, Object> settings, String topic) {
    var serializer = new ByteArraySerializer();
    this.producer = new PenstockProducer<>(settings, serializer, serializer);
    this.topic = topic;
  }

  @Override
  public void send(byte[] value, int position, int length) {
    send(new ProducerRecord<>(topic, Arrays.copyOfRange(value, position, position + length)));
  }

  @Override
  public void send(Content content) {
    send(
        new ProducerRecord<>(
            topic,
            null,
            content.timestampMs(),
            content.keyBytes(),
            content.valueBytes(),
            content.headers()));
  }

  private void send(ProducerRecord<byte[], byte[]> record) {
    checkFailure();
    var _ = producer.send(record, this);
  }

  @Override
  public void onCompletion(RecordMetadata metadata, @Nullable Exception exception) {
    if (exception == null) {
      acknowledged.incrementAndGet();
    } else {
      failure.compareAndSet(null, exception);
    }
  }

  @Override
  public void sync() {
    producer.flush();
    checkFailure();
  }

  @Override
  public long acknowledgedCount() {
    return acknowledged.get();
  }

  @Override
  public Set<Transport> transports() {
    return Set.copyOf(producer.transports().values());
  }

  @Override
  public void close() {
    producer.close();
  }

  private void checkFailure() {
    Exception first = failure.get();
    if (first != null) {
      throw first instanceof KafkaException known ? known : new KafkaException(first);
    }
  }
}
