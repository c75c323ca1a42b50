package io.penstock.client;

import io.penstock.client.consumer.Committer;
import io.penstock.client.consumer.ConsumerCore;
import io.penstock.client.consumer.ThreadGuard;
import io.penstock.client.link.Fallback;
import io.penstock.client.runtime.PublicTypes;
import io.penstock.link.config.ClientSettings;
import java.time.Duration;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.Properties;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import org.apache.kafka.clients.consumer.CloseOptions;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerConfig;
import org.apache.kafka.clients.consumer.ConsumerGroupMetadata;
import org.apache.kafka.clients.consumer.ConsumerRebalanceListener;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.consumer.OffsetAndTimestamp;
import org.apache.kafka.clients.consumer.OffsetCommitCallback;
import org.apache.kafka.clients.consumer.SubscriptionPattern;
import org.apache.kafka.common.Metric;
import org.apache.kafka.common.MetricName;
import org.apache.kafka.common.PartitionInfo;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.metrics.KafkaMetric;
import org.apache.kafka.common.serialization.Deserializer;
import org.jspecify.annotations.Nullable;

/**
 * Kafka's {@link Consumer} on Penstock's transports. It has the constructors and settings of {@code
 * KafkaConsumer}, plus {@code penstock.transport}, and like it is for one thread at a time, but for
 * {@link #wakeup}. On {@code shm} and {@code rdma} a group member commits by compare-and-swap. On
 * {@code tcp} it also works against Apache Kafka.
 */
public final class PenstockConsumer<K, V> implements Consumer<K, V> {
  private static final Duration CLOSE_TIMEOUT = Duration.ofSeconds(30);

  private final ThreadGuard guard = new ThreadGuard("PenstockConsumer");
  private final ConsumerCore<K, V> core;
  private final Duration apiTimeout;
  private boolean closing;
  private boolean closed;

  public PenstockConsumer(Map<String, Object> configs) {
    this(configs, null, null);
  }

  public PenstockConsumer(Properties properties) {
    this(properties, null, null);
  }

  public PenstockConsumer(
      Properties properties,
      @Nullable Deserializer<K> keyDeserializer,
      @Nullable Deserializer<V> valueDeserializer) {
    this(ClientSettings.toMap(properties), keyDeserializer, valueDeserializer);
  }

  /** A deserializer that is given is closed with the consumer, but not configured by it. */
  public PenstockConsumer(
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
    var config = new ConsumerConfig(all);
    apiTimeout = Duration.ofMillis(config.getInt("default.api.timeout.ms"));
    core = new ConsumerCore<>(config, keyDeserializer, valueDeserializer);
  }

  @Override
  public Set<TopicPartition> assignment() {
    return get(() -> core.assignment().names());
  }

  @Override
  public Set<String> subscription() {
    return get(core::subscription);
  }

  @Override
  public void subscribe(Collection<String> topics) {
    run(() -> core.subscribe(topics, null));
  }

  @Override
  public void subscribe(Collection<String> topics, ConsumerRebalanceListener listener) {
    run(() -> core.subscribe(topics, checked(listener)));
  }

  @Override
  public void subscribe(Pattern pattern) {
    run(() -> core.subscribe(pattern, null));
  }

  @Override
  public void subscribe(Pattern pattern, ConsumerRebalanceListener listener) {
    run(() -> core.subscribe(pattern, checked(listener)));
  }

  /** The coordinator matches it, and so it needs {@code group.protocol=consumer}. */
  @Override
  public void subscribe(SubscriptionPattern pattern) {
    run(() -> core.subscribe(pattern, null));
  }

  @Override
  public void subscribe(SubscriptionPattern pattern, ConsumerRebalanceListener listener) {
    run(() -> core.subscribe(pattern, checked(listener)));
  }

  private static ConsumerRebalanceListener checked(@Nullable ConsumerRebalanceListener listener) {
    if (listener == null) {
      throw new IllegalArgumentException("RebalanceListener cannot be null");
    }
    return listener;
  }

  @Override
  public void assign(Collection<TopicPartition> partitions) {
    run(() -> core.assign(partitions));
  }

