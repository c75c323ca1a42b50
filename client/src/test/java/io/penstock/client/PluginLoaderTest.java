package io.penstock.client;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import org.apache.kafka.clients.consumer.RangeAssignor;
import org.apache.kafka.clients.producer.RoundRobinPartitioner;
import org.apache.kafka.common.metrics.JmxReporter;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.apache.kafka.common.serialization.StringSerializer;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** In a fat jar or a container, only the context class loader knows an application's plug-ins. */
class PluginLoaderTest {
  private static final Map<String, Class<?>> PLUGINS =
      Map.of(
          "app.Serializer", StringSerializer.class,
          "app.Deserializer", StringDeserializer.class,
          "app.Partitioner", RoundRobinPartitioner.class,
          "app.Assignor", RangeAssignor.class,
          "app.Reporter", JmxReporter.class);

  private final Set<String> loaded = ConcurrentHashMap.newKeySet();
  private final Map<String, Object> settings =
      new HashMap<>(Map.of("metric.reporters", "app.Reporter"));
  private ServerSocket silentBroker;

  private final ClassLoader application =
      new ClassLoader(getClass().getClassLoader()) {
        @Override
        protected Class<?> findClass(String name) throws ClassNotFoundException {
          if (!PLUGINS.containsKey(name)) {
            throw new ClassNotFoundException(name);
          }
          loaded.add(name);
          return PLUGINS.get(name);
        }
      };

  @BeforeEach
  void listen() throws IOException {
    silentBroker = new ServerSocket(0, 8, InetAddress.getLoopbackAddress());
    settings.put("bootstrap.servers", "127.0.0.1:" + silentBroker.getLocalPort());
  }

  @AfterEach
  void close() throws IOException {
    silentBroker.close();
  }

  private <T> T inApplication(Supplier<T> constructor) {
    ClassLoader before = Thread.currentThread().getContextClassLoader();
    Thread.currentThread().setContextClassLoader(application);
    try {
      return constructor.get();
    } finally {
      Thread.currentThread().setContextClassLoader(before);
    }
  }

  @Test
  void aProducerFindsThem() {
    settings.put("key.serializer", "app.Serializer");
    settings.put("value.serializer", "app.Serializer");
    settings.put("partitioner.class", "app.Partitioner");
    inApplication(() -> new PenstockProducer<>(settings)).close(Duration.ZERO);
    assertThat(loaded).containsOnly("app.Serializer", "app.Partitioner", "app.Reporter");
  }

  @Test
  void aConsumerFindsThemThoughItSubscribesUnderAnotherLoader() {
    settings.put("key.deserializer", "app.Deserializer");
    settings.put("value.deserializer", "app.Deserializer");
    settings.put("group.id", "g");
    settings.put("partition.assignment.strategy", "app.Assignor");
    try (var consumer = inApplication(() -> new PenstockConsumer<>(settings))) {
      consumer.subscribe(List.of("t"));
    }
    assertThat(loaded).containsOnly("app.Deserializer", "app.Assignor", "app.Reporter");
    assertThat(Thread.currentThread().getContextClassLoader()).isNotSameAs(application);
  }
}
