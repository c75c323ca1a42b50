package io.penstock.spring;

import static io.penstock.spring.Apps.app;
import static io.penstock.spring.Apps.awaitTransport;
import static io.penstock.spring.Apps.bootType;
import static io.penstock.spring.Apps.container;
import static io.penstock.spring.Apps.next;
import static io.penstock.spring.Apps.register;
import static io.penstock.spring.Apps.send;
import static io.penstock.spring.Apps.servers;
import static io.penstock.spring.Apps.template;
import static io.penstock.spring.Apps.transport;
import static io.penstock.spring.Apps.warningsOf;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Timer;
import io.micrometer.core.instrument.search.Search;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.LinkedBlockingQueue;
import org.aopalliance.intercept.MethodInterceptor;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.serialization.ByteArraySerializer;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.common.serialization.UUIDSerializer;
import org.apache.kafka.streams.StreamsBuilder;
import org.apache.kafka.streams.kstream.Consumed;
import org.apache.kafka.streams.kstream.KStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.springframework.aop.framework.ProxyFactory;
import org.springframework.aop.support.NameMatchMethodPointcutAdvisor;
import org.springframework.boot.SpringBootVersion;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Import;
import org.springframework.core.io.support.PropertiesLoaderUtils;
import org.springframework.kafka.annotation.DltHandler;
import org.springframework.kafka.annotation.EnableKafkaStreams;
import org.springframework.kafka.annotation.KafkaListener;
import org.springframework.kafka.annotation.RetryableTopic;
import org.springframework.kafka.config.StreamsBuilderFactoryBean;
import org.springframework.kafka.core.ConsumerFactory;
import org.springframework.kafka.core.KafkaOperations;
import org.springframework.kafka.core.KafkaTemplate;
import org.springframework.kafka.core.ProducerFactory;
import org.springframework.kafka.listener.DeadLetterPublishingRecoverer;
import org.springframework.kafka.listener.DefaultErrorHandler;
import org.springframework.kafka.listener.MessageListenerContainer;
import org.springframework.scheduling.TaskScheduler;
import org.springframework.scheduling.concurrent.ThreadPoolTaskScheduler;
import org.springframework.util.backoff.FixedBackOff;

/** An application that leaves the factories to Boot. */
class BootFactoriesTest {
  private static final Set<String> INTERCEPTED = ConcurrentHashMap.newKeySet();
  private static ConfigurableApplicationContext app;
  private static KafkaTemplate<String, String> template;
  private static Listeners listeners;
  private static MeterRegistry meters;

  static class Listeners {
    final BlockingQueue<String> plain = new LinkedBlockingQueue<>();
    final BlockingQueue<String> attempts = new LinkedBlockingQueue<>();
    final BlockingQueue<String> deadLetters = new LinkedBlockingQueue<>();
    final BlockingQueue<String> retries = new LinkedBlockingQueue<>();
    final BlockingQueue<String> streamed = new LinkedBlockingQueue<>();

    @KafkaListener(id = "plain", topics = "plain")
    void plain(String value) {
      plain.add(value);
    }

    @KafkaListener(id = "idle", topics = "idle", autoStartup = "false")
    void idle(String value) {}

    @KafkaListener(
        id = "picky",
        topics = "picky",
        properties = {
          "value.deserializer=org.springframework.kafka.support.serializer.ErrorHandlingDeserializer",
          "spring.deserializer.value.delegate.class=org.apache.kafka.common.serialization.UUIDDeserializer"
        })
    void picky(UUID value) {
      attempts.add(value.toString());
      if (value.getLeastSignificantBits() == 1) {
        throw new IllegalArgumentException("refused");
      }
    }

    @KafkaListener(id = "dead", topics = "picky-dlt")
    void dead(ConsumerRecord<String, String> record) {
      deadLetters.add(record.key());
    }

    @KafkaListener(id = "retried", topics = "retried")
    @RetryableTopic(attempts = "2", kafkaTemplate = "kafkaTemplate")
    void retried(ConsumerRecord<String, String> record) {
      retries.add(record.topic());
      throw new IllegalStateException("not now");
    }

