package io.penstock.spring;

import io.penstock.client.PenstockProducer;
import java.util.HashMap;
import java.util.Map;
import org.apache.kafka.clients.producer.Producer;
import org.jspecify.annotations.Nullable;
import org.springframework.core.InfrastructureProxy;
import org.springframework.kafka.core.DefaultKafkaProducerFactory;
import org.springframework.kafka.core.ProducerFactory;
import org.springframework.kafka.core.ProducerPostProcessor;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;

/** Spring's factory with another producer. Not final, so that an aspect can still proxy it. */
class PenstockProducerFactory<K, V> extends DefaultKafkaProducerFactory<K, V>
    implements InfrastructureProxy {
  private final DefaultKafkaProducerFactory<K, V> original;
  private final String name;
  private final @Nullable ClassLoader classLoader;
  private final LoginCheck login;

  PenstockProducerFactory(
      DefaultKafkaProducerFactory<K, V> original, String name, @Nullable ClassLoader classLoader) {
    super(Mover.settingsOf(original));
    // Several settings have no getter. This copies all fields but the final ones, the collections.
    ReflectionUtils.shallowCopyFieldState(original, this);
    original.getListeners().forEach(this::addListener);
    original.getPostProcessors().forEach(this::addPostProcessor);
    this.original = original;
    this.name = name;
    this.classLoader = classLoader;
    login = new LoginCheck(name);
  }

  /** Spring finds a thread's transaction by this, so whoever kept the original joins the same. */
  @Override
  public Object getWrappedObject() {
    return original;
  }

  /** The original hears of changes, since it still configures the serializers that were given. */
  @Override
  public void updateConfigs(Map<String, Object> updates) {
    super.updateConfigs(updates);
    Map<String, Object> shared = new HashMap<>(updates);
    shared.remove("transactional.id"); // The original refuses it if only this one has a prefix.
    original.updateConfigs(shared);
  }

  @Override
  public void removeConfig(String key) {
    super.removeConfig(key);
    original.removeConfig(key);
  }

  @Override
  public ProducerFactory<K, V> copyWithConfigurationOverride(
      @Nullable Map<String, Object> overrides) {
    var copy = (DefaultKafkaProducerFactory<K, V>) super.copyWithConfigurationOverride(overrides);
    return new PenstockProducerFactory<>(copy, name, classLoader);
  }

  @Override
  protected Producer<K, V> createRawProducer(Map<String, Object> settings) {
    // The first send may come from a pool's thread, which cannot see the classes of a fat jar.
    ClassLoader previous = ClassUtils.overrideThreadContextClassLoader(classLoader);
    try {
      if (login.needsKafkasClient(settings)) {
        return super.createRawProducer(settings);
      }
      Producer<K, V> producer =
          new PenstockProducer<>(settings, getKeySerializer(), getValueSerializer());
      for (ProducerPostProcessor<K, V> postProcessor : getPostProcessors()) {
        producer = postProcessor.apply(producer);
      }
      return producer;
    } finally {
      ClassUtils.overrideThreadContextClassLoader(previous);
    }
  }
}
