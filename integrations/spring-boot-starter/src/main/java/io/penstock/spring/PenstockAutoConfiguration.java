package io.penstock.spring;

import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnBooleanProperty;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.context.annotation.Bean;

/**
 * Moves an application's Kafka templates, listeners and streams to Penstock's clients, unless
 * {@code penstock.enabled} is false.
 */
@AutoConfiguration
@ConditionalOnClass(name = "org.springframework.kafka.core.KafkaTemplate")
@ConditionalOnBooleanProperty(name = "penstock.enabled", matchIfMissing = true)
public final class PenstockAutoConfiguration {
  PenstockAutoConfiguration() {}

  @Bean
  static ProducerMover penstockProducerMover(ConfigurableListableBeanFactory beans) {
    return new ProducerMover(beans);
  }

  @Bean
  static ConsumerMover penstockConsumerMover() {
    return new ConsumerMover();
  }

  @Bean
  @ConditionalOnClass(name = "org.springframework.kafka.core.DefaultShareConsumerFactory")
  static ShareConsumerMover penstockShareConsumerMover() {
    return new ShareConsumerMover();
  }

  @Bean
  @ConditionalOnClass(name = "org.apache.kafka.streams.KafkaStreams")
  static StreamsMover penstockStreamsMover() {
    return new StreamsMover();
  }
}
