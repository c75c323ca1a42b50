package io.penstock.spring;

import static io.penstock.spring.Apps.KAFKAS;
import static io.penstock.spring.Apps.app;
import static io.penstock.spring.Apps.awaitTransport;
import static io.penstock.spring.Apps.container;
import static io.penstock.spring.Apps.next;
import static io.penstock.spring.Apps.send;
import static io.penstock.spring.Apps.servers;
import static io.penstock.spring.Apps.template;
import static io.penstock.spring.Apps.transport;
import static io.penstock.spring.Apps.warningsOf;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.LinkedBlockingQueue;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.apache.kafka.common.serialization.StringSerializer;
import org.apache.kafka.streams.processor.internals.DefaultKafkaClientSupplier;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.DisposableBean;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.autoconfigure.ImportAutoConfiguration;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Import;
import org.springframework.kafka.annotation.KafkaListener;
import org.springframework.kafka.config.ConcurrentKafkaListenerContainerFactory;
import org.springframework.kafka.config.StreamsBuilderFactoryBean;
import org.springframework.kafka.core.ConsumerFactory;
import org.springframework.kafka.core.DefaultKafkaConsumerFactory;
import org.springframework.kafka.core.DefaultKafkaProducerFactory;
import org.springframework.kafka.core.KafkaTemplate;
import org.springframework.kafka.core.ProducerFactory;
import org.springframework.kafka.listener.ContainerProperties;
import org.springframework.kafka.listener.KafkaMessageListenerContainer;
import org.springframework.util.ClassUtils;

/** Applications that make their own factories. */
class OwnFactoriesTest {
  private static Map<String, Object> settings() {
    return Map.of(
        "bootstrap.servers", servers(),
        "auto.offset.reset", "earliest",
        "key.serializer", StringSerializer.class,
        "value.serializer", StringSerializer.class,
        "key.deserializer", StringDeserializer.class,
        "value.deserializer", StringDeserializer.class);
  }

  /** The text arrives whole only if both given objects are configured with the encoding. */
  @Configuration
  @EnableAutoConfiguration
  @Import(Listeners.class)
  static class Usual {
    @Bean
    ProducerFactory<String, String> producers() {
      var factory =
          new DefaultKafkaProducerFactory<>(
              Map.of(), new StringSerializer(), new StringSerializer());
      factory.setBootstrapServersSupplier(Apps::servers);
      return factory;
    }

    @Bean
    KafkaTemplate<String, String> template() {
      producers().updateConfigs(Map.of("serializer.encoding", "UTF-16"));
      return new KafkaTemplate<>(producers());
    }

    @Bean
    ConsumerFactory<String, String> consumers() {
      var factory =
          new DefaultKafkaConsumerFactory<>(
              Map.of("deserializer.encoding", "UTF-16", "auto.offset.reset", "earliest"),
              StringDeserializer::new,
              StringDeserializer::new);
      factory.setBootstrapServersSupplier(Apps::servers);
      return factory;
    }

    @Bean
    ConcurrentKafkaListenerContainerFactory<String, String> containers() {
      var containers = new ConcurrentKafkaListenerContainerFactory<String, String>();
      containers.setConsumerFactory(consumers());
      return containers;
    }
  }

  static class Listeners {
    final BlockingQueue<String> received = new LinkedBlockingQueue<>();

    @KafkaListener(id = "own", topics = "own", containerFactory = "containers")
    void own(String value) {
      received.add(value);
    }

    /** The bean's types do not suit Boot's container factory, so it makes one that is no bean. */
    @KafkaListener(id = "boots", topics = "own")
    void boots(String value) {}
  }

  @Test
  void beansAreMovedWithAllTheirSettings() throws Throwable {
    List<String> warnings =
        warningsOf(
            () -> {
              try (var app = app(Usual.class).run()) {
                send(template(app, "template"), "own", "grüße");

                assertThat(next(app.getBean(Listeners.class).received)).isEqualTo("grüße");
                assertThat(transport(template(app, "template").metrics())).isEqualTo("shm");
                awaitTransport(container(app, "own"), "shm");
                awaitTransport(container(app, "boots"), "shm");
              }
            });

    assertThat(warnings).isEmpty();
  }

  @Test
  void onePropertyTurnsItOff() throws Exception {
    try (var app = app(Usual.class).properties("penstock.enabled=false").run()) {
      assertThat(transport(template(app, "template").metrics())).isEqualTo(KAFKAS);
      awaitTransport(container(app, "own"), KAFKAS);
    }
  }

