package io.penstock.spring;

import io.penstock.streams.PenstockClientSupplier;
import java.util.Properties;
import org.springframework.kafka.config.StreamsBuilderFactoryBean;

/**
 * Sets the client supplier: Spring always passes one, so {@code default.client.supplier} is idle.
 */
final class StreamsMover extends Mover {
  private static final String STOCK =
      "org.apache.kafka.streams.processor.internals.DefaultKafkaClientSupplier";

  @Override
  public Object postProcessBeforeInitialization(Object bean, String name) {
    if (bean instanceof StreamsBuilderFactoryBean streams) {
      move(streams, name);
    }
    return bean;
  }

  private static void move(StreamsBuilderFactoryBean streams, String name) {
    Object supplier = field(streams, "clientSupplier");
    if (supplier == null || supplier instanceof PenstockClientSupplier) {
      return;
    } else if (!supplier.getClass().getName().equals(STOCK)) {
      stays(name, "it has a client supplier of its own, " + supplier.getClass().getName());
      return;
    }
    Properties settings = streams.getStreamsConfiguration();
    if (settings == null || !new LoginCheck(name).needsKafkasClient(settings)) {
      streams.setClientSupplier(new PenstockClientSupplier());
    }
  }
}
