package io.penstock.link.config;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.Map;
import org.apache.kafka.common.config.ConfigException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ClientSettingsTest {
  @Test
  void readsServersInEveryFormThatKafkaTakes() {
    String servers = "a.example:1, [::1]:2,PLAINTEXT://10.0.0.1:3";
    assertThat(new ClientSettings(Map.of("bootstrap.servers", servers)).bootstrapServers())
        .extracting(node -> node.host() + " " + node.port())
        .containsExactly("a.example 1", "::1 2", "10.0.0.1 3");
  }

  @ParameterizedTest
  @ValueSource(strings = {"", "host", "host:", "host:99999", ":9092"})
  void refusesOthers(String servers) {
    assertThatThrownBy(() -> new ClientSettings(Map.of("bootstrap.servers", servers)))
        .isInstanceOf(ConfigException.class)
        .hasMessageContaining("HOST:PORT");
  }

  @Test
  void anUnknownTransportIsRefusedWithTheChoices() {
    var settings = Map.of("bootstrap.servers", "b:1", ClientSettings.TRANSPORT, "udp");
    assertThatThrownBy(() -> new ClientSettings(settings)).hasMessageContaining("RDMA");
  }
}
