package io.penstock.client.produce;

import io.penstock.client.cluster.ClusterView;
import io.penstock.client.runtime.OwnedPlugins;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicReference;
import org.apache.kafka.clients.producer.Callback;
import org.apache.kafka.clients.producer.Partitioner;
import org.apache.kafka.clients.producer.ProducerConfig;
import org.apache.kafka.clients.producer.ProducerInterceptor;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.clients.producer.RecordMetadata;
import org.apache.kafka.common.Cluster;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.SerializationException;
import org.apache.kafka.common.header.Headers;
import org.apache.kafka.common.serialization.Serializer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The application's serializers, partitioner and interceptors, called as Kafka calls them. */
public final class Plugins<K, V> implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(Plugins.class);

  /** Newer kafka-clients show interceptors the headers too, by a method that 3.9 lacks. */
  private static final boolean ACKNOWLEDGES_WITH_HEADERS =
      Arrays.stream(ProducerInterceptor.class.getMethods())
          .anyMatch(m -> m.getName().equals("onAcknowledgement") && m.getParameterCount() == 3);

  private record Converted(ClusterView view, Cluster cluster) {}

  private final OwnedPlugins all = new OwnedPlugins();
  private final Serializer<K> keySerializer;
  private final Serializer<V> valueSerializer;
  private final @Nullable Partitioner partitioner;
  private final List<ProducerInterceptor<K, V>> interceptors;
  private final boolean ignoreKeys;
  private final AtomicReference<String> clusterId = new AtomicReference<>("");
  private volatile @Nullable Converted converted;

  /** A serializer that is given is used as it is; one that is null is made from the settings. */
  @SuppressWarnings("unchecked") // Settings name classes, whose type arguments are erased.
  public Plugins(
      ProducerConfig config, @Nullable Serializer<K> keys, @Nullable Serializer<V> values) {
    Map<String, Object> clientId = Map.of("client.id", config.getString("client.id"));
    try {
      keySerializer = all.own(keys != null ? keys : serializer(config, clientId, true));
      valueSerializer = all.own(values != null ? values : serializer(config, clientId, false));
      partitioner = config.getConfiguredInstance("partitioner.class", Partitioner.class, clientId);
      if (partitioner != null) {
        all.own(partitioner);
      }
      interceptors = new ArrayList<>();
      for (ProducerInterceptor<?, ?> interceptor :
          config.getConfiguredInstances(
              "interceptor.classes", ProducerInterceptor.class, clientId)) {
        interceptors.add(all.own((ProducerInterceptor<K, V>) interceptor));
      }
    } catch (RuntimeException e) {
      close();
      throw e;
    }
    ignoreKeys = config.getBoolean("partitioner.ignore.keys");
  }

  @SuppressWarnings("unchecked") // As above.
  private static <T> Serializer<T> serializer(
      ProducerConfig config, Map<String, Object> overrides, boolean isKey) {
    Serializer<T> serializer =
        config.getConfiguredInstance(
            isKey ? "key.serializer" : "value.serializer", Serializer.class);
    serializer.configure(config.originals(overrides), isKey);
    return serializer;
  }

  /** Tells the plugins that listen for it which cluster this is, once. */
  public void onMetadata(ClusterView view) {
    if (!clusterId.getAndSet(view.clusterId()).equals(view.clusterId())) {
      all.announce(view.clusterId());
    }
  }

  /** An interceptor that throws is logged and skipped. */
  public ProducerRecord<K, V> onSend(ProducerRecord<K, V> original) {
    ProducerRecord<K, V> record = original;
    for (int i = 0; i < interceptors.size(); i++) {
      try {
        record = interceptors.get(i).onSend(record);
      } catch (Exception e) {
        LOG.warn("An interceptor failed on a record for topic {}", original.topic(), e);
      }
    }
    return record;
  }

  /** Serializes a record and finds its partition. The view knows the record's topic. */
  public Outgoing prepare(
      ProducerRecord<K, V> record,
      ClusterView view,
      int partitionCount,
      @Nullable Callback callback) {
    byte[] key = serialize(keySerializer, record, record.key(), "key");
    byte[] value = serialize(valueSerializer, record, record.value(), "value");
    Long timestampMs = record.timestamp();
    return new Outgoing(
        record.topic(),
        partition(record, key, value, view, partitionCount),
        partitionCount,
        timestampMs == null ? System.currentTimeMillis() : timestampMs,
        key,
        value,
        record.headers().toArray(),
        intercepted(record, callback));
  }

  private static <T> byte @Nullable [] serialize(
      Serializer<T> serializer, ProducerRecord<?, ?> record, T data, String part) {
    try {
      return serializer.serialize(record.topic(), record.headers(), data);
    } catch (ClassCastException e) {
      throw new SerializationException(
          "Can't convert %s of class %s to class %s specified in %s.serializer"
              .formatted(
                  part,
                  data == null ? null : data.getClass().getName(),
                  serializer.getClass().getName(),
                  part),
          e);
    }
  }

  private int partition(
      ProducerRecord<K, V> record,
      byte @Nullable [] key,
      byte @Nullable [] value,
      ClusterView view,
      int partitionCount) {
    if (record.partition() != null) {
      return record.partition();
    } else if (partitioner == null) {
      return key == null || ignoreKeys
          ? Outgoing.ANY_PARTITION
          : Murmur2.partition(key, partitionCount);
    }
    int chosen =
        partitioner.partition(
            record.topic(), record.key(), key, record.value(), value, cluster(view));
    if (chosen < 0) {
      throw new IllegalArgumentException(
          "The partitioner chose a negative partition, %d, for topic %s"
              .formatted(chosen, record.topic()));
    }
    return chosen;
  }

  private Cluster cluster(ClusterView view) {
    Converted last = converted;
    if (last == null || last.view() != view) {
      last = new Converted(view, view.toCluster());
      converted = last;
    }
    return last.cluster();
  }

  private @Nullable Callback intercepted(ProducerRecord<K, V> record, @Nullable Callback callback) {
    if (interceptors.isEmpty()) {
      return callback;
    }
    Headers headers = record.headers();
    return (metadata, failure) -> {
      onAcknowledgement(metadata, failure, headers);
      if (callback != null) {
        callback.onCompletion(metadata, failure);
      }
    };
  }

  /** Tells the interceptors and a callback of a record that never reached a batch. */
  public void onRefused(ProducerRecord<K, V> record, Exception cause, @Nullable Callback callback) {
    int partition =
        record.partition() == null ? RecordMetadata.UNKNOWN_PARTITION : record.partition();
    RecordMetadata metadata = Receipt.withoutOffset(new TopicPartition(record.topic(), partition));
    if (callback != null) {
      callback.onCompletion(metadata, cause);
    }
    onAcknowledgement(metadata, cause, record.headers());
  }

  private void onAcknowledgement(
      RecordMetadata metadata, @Nullable Exception failure, Headers headers) {
    for (ProducerInterceptor<K, V> interceptor : interceptors) {
      try {
        if (ACKNOWLEDGES_WITH_HEADERS) {
          interceptor.onAcknowledgement(metadata, failure, headers);
        } else {
          interceptor.onAcknowledgement(metadata, failure);
        }
      } catch (Exception e) {
        LOG.warn("An interceptor failed on an acknowledgement", e);
      }
    }
  }

  @Override
  public void close() {
    all.close();
  }
}
