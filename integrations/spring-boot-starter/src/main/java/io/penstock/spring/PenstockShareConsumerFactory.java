package io.penstock.spring;

import io.penstock.client.PenstockShareConsumer;
import java.util.HashMap;
import java.util.Map;
import org.apache.kafka.clients.consumer.KafkaShareConsumer;
import org.apache.kafka.clients.consumer.ShareConsumer;
import org.apache.kafka.common.serialization.Deserializer;
import org.jspecify.annotations.Nullable;
import org.springframework.kafka.core.DefaultShareConsumerFactory;
import org.springframework.util.ReflectionUtils;

/** Spring's factory with another consumer. Not final, so that an aspect can still proxy it. */
class PenstockShareConsumerFactory<K, V> extends DefaultShareConsumerFactory<K, V> {
  private final LoginCheck login;

  PenstockShareConsumerFactory(DefaultShareConsumerFactory<K, V> original, String name) {
    super(Mover.settingsOf(original));
    ReflectionUtils.shallowCopyFieldState(original, this);
    original.getListeners().forEach(this::addListener);
    login = new LoginCheck(name);
  }

  /** Boot 4.0 has only this form. */
  @Override
  protected ShareConsumer<K, V> createRawConsumer(
      @Nullable String groupId, @Nullable String clientId) {
    return createRawConsumer(groupId, clientId, Map.of());
  }

  @Override
  protected ShareConsumer<K, V> createRawConsumer(
      @Nullable String groupId, @Nullable String clientId, Map<String, Object> overrides) {
    Map<String, Object> settings = new HashMap<>(getConfigurationProperties());
    settings.putAll(overrides);
    if (groupId != null) {
      settings.put("group.id", groupId);
    }
    if (clientId != null) {
      settings.put("client.id", clientId);
    }
    checkBootstrap(settings);
    Deserializer<K> keys = ConsumerParts.deserializer(this, settings, true);
    Deserializer<V> values = ConsumerParts.deserializer(this, settings, false);
    return announce(
        login.needsKafkasClient(settings)
            ? new KafkaShareConsumer<>(settings, keys, values)
            : new PenstockShareConsumer<>(settings, keys, values));
  }

  private ShareConsumer<K, V> announce(ShareConsumer<K, V> raw) {
    String id = ConsumerParts.id(this, raw.metrics());
    ShareConsumer<K, V> consumer =
        ConsumerParts.watchClose(
            ShareConsumer.class,
            raw,
            closed -> getListeners().forEach(listener -> listener.consumerRemoved(id, closed)));
    getListeners().forEach(listener -> listener.consumerAdded(id, consumer));
    return consumer;
  }
}
