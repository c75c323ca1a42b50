package io.penstock.spring;

import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.Map;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.beans.factory.config.DestructionAwareBeanPostProcessor;
import org.springframework.kafka.core.DefaultKafkaProducerFactory;
import org.springframework.kafka.core.KafkaTemplate;
import org.springframework.kafka.core.ProducerFactory;

/** Replaces producer factories, and destroys the replacements. */
final class ProducerMover extends Mover implements DestructionAwareBeanPostProcessor {
  private final ConfigurableListableBeanFactory beans;

  /** Spring destroys the bean that it made, and the producers to flush are its replacement's. */
  private final Map<Object, PenstockProducerFactory<?, ?>> replacements =
      Collections.synchronizedMap(new IdentityHashMap<>());

  ProducerMover(ConfigurableListableBeanFactory beans) {
    this.beans = beans;
  }

  @Override
  public Object postProcessBeforeInitialization(Object bean, String name) {
    if (bean instanceof KafkaTemplate
        && holdsStock(bean, "producerFactory", DefaultKafkaProducerFactory.class)) {
      staysWithItsFactory(name);
    } else if (bean instanceof ProducerFactory
        && !(bean instanceof PenstockProducerFactory)
        && isExactly(DefaultKafkaProducerFactory.class, bean, name)) {
      var moved =
          new PenstockProducerFactory<>(
              (DefaultKafkaProducerFactory<?, ?>) bean, name, beans.getBeanClassLoader());
      if (!isPrototype(name)) {
        replacements.put(bean, moved);
      }
      return moved;
    }
    return bean;
  }

  /** Spring never destroys a prototype, so its entry would stay. */
  private boolean isPrototype(String name) {
    return beans.containsBeanDefinition(name) && beans.getMergedBeanDefinition(name).isPrototype();
  }

  @Override
  public boolean requiresDestruction(Object bean) {
    return replacements.containsKey(bean);
  }

  @Override
  public void postProcessBeforeDestruction(Object bean, String name) {
    PenstockProducerFactory<?, ?> moved = replacements.remove(bean);
    if (moved != null) {
      moved.destroy();
    }
  }
}