  @Override
  public void unsubscribe() {
    run(core::unsubscribe);
  }

  @Override
  public ConsumerRecords<K, V> poll(Duration timeout) {
    return get(() -> core.poll(timeout));
  }

  /** Part of {@link Consumer} in kafka-clients 3.9 only. The timeout covers joining, too. */
  public ConsumerRecords<K, V> poll(long timeoutMs) {
    return poll(Duration.ofMillis(timeoutMs));
  }

  @Override
  public void commitSync() {
    commitSync(apiTimeout);
  }

  @Override
  public void commitSync(Duration timeout) {
    run(() -> committer().commitSync(core.assignment().positions(), timeout));
  }

  @Override
  public void commitSync(Map<TopicPartition, OffsetAndMetadata> offsets) {
    commitSync(offsets, apiTimeout);
  }

  @Override
  public void commitSync(Map<TopicPartition, OffsetAndMetadata> offsets, Duration timeout) {
    run(() -> committer().commitSync(copy(offsets), timeout));
  }

  @Override
  public void commitAsync() {
    commitAsync(null);
  }

  @Override
  public void commitAsync(@Nullable OffsetCommitCallback callback) {
    run(() -> committer().commitAsync(core.assignment().positions(), callback));
  }

  @Override
  public void commitAsync(
      Map<TopicPartition, OffsetAndMetadata> offsets, @Nullable OffsetCommitCallback callback) {
    run(() -> committer().commitAsync(copy(offsets), callback));
  }

  /** A null must fail this call, and not a later one that finds it in the queue. */
  private static Map<TopicPartition, OffsetAndMetadata> copy(
      Map<TopicPartition, OffsetAndMetadata> offsets) {
    return new HashMap<>(Map.copyOf(offsets));
  }

  @Override
  public Map<TopicPartition, @Nullable OffsetAndMetadata> committed(
      Set<TopicPartition> partitions) {
    return committed(partitions, apiTimeout);
  }

  @Override
  public Map<TopicPartition, @Nullable OffsetAndMetadata> committed(
      Set<TopicPartition> partitions, Duration timeout) {
    return get(() -> committer().committed(partitions, timeout));
  }

  /** Part of {@link Consumer} in kafka-clients 3.9 only. */
  public @Nullable OffsetAndMetadata committed(TopicPartition partition) {
    return committed(partition, apiTimeout);
  }

  /** Part of {@link Consumer} in kafka-clients 3.9 only. */
  public @Nullable OffsetAndMetadata committed(TopicPartition partition, Duration timeout) {
    return committed(Set.of(partition), timeout).get(partition);
  }

  private Committer committer() {
    return core.group().committer();
  }

  @Override
  public void seek(TopicPartition partition, long offset) {
    seek(partition, new OffsetAndMetadata(offset));
  }

  @Override
  public void seek(TopicPartition partition, OffsetAndMetadata offset) {
    run(() -> core.assignment().get(partition).seek(offset));
  }

  @Override
  public void seekToBeginning(Collection<TopicPartition> partitions) {
    seekToEdge(partitions, PartitionReader.EARLIEST);
  }

  @Override
  public void seekToEnd(Collection<TopicPartition> partitions) {
    seekToEdge(partitions, PartitionReader.LATEST);
  }

  private void seekToEdge(Collection<TopicPartition> partitions, long edge) {
    run(() -> core.assignment().forEach(partitions, each -> each.seekToTime(edge)));
  }

  @Override
  public long position(TopicPartition partition) {
    return position(partition, apiTimeout);
  }

  @Override
  public long position(TopicPartition partition, Duration timeout) {
    return get(() -> core.position(partition, timeout));
  }

  @Override
  public OptionalLong currentLag(TopicPartition partition) {
    return get(() -> core.currentLag(partition));
  }

  @Override
  public void pause(Collection<TopicPartition> partitions) {
    run(() -> partitions.forEach(partition -> core.assignment().get(partition).pause(true)));
  }

