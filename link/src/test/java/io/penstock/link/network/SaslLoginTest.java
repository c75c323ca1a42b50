package io.penstock.link.network;

import static org.assertj.core.api.Assertions.assertThatCode;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.penstock.link.config.ClientSettings;
import java.util.HashMap;
import java.util.Map;
import org.apache.kafka.common.config.ConfigException;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SaslLoginTest {
  @ParameterizedTest
  @CsvSource({
    "sasl.client.callback.handler.class, java.lang.Object",
    "sasl.login.callback.handler.class, java.lang.Object",
    "sasl.login.class, java.lang.Object",
    "sasl.jaas.config, com.example.VaultLoginModule required username=a password=b;"
  })
  void aPlugInThatWouldNotRunIsRefused(String key, String value) {
    Map<String, String> settings = new HashMap<>();
    settings.put("bootstrap.servers", "127.0.0.1:1");
    settings.put("sasl.mechanism", "PLAIN");
    settings.put(
        "sasl.jaas.config",
        "org.apache.kafka.common.security.plain.PlainLoginModule required username=a password=b;");
    assertThatCode(() -> new SaslLogin(new ClientSettings(settings))).doesNotThrowAnyException();

    settings.put(key, value);

    assertThatThrownBy(() -> new SaslLogin(new ClientSettings(settings)))
        .isInstanceOf(ConfigException.class)
        .hasMessageContainingAll(key, "no login plug-ins");
  }
}
