package io.penstock.cli.host;

import io.penstock.rdma.Device;
import io.penstock.rdma.Fabric;
import io.penstock.rdma.Host;
import io.penstock.rdma.LockedMemory;
import io.penstock.rdma.Poller;
import io.penstock.rdma.SoftRoce;
import io.penstock.rdma.TransportException;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.SymbolLookup;
import java.net.InetAddress;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Checks what {@code rdma} needs, from the library up, and stops at the first thing missing. */
final class RdmaChecks {
  private static final int LARGEST_MTU_BYTES = 4096;
  private static final long COMFORTABLE_LOCKED_BYTES = 256L << 20;
  private static final Pattern RELEASE = Pattern.compile("(\\d{1,4})\\.(\\d{1,4}).*");

  private final List<Finding> findings = new ArrayList<>();
  private final @Nullable InetAddress required;

  private RdmaChecks(@Nullable InetAddress required) {
    this.required = required;
  }

  /** Without an address that must work, a host that has no RDMA at all gets only a warning. */
  static List<Finding> run(@Nullable InetAddress required) throws IOException {
    var checks = new RdmaChecks(required);
    if (checks.hasLibrary() && checks.hasDevices()) {
      checks.checkAddresses();
    }
    checks.findings.add(lockedMemory(LockedMemory.current()));
    checks.findings.add(kernel(System.getProperty("os.version")));
    return checks.findings;
  }

  static Finding lockedMemory(LockedMemory limit) {
    if (!limit.binds()) {
      return Finding.ok("locked memory", limit.advice());
    }
    String detail =
        "%d KiB, of which a broker pins at most three quarters"
            .formatted(limit.limitBytes() / 1024);
    return limit.limitBytes() >= COMFORTABLE_LOCKED_BYTES
        ? Finding.ok("locked memory", detail)
        : Finding.warn(
            "locked memory",
            detail + "; on rdma that serves few clients",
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
      findings.add(Finding.ok("libraries", "libibverbs.so.1 loads"));
      return true;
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

  private void checkAddresses() throws IOException {
    boolean found = false;
    String why = "this host has no address";
    try (Poller poller = Poller.open()) {
      for (InetAddress address : required != null ? List.of(required) : NetworkLinks.addresses()) {
        try (Host host = Host.open(Fabric.RDMA, address, poller, _ -> {})) {
          why = host.unavailableReason().orElse(why);
          if (host.device().isPresent()) {
            found = true;
            checkDevice(address, host.device().orElseThrow());
          }
        } catch (TransportException e) {
          why = String.valueOf(e.getMessage());
        }
      }
    }
    if (!found) {
      findings.add(
          Finding.fail(
              "GID",
              why,
              "bring the device's link up with an IP address, install its provider (on Debian:"
                  + " ibverbs-providers), and allow access to /dev/infiniband"));
    }
  }

  private void checkDevice(InetAddress address, Device device) throws IOException {
    String host = address.getHostAddress();
    findings.add(
        Finding.ok(
            "GID",
            "%s is GID %d of %s port %d (%s)"
                .formatted(
                    host,
                    device.gidIndex(),
                    device.name(),
                    device.port(),
                    device.software() ? "soft-RoCE" : "a card")));
    String mtu = device.mtuBytes() + " bytes on " + device.name();
    findings.add(
        device.mtuBytes() >= LARGEST_MTU_BYTES
            ? Finding.ok("MTU", mtu)
            : Finding.warn(
                "MTU",
                mtu + ", so reads take more packets",
                "if the whole network allows it, run 'ip link set %s mtu 4200'"
                    .formatted(SoftRoce.netdevOf(address).orElse("LINK"))));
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
    findings.add(
        required == null ? Finding.warn(check, detail, fix) : Finding.fail(check, detail, fix));
  }
}
