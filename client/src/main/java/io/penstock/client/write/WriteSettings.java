package io.penstock.client.write;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.penstock.protocol.record.BatchBuilder;
import io.penstock.protocol.record.Compression;
import java.util.HashMap;
import java.util.Map;
import org.apache.kafka.clients.producer.ProducerConfig;
import org.apache.kafka.common.config.ConfigException;
import org.apache.kafka.common.errors.RecordTooLargeException;
import org.apache.kafka.common.header.Header;
import org.apache.kafka.common.serialization.ByteArraySerializer;
import org.jspecify.annotations.Nullable;

/**
 * How an engine batches and retries.
 *
 * @param acks 0, 1, or -1 for all in-sync replicas
 * @param maxInFlight unanswered batches per partition
 * @param maxRecordBytes the most that a batch of one record may take
 */
public record WriteSettings(
    int batchBytes,
    long lingerNs,
    long bufferBytes,
    int maxRecordBytes,
    long maxBlockMs,
    short acks,
    boolean idempotent,
    int maxInFlight,
    int retries,
    long retryBackoffNs,
    int requestTimeoutMs,
    long deliveryTimeoutMs,
    Compression compression,
    int compressionLevel,
    @Nullable String transactionalId,
    int transactionTimeoutMs) {

  /** Longer waits are cut to this, so that sums of times cannot overflow. */
  private static final long MAX_WAIT_MS = Integer.MAX_VALUE;

  /** Takes Kafka's producer settings, with Kafka's rules for those that conflict. */
  public static WriteSettings of(ProducerConfig config) {
    long lingerMs = Math.min(config.getLong("linger.ms"), MAX_WAIT_MS);
    long bufferBytes = config.getLong("buffer.memory");
    int maxRecordBytes = (int) Math.min(config.getInt("max.request.size"), bufferBytes);
    int requestTimeoutMs = config.getInt("request.timeout.ms");
    long deliveryTimeoutMs = config.getInt("delivery.timeout.ms");
    if (deliveryTimeoutMs < Math.min(lingerMs + requestTimeoutMs, MAX_WAIT_MS)) {
      if (config.originals().containsKey("delivery.timeout.ms")) {
        throw new ConfigException(
            "delivery.timeout.ms should be equal to or larger than linger.ms + request.timeout.ms");
      }
      deliveryTimeoutMs = lingerMs + requestTimeoutMs;
    }
    String codec = config.getString("compression.type");
    String levelKey = "compression." + codec + ".level";
    return new WriteSettings(
        Math.min(config.getInt("batch.size"), maxRecordBytes),
        MILLISECONDS.toNanos(lingerMs),
        bufferBytes,
        maxRecordBytes,
        config.getLong("max.block.ms"),
        Short.parseShort(config.getString("acks")),
        config.getBoolean("enable.idempotence"),
        config.getInt("max.in.flight.requests.per.connection"),
        config.getInt("retries"),
        MILLISECONDS.toNanos(Math.min(config.getLong("retry.backoff.ms"), MAX_WAIT_MS)),
        requestTimeoutMs,
        deliveryTimeoutMs,
        Compression.forName(codec),
        config.originals().containsKey(levelKey) && config.values().containsKey(levelKey)
            ? config.getInt(levelKey)
            : Compression.DEFAULT_LEVEL,
        config.getString("transactional.id"),
        config.getInt("transaction.timeout.ms"));
  }

  /** The settings of a {@code PartitionWriter}: Kafka's, but with larger batches by default. */
  public static WriteSettings forPartitionWriter(Map<String, ?> settings) {
    Map<String, Object> all = new HashMap<>(settings);
    all.putIfAbsent("batch.size", 256 << 10);
    all.putIfAbsent("linger.ms", 5);
    all.put("key.serializer", ByteArraySerializer.class);
    all.put("value.serializer", ByteArraySerializer.class);
    return of(new ProducerConfig(all));
  }

  long deliveryTimeoutNs() {
    return MILLISECONDS.toNanos(deliveryTimeoutMs);
  }

  /** The size of a batch of one record, which is refused if that could never be sent. */
  public int checkedSize(int keyLength, int valueLength, Header[] headers) {
    long sizeBytes = BatchBuilder.sizeOfSingle(keyLength, valueLength, headers);
    if (sizeBytes > maxRecordBytes) {
      throw new RecordTooLargeException(
          "The record is %d bytes when serialized, which is larger than %d, the value of %s"
              .formatted(
                  sizeBytes,
                  maxRecordBytes,
                  maxRecordBytes == bufferBytes ? "buffer.memory" : "max.request.size"));
    }
    return (int) sizeBytes;
  }
}
