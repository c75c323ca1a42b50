package io.penstock.broker.network;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.penstock.broker.BrokerSettings;
import io.penstock.broker.config.Settings;
import java.net.InetAddress;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import org.apache.kafka.common.config.ConfigException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ConnectionQuotaTest {
  private static final String OVERRIDES = "max.connections.per.ip.overrides";

  @Test
  void anOverrideRaisesOrLowersTheLimitOfItsAddress() {
    var quota =
        new ConnectionQuota(
            Settings.of(
                Map.of(
                    "max.connections.per.ip", "2", OVERRIDES, "127.0.0.2:0, [::1]:3,127.0.0.3:1")));

    assertThat(admitted(quota, "127.0.0.1")).isEqualTo(2);
    assertThat(admitted(quota, "127.0.0.2")).isZero();
    assertThat(admitted(quota, "127.0.0.3")).isEqualTo(1);
    assertThat(admitted(quota, "::1")).isEqualTo(3);
  }

  @ParameterizedTest
  @ValueSource(strings = {"127.0.0.1", "127.0.0.1:-1", "localhost:5", ":5"})
  void aBadOverrideIsRefused(String text) {
    assertThatThrownBy(() -> BrokerSettings.of(Map.of(OVERRIDES, text)))
        .isInstanceOf(ConfigException.class)
        .hasMessageContaining(OVERRIDES);
  }

  @Test
  void aStormIsAcceptedAtTheRateAfterOneSecondsWorth() {
    var quota = new ConnectionQuota(Settings.of(Map.of("max.connection.creation.rate", "50")));
    long nowNs = System.nanoTime() + TimeUnit.HOURS.toNanos(1);
    long endNs = nowNs + TimeUnit.SECONDS.toNanos(10);

    int accepted = 0;
    for (; nowNs - endNs < 0 && accepted < 1000; accepted++) {
      nowNs += quota.pauseAfterAcceptNs(nowNs);
    }

    assertThat(accepted).isEqualTo(550);
  }

  private static long admitted(ConnectionQuota quota, String address) {
    return IntStream.range(0, 5)
        .filter(_ -> quota.tryAdmit(InetAddress.ofLiteral(address), false, _ -> true))
        .count();
  }
}
