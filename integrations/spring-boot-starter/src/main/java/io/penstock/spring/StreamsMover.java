package io.penstock.spring;

import io.penstock.streams.PenstockClientSupplier;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import org.springframework.kafka.config.StreamsBuilderFactoryBean;

/**
 * Sets the client supplier: Spring always passes one, so {@code default.client.supplier} is idle.
 */
final class StreamsMover extends Mover {
  private static final String STOCK =
      "org.apache.kafka.streams.processor.internals.DefaultKafkaClientSupplier";

  /** For each kind of client, the prefixes whose settings it takes, the strongest last. */
  private static final List<List<String>> PREFIXES =
      List.of(
          List.of("", "producer."),
          List.of("", "consumer.", "main.consumer."),
          List.of("", "consumer.", "restore.consumer."),
          List.of("", "consumer.", "global.consumer."));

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
    LoginCheck login = new LoginCheck(name);
    if (settings == null
        || PREFIXES.stream().noneMatch(each -> login.needsKafkasClient(under(each, settings)))) {
      streams.setClientSupplier(new PenstockClientSupplier());
    }
  }

  private static Map<String, Object> under(List<String> prefixes, Properties settings) {
    Map<String, Object> client = new HashMap<>();
    for (String prefix : prefixes) {
      settings.forEach(
          (key, value) -> {
            if (key instanceof String name && name.startsWith(prefix)) {
              client.put(name.substring(prefix.length()), value);
            }
          });
    }
    return client;
  }
}
