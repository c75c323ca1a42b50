package io.penstock.spring;

import io.penstock.client.PenstockConsumer;
import java.util.Map;
import org.apache.kafka.clients.consumer.Consumer;
import org.springframework.kafka.core.ConsumerPostProcessor;
import org.springframework.kafka.core.DefaultKafkaConsumerFactory;
import org.springframework.util.ReflectionUtils;

/** Spring's factory with another consumer. Not final, so that an aspect can still proxy it. */
class PenstockConsumerFactory<K, V> extends DefaultKafkaConsumerFactory<K, V> {
  private final LoginCheck login;

  PenstockConsumerFactory(DefaultKafkaConsumerFactory<K, V> original, String name) {
    super(Mover.settingsOf(original));
    ReflectionUtils.shallowCopyFieldState(original, this);
    original.getListeners().forEach(this::addListener);
    original.getPostProcessors().forEach(this::addPostProcessor);
    login = new LoginCheck(name);
  }

  /** Not {@code createRawConsumer}: Spring tells listeners only of its own kind of consumer. */
  @Override
  protected Consumer<K, V> createKafkaConsumer(Map<String, Object> settings) {
    checkBootstrap(settings);
    if (login.needsKafkasClient(settings)) {
      return super.createKafkaConsumer(settings);
    }
    Consumer<K, V> consumer =
        announce(
            new PenstockConsumer<>(
                settings,
                ConsumerParts.<K>deserializer(this, settings, true),
                ConsumerParts.<V>deserializer(this, settings, false)));
    for (ConsumerPostProcessor<K, V> postProcessor : getPostProcessors()) {
      consumer = postProcessor.apply(consumer);
    }
    return consumer;
  }

  private Consumer<K, V> announce(Consumer<K, V> raw) {
    String id = ConsumerParts.id(this, raw.metrics());
    Consumer<K, V> consumer =
        ConsumerParts.watchClose(
            Consumer.class,
            raw,
            closed -> getListeners().forEach(listener -> listener.consumerRemoved(id, closed)));
    getListeners().forEach(listener -> listener.consumerAdded(id, consumer));
    return consumer;
  }
}
