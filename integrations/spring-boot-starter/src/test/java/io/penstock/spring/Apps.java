package io.penstock.spring;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.penstock.junit.PenstockExtension;
import java.io.ByteArrayOutputStream;
import java.io.PrintStream;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Proxy;
import java.util.List;
import java.util.Map;
import java.util.concurrent.BlockingQueue;
import java.util.function.Function;
import org.apache.kafka.common.Metric;
import org.apache.kafka.common.MetricName;
import org.junit.jupiter.api.function.Executable;
import org.springframework.boot.Banner;
import org.springframework.boot.SpringBootVersion;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.support.GenericApplicationContext;
import org.springframework.kafka.config.KafkaListenerEndpointRegistry;
import org.springframework.kafka.core.KafkaTemplate;
import org.springframework.kafka.listener.MessageListenerContainer;
import org.springframework.util.ClassUtils;

/** Starts applications and asks them what they use, with the same classes on Boot 3.5 and 4. */
final class Apps {
  /** What a client without the metric {@code penstock-transport} is said to use. */
  static final String KAFKAS = "Kafka's client";

  /** Not registered, so that it serves every class. */
  private static final PenstockExtension BROKER = new PenstockExtension();

  private Apps() {}

  static String servers() {
    return BROKER.bootstrapServers();
  }

  static SpringApplicationBuilder app(Class<?> configuration) {
    return new SpringApplicationBuilder(configuration)
        .bannerMode(Banner.Mode.OFF)
        .properties(
            "spring.kafka.bootstrap-servers=" + servers(),
            "spring.kafka.consumer.auto-offset-reset=earliest");
  }

  /** A type of Boot's Kafka support, from whichever package this Boot keeps it in. */
  static Class<?> bootType(String name) {
    String home =
        SpringBootVersion.getVersion().startsWith("3.")
            ? "org.springframework.boot.autoconfigure.kafka."
            : "org.springframework.boot.kafka.autoconfigure.";
    return ClassUtils.resolveClassName(home + name, null);
  }

  /** Adds a bean of one of Boot's interfaces, whose one abstract method is {@code method}. */
  static <T> void register(
      ConfigurableApplicationContext context, Class<T> type, Function<Object[], Object> method) {
    Object identity = new Object();
    InvocationHandler handler =
        (proxy, called, arguments) -> {
          if (called.isDefault()) {
            return InvocationHandler.invokeDefault(proxy, called, arguments);
          }
          return called.getDeclaringClass() == Object.class
              ? called.invoke(identity, arguments)
              : method.apply(arguments);
        };
    Object bean = Proxy.newProxyInstance(type.getClassLoader(), new Class<?>[] {type}, handler);
    ((GenericApplicationContext) context).registerBean(type, () -> type.cast(bean));
  }

  @SuppressWarnings("unchecked") // Every template of these tests sends text.
  static KafkaTemplate<String, String> template(ConfigurableApplicationContext app, String name) {
    return app.getBean(name, KafkaTemplate.class);
  }

  static void send(KafkaTemplate<String, String> template, String topic, String value)
      throws Exception {
    template.send(topic, value).get(60, SECONDS);
  }

  static <T> T next(BlockingQueue<T> queue) throws InterruptedException {
    T value = queue.poll(60, SECONDS);
    assertThat(value).as("what the listener got within a minute").isNotNull();
    return value;
  }

  static String transport(Map<MetricName, ? extends Metric> metrics) {
    return metrics.values().stream()
        .filter(metric -> metric.metricName().name().equals("penstock-transport"))
        .map(metric -> metric.metricValue().toString())
        .findAny()
        .orElse(KAFKAS);
  }

  static MessageListenerContainer container(ConfigurableApplicationContext app, String id) {
    return app.getBean(KafkaListenerEndpointRegistry.class).getListenerContainer(id);
  }

  static void awaitTransport(MessageListenerContainer container, String expected) {
    await()
        .untilAsserted(
            () ->
                assertThat(container.metrics().values())
                    .extracting(Apps::transport)
                    .containsOnly(expected));
  }

  /** The starter's log lines while {@code action} runs. */
  static List<String> warningsOf(Executable action) throws Throwable {
    PrintStream console = System.err;
    var log = new ByteArrayOutputStream();
    System.setErr(new PrintStream(log, true, UTF_8));
    try {
      action.execute();
    } finally {
      System.setErr(console);
      console.print(log.toString(UTF_8));
    }
    return log.toString(UTF_8).lines().filter(line -> line.contains("is not moved")).toList();
  }
}
