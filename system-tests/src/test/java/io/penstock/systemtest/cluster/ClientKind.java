package io.penstock.systemtest.cluster;

import io.penstock.client.PenstockConsumer;
import io.penstock.client.PenstockProducer;
import io.penstock.systemtest.harness.Machine;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.common.serialization.ByteArraySerializer;

/** The two implementations of Kafka's client interfaces. */
enum ClientKind {
  STOCK,
  PENSTOCK;

  /** A stock client waits out a silent broker, for 30 s by default. */
  private static final int STOCK_TIMEOUT_MS =
      (int) Machine.scaled(Duration.ofSeconds(2)).toMillis();

  /** Longer than a test waits, so a Penstock consumer has to notice a stale leader by itself. */
  private static final int ENDLESS_MS = 900_000;

  /** Penstock's has default settings. */
  Producer<byte[], byte[]> producer(Map<String, Object> settings) {
    var bytes = new ByteArraySerializer();
    return this == STOCK
        ? new KafkaProducer<>(impatient(settings), bytes, bytes)
        : new PenstockProducer<>(settings, bytes, bytes);
  }

  Consumer<byte[], byte[]> consumer(Map<String, Object> settings) {
    var bytes = new ByteArrayDeserializer();
    if (this == STOCK) {
      return new KafkaConsumer<>(impatient(settings), bytes, bytes);
    }
    Map<String, Object> patient = new HashMap<>(settings);
    patient.put("request.timeout.ms", ENDLESS_MS);
    return new PenstockConsumer<>(patient, bytes, bytes);
  }

  /** A consumer for a group. Even Penstock's keeps its membership with a stock client. */
  Consumer<byte[], byte[]> member(Map<String, Object> settings) {
    var bytes = new ByteArrayDeserializer();
    return this == STOCK
        ? consumer(settings)
        : new PenstockConsumer<>(impatient(settings), bytes, bytes);
  }

  /** Settings for a stock client that soon gives up on a frozen broker. */
  static Map<String, Object> impatient(Map<String, Object> settings) {
    Map<String, Object> result = new HashMap<>(settings);
    result.put("request.timeout.ms", STOCK_TIMEOUT_MS);
    result.put("socket.connection.setup.timeout.ms", STOCK_TIMEOUT_MS);
    result.put("socket.connection.setup.timeout.max.ms", STOCK_TIMEOUT_MS);
    return result;
  }
}
