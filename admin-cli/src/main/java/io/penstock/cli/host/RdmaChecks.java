package io.penstock.cli.host;

import io.penstock.rdma.Device;
import io.penstock.rdma.Fabric;
import io.penstock.rdma.LockedMemory;
import io.penstock.rdma.RdmaCore;
import io.penstock.rdma.RdmaPort;
import io.penstock.rdma.RdmaPorts;
import io.penstock.rdma.RdmaSettings;
import io.penstock.rdma.SoftRoce;
import io.penstock.rdma.TransportException;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.SymbolLookup;
import java.net.InetAddress;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.OptionalInt;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Checks what {@code rdma} needs here, from the library up, and stops at the first thing missing.
 */
final class RdmaChecks {
  private static final long COMFORTABLE_LOCKED_BYTES = 256L << 20;
  private static final Pattern RELEASE = Pattern.compile("(\\d{1,4})\\.(\\d{1,4}).*");
  private static final Path DEVICES = Path.of("/sys/class/infiniband");

  private final List<Finding> findings = new ArrayList<>();
  private final boolean required;

  private RdmaChecks(boolean required) {
    this.required = required;
  }

  /**
   * For a host by itself, which may be a broker's. Without an address that must work, one that has
   * no RDMA at all gets only a warning.
   */
  static List<Finding> ofHost(@Nullable InetAddress address) throws IOException {
    var checks = new RdmaChecks(address != null);
    for (RdmaPort port : checks.findPorts(RdmaSettings.DEFAULTS, address)) {
      checks.tryPort(port);
    }
    checks.findings.add(lockedMemory(LockedMemory.current()));
    checks.findings.add(kernel(System.getProperty("os.version")));
    return checks.findings;
  }

  /** For a client's host, whose ports are tried against a broker. */
  static List<Finding> ofClient(RdmaSettings settings, @Nullable InetAddress address)
      throws IOException {
    var checks = new RdmaChecks(true);
    List<RdmaPort> ports = checks.findPorts(settings, address);
    for (RdmaPort port : address == null ? List.<RdmaPort>of() : ports) {
      checks.tryPort(port);
    }
    checks.findings.add(lockedMemory(LockedMemory.current()));
    return checks.findings;
  }

  static Finding release(OptionalInt release) {
    if (release.isEmpty()) {
      return Finding.ok("libraries", "libibverbs.so.1 loads");
    }
    String detail = "rdma-core " + release.getAsInt();
    return release.getAsInt() >= RdmaCore.OLDEST_RELEASE
        ? Finding.ok("libraries", detail + ", and " + RdmaCore.OLDEST_RELEASE + " is enough")
        : Finding.fail(
            "libraries", detail, "install rdma-core " + RdmaCore.OLDEST_RELEASE + " or newer");
  }

  static Finding lockedMemory(LockedMemory limit) {
    if (!limit.binds()) {
      return Finding.ok("locked memory", limit.advice());
    }
    String detail = "%d KiB".formatted(limit.limitBytes() / 1024);
    return limit.limitBytes() >= COMFORTABLE_LOCKED_BYTES
        ? Finding.ok("locked memory", detail)
        : Finding.warn(
            "locked memory",
            detail + ", so on rdma a broker serves few clients, and a client reads less far ahead",
            "raise it with 'ulimit -l' or systemd's LimitMEMLOCK");
  }

  /** Linux 6.1 was seen to do this and 6.12 not to, so those between are suspects. */
  static Finding kernel(String release) {
    Matcher version = RELEASE.matcher(release);
    boolean recent =
        version.matches()
            && Integer.parseInt(version.group(1)) * 1000 + Integer.parseInt(version.group(2))
                >= 6012;
    return recent
        ? Finding.ok("kernel", "Linux " + release + " registers log files without writing them")
        : Finding.warn(
            "kernel",
            "Linux "
                + release
                + " may dirty the pages of a log that rdma reads, as 6.1 does, so"
                + " that a backlog is written to disk again",
            "run brokers that serve rdma on Linux 6.12 or newer");
  }

