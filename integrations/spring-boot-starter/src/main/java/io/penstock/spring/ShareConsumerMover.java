package io.penstock.spring;

import org.springframework.kafka.config.ShareKafkaListenerContainerFactory;
import org.springframework.kafka.core.DefaultShareConsumerFactory;
import org.springframework.kafka.core.ShareConsumerFactory;

/** Replaces share consumer factories, which came with Boot 4. */
final class ShareConsumerMover extends Mover {
  @Override
  public Object postProcessBeforeInitialization(Object bean, String name) {
    if (bean instanceof ShareKafkaListenerContainerFactory
        && holdsStock(bean, "shareConsumerFactory", DefaultShareConsumerFactory.class)) {
      staysWithItsFactory(name);
    } else if (bean instanceof ShareConsumerFactory
        && !(bean instanceof PenstockShareConsumerFactory)
        && isExactly(DefaultShareConsumerFactory.class, bean, name)) {
      return new PenstockShareConsumerFactory<>((DefaultShareConsumerFactory<?, ?>) bean, name);
    }
    return bean;
  }
}
