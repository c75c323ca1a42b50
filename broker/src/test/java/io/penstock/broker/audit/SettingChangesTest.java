package io.penstock.broker.audit;

import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.broker.BrokerSettings;
import org.apache.kafka.common.config.ConfigResource;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SettingChangesTest {
  @ParameterizedTest
  @CsvSource({
    "message.max.bytes, value",
    "listener.name.ssl.ssl.keystore.location, value",
    "listener.name.ssl.ssl.keystore.password, [hidden]",
    "listener.name.ssl.ssl.keystore.key, [hidden]",
    "listener.name.ssl.ssl.key.password, [hidden]",
    "listener.name.ssl.ssl.truststore.password, [hidden]",
    "listener.name.sasl_ssl.plain.sasl.jaas.config, [hidden]",
    "sasl.jaas.config, [hidden]",
    "a.key.of.someone.else, [hidden]"
  })
  void aBrokersValueIsShownOnlyIfItIsKnownToBeNoSecret(String key, String shown) {
    var changes = new SettingChanges(BrokerSettings.SCHEMA);

    assertThat(changes.setting(ConfigResource.Type.BROKER, key, "value"))
        .isEqualTo('"' + key + "=" + shown + '"');
  }
}
