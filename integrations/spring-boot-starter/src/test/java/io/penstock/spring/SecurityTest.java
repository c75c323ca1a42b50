package io.penstock.spring;

import static io.penstock.spring.Apps.KAFKAS;
import static io.penstock.spring.Apps.app;
import static io.penstock.spring.Apps.awaitTransport;
import static io.penstock.spring.Apps.container;
import static io.penstock.spring.Apps.next;
import static io.penstock.spring.Apps.send;
import static io.penstock.spring.Apps.template;
import static io.penstock.spring.Apps.transport;
import static io.penstock.spring.Apps.warningsOf;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.penstock.junit.PenstockExtension;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import org.apache.kafka.common.security.plain.PlainLoginModule;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Configuration;
import org.springframework.kafka.annotation.KafkaListener;
import org.springframework.kafka.core.KafkaTemplate;

/** An application that logs in over TLS, and has its trust store from an SSL bundle. */
class SecurityTest {
  private static final String ANN = " required username=\"ann\" password=\"secret\";";

  private static ConfigurableApplicationContext app;

  /** Stands for any login that only Kafka's clients can make. */
  public static class OwnLoginModule extends PlainLoginModule {}

  @Configuration(proxyBeanMethods = false)
  @EnableAutoConfiguration
  static class Listeners {
    final BlockingQueue<String> usual = new LinkedBlockingQueue<>();
    final BlockingQueue<String> unusual = new LinkedBlockingQueue<>();

    @KafkaListener(id = "usual", topics = "usual")
    void usual(String value) {
      usual.add(value);
    }

    @KafkaListener(
        id = "unusual",
        topics = "unusual",
        concurrency = "2",
        autoStartup = "false",
        properties = "sasl.jaas.config=io.penstock.spring.SecurityTest$OwnLoginModule" + ANN)
    void unusual(String value) {
      unusual.add(value);
    }
  }

  @BeforeAll
  static void start(@TempDir Path folder) throws Exception {
    String store = newKeyStore(folder.resolve("broker.p12")).toString();
    String module = PlainLoginModule.class.getName();
    PenstockExtension broker =
        new PenstockExtension()
            .withSetting("listeners", "SASL_SSL://127.0.0.1:0")
            .withSetting("ssl.keystore.location", store)
            .withSetting("ssl.keystore.password", "changeit")
            .withSetting("sasl.enabled.mechanisms", "PLAIN")
            .withSetting(
                "listener.name.sasl_ssl.plain.sasl.jaas.config",
                module + " required user_ann=\"secret\";");
    app =
        app(Listeners.class)
            .properties(
                "spring.kafka.bootstrap-servers=" + broker.bootstrapServers(),
                "spring.ssl.bundle.jks.cluster.truststore.location=file:" + store,
                "spring.ssl.bundle.jks.cluster.truststore.password=changeit",
                "spring.kafka.ssl.bundle=cluster",
                "spring.kafka.security.protocol=SASL_SSL",
                "spring.kafka.properties.sasl.mechanism=PLAIN",
                "spring.kafka.properties.sasl.jaas.config=" + module + ANN)
            .run();
  }

  private static Path newKeyStore(Path file) throws Exception {
    List<String> command = new ArrayList<>();
    command.add(System.getProperty("java.home") + "/bin/keytool");
    command.addAll(List.of("-genkeypair", "-keyalg", "EC", "-dname", "CN=broker"));
    command.addAll(List.of("-ext", "san=ip:127.0.0.1", "-storepass", "changeit"));
    command.addAll(List.of("-keystore", file.toString(), "-J-XX:TieredStopAtLevel=1"));
    Process keytool = new ProcessBuilder(command).redirectErrorStream(true).start();
    String output = new String(keytool.getInputStream().readAllBytes(), UTF_8);
    assertThat(keytool.waitFor()).as(output).isZero();
    return file;
  }

  @AfterAll
  static void stop() {
    app.close();
  }

  @Test
  void bundleAndPasswordLeadToSharedMemory() throws Exception {
    KafkaTemplate<String, String> template = template(app, "kafkaTemplate");

    send(template, "usual", "private");

    assertThat(next(app.getBean(Listeners.class).usual)).isEqualTo("private");
    assertThat(transport(template.metrics())).isEqualTo("shm");
    awaitTransport(container(app, "usual"), "shm");
  }

  @Test
  void loginThatOnlyKafkasClientsCanMakeStaysWithThem() throws Throwable {
    KafkaTemplate<String, String> template = withOwnLogin("auto");

    List<String> warnings =
        warningsOf(
            () -> {
              container(app, "unusual").start();
              send(template, "unusual", "still works");
            });

    assertThat(next(app.getBean(Listeners.class).unusual)).isEqualTo("still works");
    assertThat(transport(template.metrics())).isEqualTo(KAFKAS);
    template.destroy();
    awaitTransport(container(app, "unusual"), KAFKAS);
    assertThat(warnings)
        .satisfiesExactlyInAnyOrder(
            line -> assertThat(line).contains("'kafkaConsumerFactory'", "login module"),
            line -> assertThat(line).contains("'kafkaProducerFactory'", "login module"))
        .noneMatch(line -> line.contains("secret"));
  }

  @Test
  void transportThatIsNamedOutrightNeverFallsBack() {
    assertThatThrownBy(withOwnLogin("shm")::metrics)
        .rootCause()
        .hasMessageContaining("login module");
  }

  private static KafkaTemplate<String, String> withOwnLogin(String transport) {
    return new KafkaTemplate<>(
        template(app, "kafkaTemplate").getProducerFactory(),
        Map.of(
            "sasl.jaas.config",
            OwnLoginModule.class.getName() + ANN,
            "penstock.transport",
            transport));
  }
}
