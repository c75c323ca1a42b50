package io.penstock.spring;

import static java.util.Objects.requireNonNull;

import org.springframework.kafka.config.AbstractKafkaListenerContainerFactory;
import org.springframework.kafka.core.ConsumerFactory;
import org.springframework.kafka.core.DefaultKafkaConsumerFactory;
import org.springframework.kafka.listener.AbstractMessageListenerContainer;

/** Replaces consumer factories, also those that only a listener container factory knows. */
final class ConsumerMover extends Mover {
  @Override
  public Object postProcessBeforeInitialization(Object bean, String name) {
    if (bean instanceof ConsumerFactory<?, ?> factory) {
      return move(factory, name);
    } else if (bean instanceof AbstractKafkaListenerContainerFactory<?, ?, ?> containers
        && holdsStockFactory(bean)) {
      moveFactoryOf(containers, name);
    } else if (bean instanceof AbstractMessageListenerContainer && holdsStockFactory(bean)) {
      staysWithItsFactory(name);
    }
    return bean;
  }

  private static boolean holdsStockFactory(Object bean) {
    return holdsStock(bean, "consumerFactory", DefaultKafkaConsumerFactory.class);
  }

  /** Boot itself makes such a factory, when the application's has other types than Object. */
  private static <K, V> void moveFactoryOf(
      AbstractKafkaListenerContainerFactory<?, K, V> containers, String name) {
    containers.setConsumerFactory(move(requireNonNull(containers.getConsumerFactory()), name));
  }

  private static <K, V> ConsumerFactory<K, V> move(ConsumerFactory<K, V> factory, String name) {
    return !(factory instanceof PenstockConsumerFactory)
            && isExactly(DefaultKafkaConsumerFactory.class, factory, name)
        ? new PenstockConsumerFactory<>((DefaultKafkaConsumerFactory<K, V>) factory, name)
        : factory;
  }
}