  @Override
  public void resume(Collection<TopicPartition> partitions) {
    run(() -> partitions.forEach(partition -> core.assignment().get(partition).pause(false)));
  }

  @Override
  public Set<TopicPartition> paused() {
    return get(() -> core.assignment().paused());
  }

  @Override
  public List<PartitionInfo> partitionsFor(String topic) {
    return partitionsFor(topic, apiTimeout);
  }

  @Override
  public List<PartitionInfo> partitionsFor(String topic, Duration timeout) {
    return get(() -> core.lookups().partitionsFor(topic, timeout));
  }

  @Override
  public Map<String, List<PartitionInfo>> listTopics() {
    return listTopics(apiTimeout);
  }

  @Override
  public Map<String, List<PartitionInfo>> listTopics(Duration timeout) {
    return get(() -> core.lookups().listTopics(timeout));
  }

  @Override
  public Map<TopicPartition, @Nullable OffsetAndTimestamp> offsetsForTimes(
      Map<TopicPartition, Long> timestamps) {
    return offsetsForTimes(timestamps, apiTimeout);
  }

  @Override
  public Map<TopicPartition, @Nullable OffsetAndTimestamp> offsetsForTimes(
      Map<TopicPartition, Long> timestamps, Duration timeout) {
    return get(() -> core.lookups().offsetsForTimes(timestamps, timeout));
  }

  @Override
  public Map<TopicPartition, Long> beginningOffsets(Collection<TopicPartition> partitions) {
    return beginningOffsets(partitions, apiTimeout);
  }

  @Override
  public Map<TopicPartition, Long> beginningOffsets(
      Collection<TopicPartition> partitions, Duration timeout) {
    return get(() -> core.lookups().edges(partitions, PartitionReader.EARLIEST, timeout));
  }

  @Override
  public Map<TopicPartition, Long> endOffsets(Collection<TopicPartition> partitions) {
    return endOffsets(partitions, apiTimeout);
  }

  @Override
  public Map<TopicPartition, Long> endOffsets(
      Collection<TopicPartition> partitions, Duration timeout) {
    return get(() -> core.endOffsets(partitions, timeout));
  }

  @Override
  public ConsumerGroupMetadata groupMetadata() {
    return get(() -> core.group().metadata());
  }

  @Override
  public void enforceRebalance() {
    enforceRebalance(null);
  }

  @Override
  public void enforceRebalance(@Nullable String reason) {
    run(() -> core.enforceRebalance(reason));
  }

  /** The transport of each assigned partition that the consumer is connected for. */
  public Map<TopicPartition, Transport> transports() {
    return PublicTypes.transports(get(() -> core.assignment().transports()));
  }

  /** How often {@code auto} passed over or left a transport, by transport and reason. */
  public Map<Fallback, Long> fallbacks() {
    return core.fallbacks();
  }

  @Override
  public Map<MetricName, ? extends Metric> metrics() {
    return core.metrics();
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
    throw new IllegalStateException("Telemetry is not enabled: PenstockConsumer pushes none");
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
  @SuppressWarnings("deprecation") // kafka-clients 3.9 has no other way to give a timeout.
  public void close(Duration timeout) {
    close(timeout, Consumer::close);
  }

  @Override
  public void close(CloseOptions options) {
    close(
        options.timeout().orElse(CLOSE_TIMEOUT),
        (member, left) ->
            member.close(
                CloseOptions.timeout(left)
                    .withGroupMembershipOperation(options.groupMembershipOperation())));
  }

  private void close(Duration timeout, BiConsumer<Consumer<?, ?>, Duration> closer) {
    if (timeout.isNegative()) {
      throw new IllegalArgumentException("The timeout cannot be negative.");
    }
    guard.enter();
    try {
      if (!closing) {
        closing = true;
        try {
          core.close(timeout, closer);
        } finally {
          closed = true; // Only now: a rebalance listener may commit while the consumer closes.
        }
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
    guard.enter();
    try {
      if (closed) {
        throw new IllegalStateException("This consumer has already been closed.");
      }
      return action.get();
    } finally {
      guard.leave();
    }
  }
}