  private boolean hasLibrary() {
    try {
      var _ = SymbolLookup.libraryLookup("libibverbs.so.1", Arena.global());
      Finding release = release(RdmaCore.loadedRelease());
      findings.add(release);
      return !release.failed();
    } catch (IllegalArgumentException _) {
      missing(
          "libraries",
          "libibverbs.so.1 does not load",
          "install rdma-core (on Debian: ibverbs-providers)");
      return false;
    }
  }

  private boolean hasDevices() throws IOException {
    List<String> devices = SoftRoce.allDevices();
    if (devices.isEmpty()) {
      missing(
          "devices",
          "no RDMA device, so other hosts use tcp",
          "load the card's driver, or run 'sudo penstock soft-roce enable'");
      return false;
    }
    findings.add(Finding.ok("devices", String.join(", ", devices)));
    return true;
  }

  /** The ports worth trying: the one with the address, or else all but RoCE's link-local. */
  private List<RdmaPort> findPorts(RdmaSettings settings, @Nullable InetAddress address)
      throws IOException {
    if (!hasLibrary() || !hasDevices()) {
      return List.of();
    }
    RdmaPorts all = RdmaPorts.find(settings);
    List<RdmaPort> ports =
        all.usable().stream()
            .filter(port -> address == null ? isForAnyPeer(port) : port.address().equals(address))
            .toList();
    for (String why : all.unusable()) {
      findings.add(
          Finding.warn("unusable", why, "if Penstock is to use it, change that; else ignore this"));
    }
    if (ports.isEmpty()) {
      findings.add(
          Finding.fail(
              "GID",
              address == null
                  ? "no device can be used"
                  : "no RDMA device carries " + address.getHostAddress(),
              "bring the device's link up with an IP address, install its provider (on Debian:"
                  + " ibverbs-providers), and allow access to /dev/infiniband"));
    }
    for (String device : ports.stream().map(port -> port.device().name()).distinct().toList()) {
      findings.add(RelaxedOrdering.check(DEVICES.resolve(device)));
    }
    return ports;
  }

  private static boolean isForAnyPeer(RdmaPort port) {
    return !port.address().isLinkLocalAddress() || port.gidType() == RdmaPort.GidType.INFINIBAND;
  }

  private void tryPort(RdmaPort port) {
    InetAddress address = port.address();
    String host = address.getHostAddress();
    Device device = port.device();
    boolean infiniBand = port.gidType() == RdmaPort.GidType.INFINIBAND;
    findings.add(
        Finding.ok(
            "GID",
            "%s is GID %d of %s port %d (%s)"
                .formatted(
                    host,
                    device.gidIndex(),
                    device.name(),
                    device.port(),
                    device.software() ? "soft-RoCE" : infiniBand ? "InfiniBand" : "RoCE v2")));
    String mtu = device.mtuBytes() + " bytes on " + device.name();
    findings.add(
        device.mtuBytes() >= PathChecks.LARGEST_MTU_BYTES
            ? Finding.ok("MTU", mtu)
            : Finding.warn(
                "MTU",
                mtu + ", so reads take more packets",
                "if the whole network allows it, "
                    + PathChecks.howToRaiseMtu(infiniBand, port.link().orElse("LINK"))));
    try {
      findings.add(Finding.ok("rdma", "on " + host + " " + Probe.run(Fabric.RDMA, address)));
    } catch (TransportException e) {
      findings.add(
          Finding.fail(
              "rdma",
              "on " + host + ": " + e.getMessage(),
              e.reason() == TransportException.Reason.LIMIT
                  ? "raise the limit that it names"
                  : "open UDP port 4791, and look at 'rdma link' and the kernel's log"));
    }
  }

  private void missing(String check, String detail, String fix) {
    findings.add(required ? Finding.fail(check, detail, fix) : Finding.warn(check, detail, fix));
  }
}
