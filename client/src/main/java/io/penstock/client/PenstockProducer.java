package io.penstock.client;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.penstock.client.cluster.ClusterView;
import io.penstock.client.cluster.Metadata;
import io.penstock.client.link.Fallback;
import io.penstock.client.produce.Dispatcher;
import io.penstock.client.produce.Outgoing;
import io.penstock.client.produce.Plugins;
import io.penstock.client.produce.ProducerMetrics;
import io.penstock.client.produce.ProducerTransactions;
import io.penstock.client.runtime.ClientRuntime;
import io.penstock.client.runtime.PublicTypes;
import io.penstock.client.write.WriteEngine;
import io.penstock.client.write.WriteSettings;
import io.penstock.link.config.ClientSettings;
import io.penstock.link.wire.ErrorCodes;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicBoolean;
import org.apache.kafka.clients.consumer.ConsumerGroupMetadata;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.producer.Callback;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerConfig;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.clients.producer.RecordMetadata;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.Metric;
import org.apache.kafka.common.MetricName;
import org.apache.kafka.common.PartitionInfo;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.errors.ApiException;
import org.apache.kafka.common.errors.TimeoutException;
import org.apache.kafka.common.metrics.KafkaMetric;
import org.apache.kafka.common.serialization.Serializer;
import org.jspecify.annotations.Nullable;

/**
 * Kafka's {@link Producer} on Penstock's transports. It has the constructors and settings of {@code
 * KafkaProducer}, plus {@code penstock.transport}, and is safe for any number of threads. On {@code
 * tcp} it also works against Apache Kafka.
 */
public final class PenstockProducer<K, V> implements Producer<K, V> {
  private record KnownTopic(ClusterView view, String name, int partitionCount) {}

  private final WriteSettings settings;
  private final Plugins<K, V> plugins;
  private final ClientRuntime runtime;
  private final Metadata metadata;
  private final Dispatcher dispatcher;
  private final ProducerMetrics metrics;
  private final ProducerTransactions transactions;
  private final AtomicBoolean released = new AtomicBoolean();

  /** Spares most sends a look-up. Threads may race for it: any value that they see is whole. */
  private @Nullable KnownTopic known;

  public PenstockProducer(Map<String, Object> configs) {
    this(configs, null, null);
  }

  public PenstockProducer(Properties properties) {
    this(properties, null, null);
  }

  public PenstockProducer(
      Properties properties,
      @Nullable Serializer<K> keySerializer,
      @Nullable Serializer<V> valueSerializer) {
    this(ClientSettings.toMap(properties), keySerializer, valueSerializer);
  }

  /** A serializer that is given is closed with the producer, but not configured by it. */
  public PenstockProducer(
      Map<String, Object> configs,
      @Nullable Serializer<K> keySerializer,
      @Nullable Serializer<V> valueSerializer) {
    ProducerConfig config = parse(configs, keySerializer, valueSerializer);
    Deque<Runnable> undo = new ArrayDeque<>();
    try {
      settings = WriteSettings.of(config);
      plugins = new Plugins<>(config, keySerializer, valueSerializer);
      undo.push(plugins::close);
      runtime =
          new ClientRuntime(
              config.originals(
                  Map.of(
                      "client.id",
                      config.getString("client.id"),
                      "allow.auto.create.topics",
                      true)));
      undo.push(runtime::close);
      metadata = runtime.metadata();
      dispatcher = newDispatcher(runtime, settings, config);
      metrics = new ProducerMetrics(config, dispatcher, runtime);
      transactions = new ProducerTransactions(dispatcher, metrics);
      metrics.start();
    } catch (RuntimeException e) {
      undo.forEach(Runnable::run);
      throw new KafkaException("Failed to construct kafka producer: " + e.getMessage(), e);
    }
    dispatcher.start();
  }

  private static Dispatcher newDispatcher(
      ClientRuntime runtime, WriteSettings settings, ProducerConfig config) {
    return new Dispatcher(
        wakeup -> runtime.newWriteEngine(settings, wakeup), runtime.metadata(), config);
  }

  private static ProducerConfig parse(
      Map<String, Object> configs, @Nullable Serializer<?> keys, @Nullable Serializer<?> values) {
    Map<String, Object> all = new HashMap<>(configs);
    if (keys != null) {
      all.put("key.serializer", keys.getClass());
    }
    if (values != null) {
      all.put("value.serializer", values.getClass());
    }
    return new ProducerConfig(all);
  }

  @Override
  public Future<RecordMetadata> send(ProducerRecord<K, V> record) {
    return send(record, null);
  }

  @Override
  public Future<RecordMetadata> send(ProducerRecord<K, V> original, @Nullable Callback callback) {
    ProducerRecord<K, V> record = plugins.onSend(original);
    try {
      return append(record, callback);
    } catch (ApiException e) {
      // As in Kafka, what a broker could have said goes to the future, and the rest is thrown.
      metrics.onRefused(e);
      transactions.onSendFailed(e);
      plugins.onRefused(record, e, callback);
      return CompletableFuture.failedFuture(e);
    } catch (Exception e) {
      metrics.onRefused(e);
      if (record != null) {
        plugins.onRefused(record, e, null);
      }
      throw e;
    }
  }

