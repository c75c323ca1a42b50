package io.penstock.link.config;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.penstock.rdma.RdmaSettings;
import java.util.Map;
import org.apache.kafka.common.config.ConfigException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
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
  void theFabricsSettingsAreTakenAsTextOrAsNumbers() {
    RdmaSettings rdma =
        new ClientSettings(
                Map.of(
                    "bootstrap.servers", "b:1",
                    "penstock.rdma.traffic.class", 106,
                    "penstock.rdma.partition.key", "0x8001",
                    "penstock.rdma.device", " mlx5_1:2 "))
            .rdma();

    assertThat(rdma.trafficClass()).hasValue(106);
    assertThat(rdma.partitionKey()).hasValue(0x8001);
    assertThat(rdma.device()).contains("mlx5_1:2");
    assertThat(rdma.serviceLevel()).isEmpty();
    assertThat(rdma.retries()).isEqualTo(6);
  }

  @ParameterizedTest
  @CsvSource({
    "device, mlx5_0:0, mlx5_0:1",
    "address, localhost, an IP address",
    "address, 10.1, an IP address",
    "address, 1:2:3, an IP address",
    "address, 0.0.0.0, one link",
    "peer.networks, 10.0.0.0/33, 10.1.0.0/16",
    "traffic.class, 256, 0 to 255",
    "service.level, -1, 0 to 15",
    "partition.key, 0x8000, no partition",
    "max.mtu.bytes, 1500, 1024",
    "ack.timeout.ms, 0, 1 to 60000",
    "retries, 7, 0 to 6"
  })
  void aBadSettingOfTheFabricIsRefusedByName(String name, String value, String expected) {
    var settings = Map.of("bootstrap.servers", "b:1", "penstock.rdma." + name, value);
    assertThatThrownBy(() -> new ClientSettings(settings))
        .isInstanceOf(ConfigException.class)
        .hasMessageContainingAll("penstock.rdma." + name, value, expected);
  }

  @Test
  void anUnknownTransportIsRefusedWithTheChoices() {
    var settings = Map.of("bootstrap.servers", "b:1", ClientSettings.TRANSPORT, "udp");
    assertThatThrownBy(() -> new ClientSettings(settings)).hasMessageContaining("RDMA");
  }
}