  @Configuration(proxyBeanMethods = false)
  @ImportAutoConfiguration(PenstockAutoConfiguration.class)
  static class Unmovable {
    @Bean
    ProducerFactory<String, String> producerSubclass() {
      return new DefaultKafkaProducerFactory<>(settings()) {};
    }

    @Bean
    ConsumerFactory<String, String> consumerSubclass() {
      return new DefaultKafkaConsumerFactory<>(settings()) {};
    }

    @Bean
    KafkaTemplate<String, String> inlineTemplate() {
      return new KafkaTemplate<>(new DefaultKafkaProducerFactory<>(settings()));
    }

    @Bean
    KafkaMessageListenerContainer<String, String> inlineContainer() {
      var container =
          new KafkaMessageListenerContainer<String, String>(
              new DefaultKafkaConsumerFactory<>(settings()), new ContainerProperties("unused"));
      container.setAutoStartup(false);
      return container;
    }

    @Bean
    StreamsBuilderFactoryBean ownSupplier() {
      var streams = new StreamsBuilderFactoryBean();
      streams.setClientSupplier(new DefaultKafkaClientSupplier() {});
      streams.setAutoStartup(false);
      return streams;
    }

    @Bean
    StreamsBuilderFactoryBean prefixedLogin() {
      var settings = new Properties();
      settings.put("application.id", "prefixed-login");
      settings.put("bootstrap.servers", servers());
      settings.put("consumer.security.protocol", "SASL_PLAINTEXT");
      settings.put("consumer.sasl.mechanism", "OAUTHBEARER");
      var streams = new StreamsBuilderFactoryBean();
      streams.setStreamsConfiguration(settings);
      streams.setAutoStartup(false);
      return streams;
    }
  }

  @Test
  void whatCannotBeMovedIsLeftAloneWithOneLineEach() throws Throwable {
    List<String> warnings =
        warningsOf(
            () -> {
              try (var app = app(Unmovable.class).run()) {
                assertThat(app.getBean("producerSubclass").getClass().isAnonymousClass()).isTrue();
                assertThat(app.getBean("consumerSubclass").getClass().isAnonymousClass()).isTrue();
              }
            });

    assertThat(warnings)
        .satisfiesExactlyInAnyOrder(
            line -> assertThat(line).contains("'producerSubclass'", "not Spring's own"),
            line -> assertThat(line).contains("'consumerSubclass'", "not Spring's own"),
            line -> assertThat(line).contains("'inlineTemplate'", "declare the factory"),
            line -> assertThat(line).contains("'inlineContainer'", "declare the factory"),
            line -> assertThat(line).contains("'ownSupplier'", "client supplier of its own"),
            line -> assertThat(line).contains("'prefixedLogin'", "cannot log in"));
  }

  @Configuration(proxyBeanMethods = false)
  @ImportAutoConfiguration(PenstockAutoConfiguration.class)
  static class LastWords {
    CompletableFuture<?> sent;

    @Bean
    ProducerFactory<String, String> producers() {
      var factory = new DefaultKafkaProducerFactory<String, String>(settings());
      factory.updateConfigs(Map.of("linger.ms", 60_000));
      return factory;
    }

    @Bean
    DisposableBean farewell(ProducerFactory<String, String> producers) {
      return () -> sent = new KafkaTemplate<>(producers).send("last", "goodbye");
    }
  }

  @Test
  void recordSentWhileBeansAreDestroyedIsFlushed() {
    var app = app(LastWords.class).run();
    LastWords words = app.getBean(LastWords.class);

    app.close();

    assertThat(words.sent).isCompleted();
  }

  @Test
  void threadThatCannotSeeTheApplicationStillMakesAProducer() {
    try (var app = app(LastWords.class).run()) {
      ProducerFactory<?, ?> producers = app.getBean(ProducerFactory.class);
      producers.updateConfigs(Map.of("value.serializer", StringSerializer.class.getName()));
      ClassLoader blind = ClassLoader.getPlatformClassLoader();
      ClassLoader own = ClassUtils.overrideThreadContextClassLoader(blind);
      try {
        assertThat(transport(producers.createProducer().metrics())).isNotEqualTo(KAFKAS);
        assertThat(Thread.currentThread().getContextClassLoader()).isSameAs(blind);
      } finally {
        ClassUtils.overrideThreadContextClassLoader(own);
      }
    }
  }
}