    @DltHandler
    void givenUp(ConsumerRecord<String, String> record) {
      retries.add(record.topic());
    }
  }

  @Configuration(proxyBeanMethods = false)
  @EnableAutoConfiguration
  @EnableKafkaStreams
  @Import(Listeners.class)
  static class Shop {
    @Bean
    DefaultErrorHandler errorHandler(ProducerFactory<Object, Object> producers) {
      Map<Class<?>, KafkaOperations<?, ?>> templates =
          Map.of(
              byte[].class,
              new KafkaTemplate<>(producers, Map.of("value.serializer", ByteArraySerializer.class)),
              UUID.class,
              new KafkaTemplate<>(producers, Map.of("value.serializer", UUIDSerializer.class)));
      return new DefaultErrorHandler(
          new DeadLetterPublishingRecoverer(templates), new FixedBackOff(0, 1));
    }

    @Bean
    NewTopic source() {
      return new NewTopic("source", 1, (short) 1);
    }

    @Bean
    KStream<String, String> stream(StreamsBuilder builder, Listeners listeners) {
      var stream = builder.stream("source", Consumed.with(Serdes.String(), Serdes.String()));
      stream.foreach((key, value) -> listeners.streamed.add(value));
      return stream;
    }

    @Bean
    TaskScheduler scheduler() {
      return new ThreadPoolTaskScheduler();
    }
  }

  @BeforeAll
  static void start(@TempDir Path state) throws Throwable {
    var builder =
        app(Shop.class)
            .properties(
                "spring.kafka.bootstrap-servers=left to the connection details",
                "spring.application.name=shop",
                "spring.kafka.streams.state-dir=" + state,
                "spring.kafka.template.observation-enabled=true",
                "spring.kafka.listener.observation-enabled=true")
            .initializers(BootFactoriesTest::addBootsExtensions);
    assertThat(warningsOf(() -> app = builder.run())).isEmpty();
    template = template(app, "kafkaTemplate");
    listeners = app.getBean(Listeners.class);
    meters = app.getBean(MeterRegistry.class);
  }

  @SuppressWarnings("unchecked") // The customizers' interfaces cannot be named here.
  private static void addBootsExtensions(ConfigurableApplicationContext context) {
    register(context, bootType("KafkaConnectionDetails"), arguments -> List.of(servers()));
    register(
        context,
        bootType("DefaultKafkaProducerFactoryCustomizer"),
        arguments -> {
          ((ProducerFactory<Object, Object>) arguments[0])
              .addPostProcessor(producer -> intercept(producer, "send"));
          return null;
        });
    register(
        context,
        bootType("DefaultKafkaConsumerFactoryCustomizer"),
        arguments -> {
          ((ConsumerFactory<Object, Object>) arguments[0])
              .addPostProcessor(consumer -> intercept(consumer, "poll"));
          return null;
        });
  }

  /** A pointcut reflects on the client's class, where a consumer names types that 3.9 lacks. */
  @SuppressWarnings("unchecked") // The proxy has the client's interfaces.
  private static <T> T intercept(T client, String method) {
    MethodInterceptor note =
        call -> {
          INTERCEPTED.add(method);
          return call.proceed();
        };
    var advisor = new NameMatchMethodPointcutAdvisor(note);
    advisor.setMappedName(method);
    var proxies = new ProxyFactory(client);
    proxies.addAdvisor(advisor);
    return (T) proxies.getProxy();
  }

  @AfterAll
  static void stop() {
    app.close();
  }

  @Test
  void runsOnTheVersionsThatTheBuildNames() throws Exception {
    Object kafka =
        PropertiesLoaderUtils.loadAllProperties("kafka/kafka-version.properties").get("version");

    assertThat("Boot %s, Kafka %s".formatted(SpringBootVersion.getVersion(), kafka))
        .isEqualTo(System.getProperty("penstock.test.versions"));
  }

