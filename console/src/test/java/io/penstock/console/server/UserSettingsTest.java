package io.penstock.console.server;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.apache.kafka.common.config.AbstractConfig;
import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.common.config.provider.FileConfigProvider;
import org.apache.kafka.common.config.types.Password;
import org.apache.kafka.common.security.JaasContext;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class UserSettingsTest {
  private final UserSettings settings =
      new UserSettings(
          Map.of(
              "security.protocol", "SASL_SSL",
              "sasl.mechanism", "PLAIN",
              "sasl.jaas.config", "the console's",
              "sasl.client.callback.handler.class", "the console's",
              "config.providers", "the console's"));

  @Test
  void nothingOfTheConsolesIdentityRemains() {
    assertThat(settings.of("alice", "secret")).doesNotContainValue("the console's");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {"a\" tokenauth=\"true", "back\\slash\\", "\\n", "/* é; 語 */ //", "${x:y}"})
  void whatAUserTypesReachesKafkaUnchanged(String typed) {
    var jaas = new Password((String) settings.of(typed, typed).get("sasl.jaas.config"));

    assertThat(
            JaasContext.loadClientContext(Map.of("sasl.jaas.config", jaas)).configurationEntries())
        .singleElement()
        .extracting(entry -> (Object) entry.getOptions())
        .isEqualTo(Map.of("username", typed, "password", typed));
  }

  @Test
  void aLineBreakIsRefused() {
    assertThatThrownBy(() -> settings.of("alice", "a\nb")).hasMessageContaining("control");
  }

  @ParameterizedTest
  @CsvSource({"PLAINTEXT, PLAIN", "SSL, SCRAM-SHA-512", "SASL_SSL, OAUTHBEARER"})
  void aLoginThatNoBrokerWouldCheckIsRefused(String protocol, String mechanism) {
    assertThatThrownBy(
            () ->
                new UserSettings(
                    Map.of("security.protocol", protocol, "sasl.mechanism", mechanism)))
        .hasMessageContaining("must check each user's password");
  }

  @Test
  void variablesAreFilledInForTheConsoleAndNotForAUser(@TempDir Path dir) throws Exception {
    Path secrets = Files.writeString(dir.resolve("secrets"), "store=hidden");
    String variable = "${file:" + secrets + ":store}";
    var withProvider =
        new UserSettings(
            Map.of(
                "security.protocol", "SASL_SSL",
                "sasl.mechanism", "PLAIN",
                "config.providers", "file",
                "config.providers.file.class", FileConfigProvider.class.getName(),
                "ssl.truststore.password", variable));

    var seen =
        new AbstractConfig(new ConfigDef(), withProvider.of("ann", variable), false).originals();

    assertThat(seen).containsEntry("ssl.truststore.password", "hidden");
    assertThat(seen.get("sasl.jaas.config")).asString().contains(variable);
  }
}
