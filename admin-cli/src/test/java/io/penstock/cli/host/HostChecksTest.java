package io.penstock.cli.host;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.penstock.operations.path.Connections.AuditRow;
import io.penstock.protocol.control.ControlReply.Facts;
import io.penstock.rdma.LockedMemory;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.OptionalInt;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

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

  @Test
  void oldRdmaCoreFailsAndACrowdedBudgetIsWarnedOf() {
    assertThat(RdmaChecks.release(OptionalInt.of(34)).fix()).contains("rdma-core 35 or newer");
    assertThat(RdmaChecks.release(OptionalInt.of(35)).status()).isEqualTo("ok");
    assertThat(BrokerChecks.budget(holdingMib(700)).status()).isEqualTo("ok");
    assertThat(BrokerChecks.budget(holdingMib(800)).fix()).isEqualTo("raise it");
  }

  @Test
  void relaxedOrderingIsReadFromThePhysicalFunction(@TempDir Path folder) throws IOException {
    Path device = Files.createDirectory(folder.resolve("card0"));
    assertThat(RelaxedOrdering.check(device).detail()).contains("card0 is not on PCIe");

    Path physical = Files.createDirectory(folder.resolve("0000:3b:00.0"));
    Path virtual = Files.createDirectory(device.resolve("device"));
    Files.createSymbolicLink(virtual.resolve("physfn"), physical);
    Files.write(virtual.resolve("config"), new byte[256]);
    byte[] space = new byte[256];
    space[0x34] = 0x40; // Power management comes first, and leads to PCI Express.
    space[0x40] = 0x01;
    space[0x41] = (byte) 0x90;
    space[0x90] = 0x10;
    space[0x98] = 0x2f;
    Files.write(physical.resolve("config"), space);
    assertThat(RelaxedOrdering.check(device).detail()).contains("is off for card0 (0000:3b:00.0)");

    space[0x98] = 0x3f;
    Files.write(physical.resolve("config"), space);
    assertThat(RelaxedOrdering.check(device).status()).isEqualTo("ok");

    Files.write(physical.resolve("config"), Arrays.copyOf(space, 64));
    assertThat(RelaxedOrdering.check(device).fix()).contains("sudo lspci -vv -s 0000:3b:00.0");
  }

  private static Facts holdingMib(long leasedMib) {
    return new Facts("6.12", 44, -1, 1L << 30, leasedMib << 20, "raise it", List.of());
  }
}
