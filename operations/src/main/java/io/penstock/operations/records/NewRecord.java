package io.penstock.operations.records;

import io.penstock.client.PenstockProducer;
import io.penstock.link.config.ClientSettings;
import io.penstock.operations.ClusterQueries;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.ExecutionException;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.producer.ProducerConfig;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.clients.producer.RecordMetadata;
import org.apache.kafka.common.serialization.ByteArraySerializer;

/** Sends a single record. */
public final class NewRecord {
  private NewRecord() {}

  /**
   * Waits until every in-sync replica has it. A topic that doesn't exist is refused, not created.
   */
  public static RecordMetadata send(
      Admin admin, Map<String, Object> settings, ProducerRecord<byte[], byte[]> record)
      throws ExecutionException, InterruptedException {
    int partitions = ClusterQueries.topic(admin, record.topic()).partitions().size();
    if (record.partition() != null) {
      ClusterQueries.requirePartition(record.topic(), record.partition(), partitions);
    }
    Map<String, Object> own = new HashMap<>(settings);
    // A ring in the broker's memory is not worth setting up for one record.
    own.put(ClientSettings.TRANSPORT, "tcp");
    own.put(ProducerConfig.LINGER_MS_CONFIG, 0);
    var parsed = new ClientSettings(settings);
    own.putIfAbsent(ProducerConfig.MAX_BLOCK_MS_CONFIG, parsed.apiTimeoutMs());
    own.putIfAbsent(
        ProducerConfig.DELIVERY_TIMEOUT_MS_CONFIG,
        Math.max(parsed.apiTimeoutMs(), parsed.requestTimeoutMs()));
    var serializer = new ByteArraySerializer();
    var producer = new PenstockProducer<byte[], byte[]>(own, serializer, serializer);
    try {
      return producer.send(record).get();
    } finally {
      producer.close(Duration.ZERO);
    }
  }
}
