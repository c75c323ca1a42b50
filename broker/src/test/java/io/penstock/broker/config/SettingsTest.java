package io.penstock.broker.config;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.penstock.broker.BrokerSettings;
import io.penstock.broker.api.ApiSettings;
import io.penstock.broker.network.Listeners;
import io.penstock.broker.network.NetworkSettings;
import java.io.IOException;
import java.nio.charset.Charset;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.kafka.common.config.ConfigException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SettingsTest {
  private static final String FILE =
      """
      # café
      log.dirs=/srv/données
      node.id=7
      auto.create.topics.enable=true
      listeners=A://h:1,\\
        B://h:2
      """;

  private final List<String> warnings = new ArrayList<>();
  @TempDir Path folder;

  @ParameterizedTest
  @CsvSource({"UTF-8,true", "UTF-8,false", "ISO-8859-1,false", "UTF-16LE,true", "UTF-16BE,true"})
  void anUntidyFileWorksAsACleanOneDoes(String charset, boolean withMark) throws IOException {
    String text = FILE.replace("\n", " \t\r\n").replace("true", "TRUE");
    Path file = folder.resolve("server.properties");
    Files.writeString(file, (withMark ? "\uFEFF" : "") + text, Charset.forName(charset));

    Settings settings = BrokerSettings.load(Optional.of(file), Map.of(), Map.of());

    assertThat(settings.text(NodeSettings.LOG_DIRS)).isEqualTo("/srv/données");
    assertThat(settings.get(NodeSettings.NODE_ID)).isEqualTo(7);
    assertThat(settings.get(ApiSettings.AUTO_CREATE_TOPICS)).isTrue();
    assertThat(settings.get(NetworkSettings.LISTENERS)).hasSize(2);
  }

  @Test
  void overridesBeatTheEnvironmentWhichBeatsTheFile() throws IOException {
    Path file = Files.writeString(folder.resolve("f"), "node.id=1\nbroker.rack=a\nlog.dirs=x");
    Map<String, String> environment =
        Map.of(
            "PENSTOCK_NODE_ID", "2", "PENSTOCK_BROKER_RACK", "b", "PENSTOCK_SERVICE_HOST", "k8s");

    Settings settings =
        BrokerSettings.load(Optional.of(file), Map.of("broker.id", "3"), environment);

    assertThat(settings.given())
        .isEqualTo(Map.of("node.id", "3", "broker.rack", "b", "log.dirs", "x"));
  }

  @Test
  void theEnvironmentCanSetOneListener() {
    var environment =
        Map.of("PENSTOCK_LISTENER_NAME_SASL__SSL_SCRAM___SHA___256_SASL_JAAS_CONFIG", "x");

    assertThat(BrokerSettings.load(Optional.empty(), Map.of(), environment).given())
        .containsOnlyKeys("listener.name.sasl_ssl.scram-sha-256.sasl.jaas.config");
  }

  @ParameterizedTest
  @CsvSource({
    "num.partition,num.partitions",
    "Listeners,listeners",
    "log_dirs,log.dirs",
    "listener.name.a.ssl.keystore.locaton,listener.name.a.ssl.keystore.location"
  })
  void aMistypedKeyIsRefusedWithTheNearest(String typed, String nearest) {
    assertThatThrownBy(() -> BrokerSettings.of(Map.of(typed, "1")))
        .isInstanceOf(ConfigException.class)
        .hasMessage("Unknown setting %s; did you mean %s?", typed, nearest);
  }

  @Test
  void aMistypedVariableIsRefused() {
    assertThatThrownBy(
            () -> BrokerSettings.load(Optional.empty(), Map.of(), Map.of("PENSTOCK_NODE_IDD", "1")))
        .hasMessageContaining("did you mean node.id?");
  }

  @Test
  void aBadValueIsRefusedWithWhatWasExpected() {
    assertThatThrownBy(() -> BrokerSettings.of(Map.of("node.id", "one")))
        .hasMessageStartingWith("node.id=one is invalid: expected a whole number from 0");
    assertThatThrownBy(() -> BrokerSettings.of(Map.of("listeners", "localhost:9092")))
        .hasMessageContaining("expected NAME://HOST:PORT");
  }

  @Test
  void aValueInQuotesIsRefusedUnlessItIsAPassword(@TempDir Path home) throws IOException {
    Path file = Files.writeString(home.resolve("quoted"), "ssl.key.password=\"x\"\n");
    assertThat(SettingsFile.read(file)).containsEntry("ssl.key.password", "\"x\"");

    Files.writeString(file, "log.dirs=\"/var/lib/penstock\"\n");
    assertThatThrownBy(() -> SettingsFile.read(file)).hasMessageContaining("log.dirs is in quotes");
  }

  @Test
  void aMissingFileIsNamed() {
    assertThatThrownBy(() -> SettingsFile.read(folder.resolve("absent")))
        .hasMessageEndingWith("absent: it does not exist");
  }

  @Test
  void kafkasOwnFileIsAUsableStart() {
    Settings settings =
        BrokerSettings.SCHEMA.check(
            List.of(
                Map.of(
                    "process.roles", "broker,controller",
                    "listeners", "PLAINTEXT://:9092,CONTROLLER://:9093",
                    "advertised.listeners",
                        "PLAINTEXT://localhost:9092,CONTROLLER://localhost:9093",
                    "controller.listener.names", "CONTROLLER",
                    "inter.broker.listener.name", "PLAINTEXT",
                    "log.retention.hours", "168",
                    "num.io.threads", "8")),
            warnings::add);

    assertThat(Listeners.from(settings).advertised())
        .isEqualTo(Map.of("PLAINTEXT", new HostPort("localhost", 9092)));
    assertThat(warnings)
        .extracting(warning -> warning.substring(0, warning.indexOf(' ')))
        .containsExactly("num.io.threads", "process.roles");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "listeners|INNER://h:1|has no protocol",
        "listeners|SSL://h:1,ssl://h:2|twice",
        "advertised.listeners|SSL://h:1|listeners has only [PLAINTEXT]",
        "inter.broker.listener.name|OTHER|listeners has only [PLAINTEXT]"
      })
  void contradictoryListenersAreRefused(String key, String value, String reason) {
    assertThatThrownBy(() -> Listeners.from(BrokerSettings.of(Map.of(key, value))))
        .hasMessageContaining(reason);
  }

  @Test
  void everyDefaultIsValid() {
    Settings defaults = Settings.of(Map.of());

    assertThat(BrokerSettings.SCHEMA.all())
        .allSatisfy(each -> assertThat((Object) defaults.get(each)).isNotNull());
  }
}
