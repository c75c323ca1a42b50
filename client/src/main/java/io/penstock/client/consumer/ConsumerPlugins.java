package io.penstock.client.consumer;

import io.penstock.client.cluster.ClusterView;
import io.penstock.client.runtime.OwnedPlugins;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.consumer.ConsumerConfig;
import org.apache.kafka.clients.consumer.ConsumerInterceptor;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.Deserializer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The application's deserializers and interceptors, called as Kafka calls them. */
public final class ConsumerPlugins<K, V> implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(ConsumerPlugins.class);

  private final OwnedPlugins all = new OwnedPlugins();
  private final List<ConsumerInterceptor<K, V>> interceptors = new ArrayList<>();
  private final Decoder<K, V> decoder;
  private String clusterId = "";

  /** A deserializer that is given is used as it is; one that is null is made from the settings. */
  @SuppressWarnings("unchecked") // Settings name classes, whose type arguments are erased.
  public ConsumerPlugins(
      ConsumerConfig config, @Nullable Deserializer<K> keys, @Nullable Deserializer<V> values) {
    Map<String, Object> clientId = Map.of("client.id", config.getString("client.id"));
    try {
      decoder =
          new Decoder<>(
              all.own(keys != null ? keys : deserializer(config, clientId, true)),
              all.own(values != null ? values : deserializer(config, clientId, false)));
      for (ConsumerInterceptor<?, ?> interceptor :
          config.getConfiguredInstances(
              "interceptor.classes", ConsumerInterceptor.class, clientId)) {
        interceptors.add(all.own((ConsumerInterceptor<K, V>) interceptor));
      }
    } catch (RuntimeException e) {
      close();
      throw e;
    }
  }

  @SuppressWarnings("unchecked") // As above.
  private static <T> Deserializer<T> deserializer(
      ConsumerConfig config, Map<String, Object> overrides, boolean isKey) {
    Deserializer<T> deserializer =
        config.getConfiguredInstance(
            isKey ? "key.deserializer" : "value.deserializer", Deserializer.class);
    deserializer.configure(config.originals(overrides), isKey);
    return deserializer;
  }

  public Decoder<K, V> decoder() {
    return decoder;
  }

  /** Tells the plugins that listen for it which cluster this is, once. */
  public void onMetadata(ClusterView view) {
    if (!clusterId.equals(view.clusterId())) {
      clusterId = view.clusterId();
      all.announce(clusterId);
    }
  }

  boolean hasInterceptors() {
    return !interceptors.isEmpty();
  }

  /** An interceptor that throws is logged and skipped. */
  ConsumerRecords<K, V> onConsume(ConsumerRecords<K, V> original) {
    ConsumerRecords<K, V> records = original;
    for (int i = 0; i < interceptors.size(); i++) {
      try {
        records = interceptors.get(i).onConsume(records);
      } catch (Exception e) {
        LOG.warn("An interceptor failed on consumed records", e);
      }
    }
    return records;
  }

  void onCommit(Map<TopicPartition, OffsetAndMetadata> offsets) {
    for (int i = 0; i < interceptors.size(); i++) {
      try {
        interceptors.get(i).onCommit(offsets);
      } catch (Exception e) {
        LOG.warn("An interceptor failed on a commit", e);
      }
    }
  }

  @Override
  public void close() {
    all.close();
  }
}
