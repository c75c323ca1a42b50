package io.penstock.client;

import io.penstock.client.consumer.Deadline;
import io.penstock.client.consumer.ThreadGuard;
import io.penstock.client.link.Fallback;
import io.penstock.client.share.ShareCore;
import io.penstock.client.share.WorkerSettings;
import io.penstock.link.config.ClientSettings;
import java.time.Duration;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Properties;
import java.util.Set;
import java.util.function.Supplier;
import org.apache.kafka.clients.consumer.AcknowledgeType;
import org.apache.kafka.clients.consumer.AcknowledgementCommitCallback;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.consumer.ShareConsumer;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.Metric;
import org.apache.kafka.common.MetricName;
import org.apache.kafka.common.TopicIdPartition;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.metrics.KafkaMetric;
import org.apache.kafka.common.serialization.Deserializer;
import org.jspecify.annotations.Nullable;

/**
 * Kafka's {@link ShareConsumer} on Penstock's transports. It has the constructors and settings of
 * {@code KafkaShareConsumer}, plus {@code penstock.transport}, and like it is for one thread at a
 * time, but for {@link #wakeup}. On {@code shm} and {@code rdma} it takes, reads and acknowledges
 * records through memory. On {@code tcp} it also works against Apache Kafka 4.2 and later.
 *
 * <p>It needs kafka-clients 4.2 or later. Beside an older one, its constructors throw.
 */
public final class PenstockShareConsumer<K, V> implements ShareConsumer<K, V> {
  private static final Duration CLOSE_TIMEOUT = Duration.ofSeconds(30);

  private final ThreadGuard guard = new ThreadGuard("PenstockShareConsumer");
  private final ShareCore<K, V> core;
  private boolean closed;

  public PenstockShareConsumer(Map<String, Object> configs) {
    this(configs, null, null);
  }

  public PenstockShareConsumer(Properties properties) {
    this(properties, null, null);
  }

  public PenstockShareConsumer(
      Properties properties,
      @Nullable Deserializer<K> keyDeserializer,
      @Nullable Deserializer<V> valueDeserializer) {
    this(ClientSettings.toMap(properties), keyDeserializer, valueDeserializer);
  }

  /** A deserializer that is given is closed with the consumer, but not configured by it. */
  public PenstockShareConsumer(
      Map<String, Object> configs,
      @Nullable Deserializer<K> keyDeserializer,
      @Nullable Deserializer<V> valueDeserializer) {
    Map<String, Object> all = new HashMap<>(configs);
    if (keyDeserializer != null) {
      all.put("key.deserializer", keyDeserializer.getClass());
    }
    if (valueDeserializer != null) {
      all.put("value.deserializer", valueDeserializer.getClass());
    }
    WorkerSettings settings = WorkerSettings.of(all);
    core = new ShareCore<>(settings, keyDeserializer, valueDeserializer);
  }

  @Override
  public Set<String> subscription() {
    return get(core::subscription);
  }

  @Override
  public void subscribe(Collection<String> topics) {
    run(() -> core.subscribe(topics));
  }

  @Override
  public void unsubscribe() {
    subscribe(List.of());
  }

  @Override
  public ConsumerRecords<K, V> poll(Duration timeout) {
    Deadline deadline = Deadline.after(timeout);
    return get(() -> core.poll(deadline));
  }

  @Override
  public void acknowledge(ConsumerRecord<K, V> record) {
    acknowledge(record, AcknowledgeType.ACCEPT);
  }

  @Override
  public void acknowledge(ConsumerRecord<K, V> record, AcknowledgeType type) {
    enterOpen(); // Called for every record, so it makes no lambda.
    try {
      core.acknowledge(record, type);
    } finally {
      guard.leave();
    }
  }

  /** For a record that the last poll could not deserialize, or whose batch was corrupt. */
  @Override
  public void acknowledge(String topic, int partition, long offset, AcknowledgeType type) {
    run(() -> core.acknowledge(topic, partition, offset, type));
  }

  @Override
  public Map<TopicIdPartition, Optional<KafkaException>> commitSync() {
    return commitSync(core.apiTimeout());
  }

  @Override
  public Map<TopicIdPartition, Optional<KafkaException>> commitSync(Duration timeout) {
    return get(() -> core.commitSync(timeout));
  }

  @Override
  public void commitAsync() {
    run(core::commitAsync);
  }

  @Override
  public void setAcknowledgementCommitCallback(@Nullable AcknowledgementCommitCallback callback) {
    run(() -> core.setCallback(callback));
  }

  @Override
  public Optional<Integer> acquisitionLockTimeoutMs() {
    return get(core::lockTimeoutMs);
  }

  @Override
  public Map<MetricName, ? extends Metric> metrics() {
    return core.metrics();
  }

  /** How often a faster transport was passed over or left, by transport and reason. */
  public Map<Fallback, Long> fallbacks() {
    return core.fallbacks();
  }

  /** Does nothing: the consumer pushes no telemetry to brokers. */
  @Override
  public void registerMetricForSubscription(KafkaMetric metric) {}

  /** Does nothing: the consumer pushes no telemetry to brokers. */
  @Override
  public void unregisterMetricFromSubscription(KafkaMetric metric) {}

  /** Throws, as Kafka's consumer does with {@code enable.metrics.push=false}. */
  @Override
  public Uuid clientInstanceId(Duration timeout) {
    throw new IllegalStateException("Telemetry is not enabled: PenstockShareConsumer pushes none");
  }

  @Override
  public void wakeup() {
    core.wakeup();
  }

  @Override
  public void close() {
    close(CLOSE_TIMEOUT);
  }

  @Override
  public void close(Duration timeout) {
    if (timeout.isNegative()) {
      throw new IllegalArgumentException("The timeout cannot be negative.");
    }
    enter();
    try {
      if (!closed) {
        closed = true;
        core.close(timeout);
      }
    } finally {
      guard.leave();
    }
  }

  private void run(Runnable action) {
    get(
        () -> {
          action.run();
          return true;
        });
  }

  private <T> T get(Supplier<T> action) {
    enterOpen();
    try {
      return action.get();
    } finally {
      guard.leave();
    }
  }

  private void enterOpen() {
    enter();
    if (closed) {
      guard.leave();
      throw new IllegalStateException("This consumer has already been closed.");
    }
  }

  private void enter() {
    guard.enter();
    if (core.isInCallback()) {
      guard.leave();
      throw new IllegalStateException(
          "The acknowledgement commit callback may not call its consumer");
    }
  }
}
