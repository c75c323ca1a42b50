package io.penstock.streams;

import io.penstock.client.PenstockConsumer;
import io.penstock.client.PenstockProducer;
import java.util.Map;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.common.serialization.ByteArraySerializer;
import org.apache.kafka.streams.KafkaClientSupplier;

/**
 * Gives Kafka Streams Penstock's producer and consumers. Pass one to {@code KafkaStreams}, or name
 * the class in {@code default.client.supplier}.
 *
 * <p>With {@code group.protocol=streams}, Streams makes the consumer of its input topics itself, so
 * those are read over {@code tcp}.
 */
public final class PenstockClientSupplier implements KafkaClientSupplier {
  /** Takes no settings: each client gets its own from Streams. */
  public PenstockClientSupplier() {}

  /** Kafka's own, since it carries no records. */
  @Override
  public Admin getAdmin(Map<String, Object> config) {
    return Admin.create(config);
  }

  @Override
  public Producer<byte[], byte[]> getProducer(Map<String, Object> config) {
    return new PenstockProducer<>(config, new ByteArraySerializer(), new ByteArraySerializer());
  }

  @Override
  public Consumer<byte[], byte[]> getConsumer(Map<String, Object> config) {
    return new PenstockConsumer<>(config, new ByteArrayDeserializer(), new ByteArrayDeserializer());
  }

  @Override
  public Consumer<byte[], byte[]> getRestoreConsumer(Map<String, Object> config) {
    return getConsumer(config);
  }

  @Override
  public Consumer<byte[], byte[]> getGlobalConsumer(Map<String, Object> config) {
    return getConsumer(config);
  }
}
