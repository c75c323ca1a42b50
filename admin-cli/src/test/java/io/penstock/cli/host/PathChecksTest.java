package io.penstock.cli.host;

import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.protocol.control.PathEnd;
import io.penstock.rdma.RdmaSettings;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.Test;

/** What only cards can show. The rest is tried on soft-RoCE, in {@code RdmaFabricTest}. */
class PathChecksTest {
  private final End here = new End("10.0.0.1");
  private final End broker = new End("10.0.0.2");
  private RdmaSettings settings = RdmaSettings.DEFAULTS;

  @Test
  void aWellSetFabricGetsNoWarning() {
    assertThat(warnings()).isEmpty();
  }

  @Test
  void softRoceFacingACardNamesTheSideToChange() {
    broker.software = true;

    assertThat(warning().render())
        .isEqualTo(
            """
            warn  device         here:   card0 port 1 (a card), chosen because it is alone
                                 broker: card0 port 1 (soft-RoCE), chosen because it is alone
                            fix: soft-RoCE holds the card back; if that side has a card too, \
            name it in the broker's rdma.device
            """);
  }

  @Test
  void theDefaultTrafficClassIsWarnedOfUnlessItWasChosen() {
    here.trafficClass = 0;
    broker.trafficClass = 0;
    assertThat(warning().fix()).contains("the broker's rdma.traffic.class");

    settings = RdmaSettings.of(key -> key == RdmaSettings.Key.TRAFFIC_CLASS ? "0" : "");
    assertThat(warnings()).isEmpty();
  }

  @Test
  void aMissingRouteMattersOnlyOnRoce() {
    broker.route = "";
    assertThat(warning().detail()).contains("broker: from 10.0.0.2, no route leaves by eth0");

    here.infiniBand = true;
    broker.infiniBand = true;
    assertThat(warnings()).isEmpty();
  }

  @Test
  void aSmallMtuOnInfiniBandIsTheSubnetManagers() {
    for (End end : List.of(here, broker)) {
      end.infiniBand = true;
      end.mtuBytes = 2048;
    }

    assertThat(warning().fix()).contains("subnet manager").doesNotContain("ip ");
  }

  @Test
  void aHastyBrokerIsNamed() {
    broker.retries = 0;

    assertThat(warning().fix()).contains("the broker's rdma.retries");
  }

  private Finding warning() {
    assertThat(warnings()).hasSize(1);
    return warnings().getFirst();
  }

  private List<Finding> warnings() {
    return PathChecks.run(here.describe(), Optional.of(broker.describe()), settings).stream()
        .filter(finding -> finding.fix() != null)
        .toList();
  }

  private static final class End {
    final String address;
    boolean software;
    boolean infiniBand;
    String route = "by eth0";
    int mtuBytes = 4096;
    int trafficClass = 104;
    int retries = 6;

    End(String address) {
      this.address = address;
    }

    PathEnd describe() {
      return new PathEnd(
          "card0",
          1,
          software,
          infiniBand,
          3,
          "::ffff:" + address,
          address,
          "eth0",
          "it is alone",
          route,
          mtuBytes,
          "the port",
          trafficClass,
          0,
          0xffff,
          537,
          retries);
    }
  }
}
