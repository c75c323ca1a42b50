package io.penstock.cli.host;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.penstock.cli.host.ConnectionsCommand.AuditRow;
import io.penstock.rdma.LockedMemory;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.Test;

class HostChecksTest {
  @Test
  void auditFailsOnlyWhereTheKernelCountsDifferently() {
    var agreed = new AuditRow(1, "regions", 300, 300L);
    var uncounted = new AuditRow(1, "mappings", 4, null);
    ConnectionsCommand.requireAgreement(List.of(agreed, uncounted));

    var leaked = new AuditRow(2, "queue_pairs", 3, 4L);
    assertThatThrownBy(() -> ConnectionsCommand.requireAgreement(List.of(agreed, leaked)))
        .hasMessageStartingWith("broker 2 counts 3 queue_pairs and its kernel 4");
  }

  @Test
  void softRoceGoesOnTheOnlyLinkOrTheDefaultRoutes() {
    List<String> routes = List.of("eth0\t0002A8C0\t00000000", "eth1\t00000000\t0102A8C0");

    assertThat(NetworkLinks.choose(Set.of("eth0"), List.of())).isEqualTo("eth0");
    assertThat(NetworkLinks.choose(Set.of("eth0", "eth1"), routes)).isEqualTo("eth1");
    assertThatThrownBy(() -> NetworkLinks.choose(Set.of("eth0", "eth2"), routes))
        .hasMessageContaining("--netdev");
  }

  @Test
  void oldKernelAndSmallLimitAreWarnedOf() {
    assertThat(RdmaChecks.kernel("6.1.0-37-amd64").detail()).contains("written to disk again");
    assertThat(RdmaChecks.kernel("6.12.9").status()).isEqualTo("ok");
    assertThat(RdmaChecks.kernel("7.0").status()).isEqualTo("ok");
    assertThat(RdmaChecks.lockedMemory(new LockedMemory(8 << 20, true)).fix()).contains("ulimit");
    assertThat(RdmaChecks.lockedMemory(new LockedMemory(8 << 20, false)).status()).isEqualTo("ok");
  }
}