  private Future<RecordMetadata> append(ProducerRecord<K, V> record, @Nullable Callback callback) {
    dispatcher.checkOpen();
    long maxWaitNs = MILLISECONDS.toNanos(settings.maxBlockMs());
    int lastNeeded = record.partition() == null ? 0 : record.partition();
    ClusterView view = metadata.view();
    int partitionCount = partitionCount(view, record.topic());
    if (partitionCount <= lastNeeded) {
      long startNs = System.nanoTime();
      view = awaitPartition(record.topic(), lastNeeded);
      partitionCount = view.partitionCount(record.topic());
      maxWaitNs -= System.nanoTime() - startNs;
    }
    Outgoing outgoing = plugins.prepare(record, view, partitionCount, callback);
    if (outgoing.partition() >= partitionCount) {
      // The application's partitioner may know of a partition before the metadata does.
      long startNs = System.nanoTime();
      awaitPartition(record.topic(), outgoing.partition());
      maxWaitNs -= System.nanoTime() - startNs;
    }
    return dispatcher.append(outgoing, maxWaitNs);
  }

  private int partitionCount(ClusterView view, String topic) {
    KnownTopic first = known;
    if (first == null || first.view() != view) {
      first = new KnownTopic(view, topic, view.partitionCount(topic));
      known = first;
    }
    return first.name().equals(topic) ? first.partitionCount() : view.partitionCount(topic);
  }

  private ClusterView awaitPartition(String topic, int partition) {
    dispatcher.watch(topic);
    long startNs = System.nanoTime();
    ClusterView view;
    try {
      view = metadata.await(each -> isUsable(each, topic, partition), settings.maxBlockMs());
    } finally {
      metrics.onMetadataWait(startNs);
    }
    if (view == null) {
      int count = metadata.view().partitionCount(topic);
      String missing =
          count == 0
              ? "Topic %s not present".formatted(topic)
              : "Partition %d of topic %s with partition count %d is not present"
                  .formatted(partition, topic, count);
      throw new TimeoutException(
          "%s in metadata after %d ms.%s"
              .formatted(missing, settings.maxBlockMs(), metadata.diagnosis()),
          metadata.view().isMissing(topic)
              ? ErrorCodes.forTopic(ErrorCodes.UNKNOWN_TOPIC_OR_PARTITION, topic)
              : null);
    }
    plugins.onMetadata(view);
    return view;
  }

  private boolean isUsable(ClusterView view, String topic, int partition) {
    if (partition < view.partitionCount(topic)) {
      return true;
    } else if (dispatcher.isClosed()) {
      throw new KafkaException("The producer is closed, and has no metadata for topic " + topic);
    }
    KafkaException refusal = view.refusal(topic);
    if (refusal != null) {
      metadata.refresh(); // A later send may find that access has been granted.
      throw refusal;
    }
    return false;
  }

  @Override
  public void flush() {
    long startNs = System.nanoTime();
    try {
      dispatcher.flush();
    } finally {
      metrics.onFlush(startNs);
    }
  }

  @Override
  public List<PartitionInfo> partitionsFor(String topic) {
    requireNonNull(topic, "topic cannot be null");
    // Kafka Streams asks for each record that it partitions itself, so a known topic takes no lock.
    dispatcher.watch(topic);
    List<PartitionInfo> partitions = metadata.view().partitions(topic);
    return partitions.isEmpty() ? awaitPartition(topic, 0).partitions(topic) : partitions;
  }

  /** The transport to each broker that the producer is connected to, by broker id. */
  public Map<Integer, Transport> transports() {
    return PublicTypes.transports(dispatcher.read(WriteEngine::transports));
  }

  /** How often {@code auto} passed over or left a transport, by transport and reason. */
  public Map<Fallback, Long> fallbacks() {
    return PublicTypes.fallbacks(runtime.links());
  }

  @Override
  public Map<MetricName, ? extends Metric> metrics() {
    return metrics.all();
  }

  /** Does nothing: the producer pushes no telemetry to brokers. */
  @Override
  public void registerMetricForSubscription(KafkaMetric metric) {}

  /** Does nothing: the producer pushes no telemetry to brokers. */
  @Override
  public void unregisterMetricFromSubscription(KafkaMetric metric) {}

  /** Throws, as Kafka's producer does with {@code enable.metrics.push=false}. */
  @Override
  public Uuid clientInstanceId(Duration timeout) {
    throw new IllegalStateException("Telemetry is not enabled: PenstockProducer pushes none");
  }

  @Override
  public void initTransactions() {
    transactions.init();
  }

  @Override
  public void beginTransaction() {
    transactions.begin();
  }

  @Override
  public void sendOffsetsToTransaction(
      Map<TopicPartition, OffsetAndMetadata> offsets, ConsumerGroupMetadata group) {
    transactions.sendOffsets(offsets, group);
  }

  /** Part of {@link Producer} in kafka-clients 3.9 only. */
  @SuppressWarnings("removal") // Nothing else makes a group's metadata from its name.
  public void sendOffsetsToTransaction(
      Map<TopicPartition, OffsetAndMetadata> offsets, String group) {
    transactions.sendOffsets(offsets, new ConsumerGroupMetadata(group));
  }

  @Override
  public void commitTransaction() {
    transactions.commit();
  }

  @Override
  public void abortTransaction() {
    transactions.abort();
  }

  @Override
  public void close() {
    close(Duration.ofMillis(Long.MAX_VALUE));
  }

  @Override
  public void close(Duration timeout) {
    if (timeout.isNegative()) {
      throw new IllegalArgumentException("The timeout cannot be negative.");
    }
    try {
      dispatcher.close(timeout);
    } finally {
      if (released.compareAndSet(false, true)) {
        metrics.close();
        plugins.close();
        runtime.close();
      }
    }
  }
}