  @Test
  void templateAndListenerUseSharedMemoryThroughTheirPostProcessors() throws Exception {
    roundTrip(template, "hello");

    assertThat(transport(template.metrics())).isEqualTo("shm");
    awaitTransport(container(app, "plain"), "shm");
    assertThat(INTERCEPTED).containsOnly("send", "poll");
  }

  @Test
  void templateWithOverridesIsMovedAndKeepsThem() throws Exception {
    var zipped =
        new KafkaTemplate<>(
            template.getProducerFactory(), Map.of("compression.type", "zstd", "client.id", "zip"));
    try {
      roundTrip(zipped, "squeeze".repeat(100));

      assertThat(transport(zipped.metrics())).isEqualTo("shm");
      assertThat(zipped.metrics().keySet())
          .allMatch(name -> name.tags().get("client-id").equals("zip-1"));
    } finally {
      zipped.destroy();
    }
  }

  @Test
  void sendingAndListeningAreObserved() throws Exception {
    roundTrip(template, "watched");

    await()
        .untilAsserted(
            () -> {
              assertThat(timed("spring.kafka.template", "messaging.destination.name")).isPositive();
              assertThat(timed("spring.kafka.listener", "messaging.source.name")).isPositive();
            });
  }

  private static long timed(String name, String topicTag) {
    return meters.find(name).tag(topicTag, "plain").timers().stream().mapToLong(Timer::count).sum();
  }

  @Test
  void kafkasMetersCountRecordsUnderSpringsIds() throws Exception {
    roundTrip(template, "counted");

    assertThat(counted("kafka.producer.record.send.total", "kafkaProducerFactory.shop-producer-1"))
        .isPositive();
    String consumer = container(app, "plain").metrics().keySet().iterator().next();
    await()
        .until(
            () ->
                counted(
                        "kafka.consumer.fetch.manager.records.consumed.total",
                        "kafkaConsumerFactory." + consumer)
                    > 0);
  }

  private static double counted(String name, String springId) {
    return meters.get(name).tag("spring.id", springId).functionCounter().count();
  }

  @Test
  void metersGoWithTheirConsumer() {
    MessageListenerContainer idle = container(app, "idle");
    idle.start();
    Search own =
        meters
            .find("kafka.consumer.coordinator.commit.total")
            .tag("client.id", id -> id.contains("idle"));
    assertThat(own.meters()).hasSize(1);

    idle.stop();

    await().until(() -> own.meters().isEmpty());
  }

  @Test
  void errorHandlerRetriesAndSetsAsideWhatFails() throws Exception {
    String refused = new UUID(0, 1).toString();
    String good = new UUID(0, 2).toString();

    template.send("picky", "unreadable", "no uuid").join();
    template.send("picky", "refused", refused).join();
    template.send("picky", "good", good).join();

    BlockingQueue<String> attempts = listeners.attempts;
    assertThat(List.of(next(attempts), next(attempts), next(attempts)))
        .containsExactly(refused, refused, good);
    assertThat(List.of(next(listeners.deadLetters), next(listeners.deadLetters)))
        .containsExactly("unreadable", "refused");
  }

  @Test
  void recordPassesThroughItsRetryTopics() throws Exception {
    send(template, "retried", "stubborn");

    BlockingQueue<String> topics = listeners.retries;
    assertThat(List.of(next(topics), next(topics), next(topics)))
        .containsExactly("retried", "retried-retry", "retried-dlt");
    awaitTransport(container(app, "retried-retry"), "shm");
  }

  @Test
  void streamsUseSharedMemory() throws Exception {
    send(template, "source", "flowing");

    assertThat(next(listeners.streamed)).isEqualTo("flowing");
    var streams = app.getBean(StreamsBuilderFactoryBean.class).getKafkaStreams();
    await()
        .untilAsserted(
            () ->
                assertThat(streams.metrics().values())
                    .filteredOn(metric -> metric.metricName().name().equals("penstock-transport"))
                    .anyMatch(metric -> metric.metricValue().equals("shm")));
  }

  private static void roundTrip(KafkaTemplate<String, String> sender, String value)
      throws Exception {
    send(sender, "plain", value);
    assertThat(next(listeners.plain)).isEqualTo(value);
  }
}
