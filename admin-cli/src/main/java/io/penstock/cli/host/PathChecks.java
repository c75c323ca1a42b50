package io.penstock.cli.host;

import static io.penstock.rdma.RdmaSettings.Key.ACK_TIMEOUT_MS;
import static io.penstock.rdma.RdmaSettings.Key.DEVICE;
import static io.penstock.rdma.RdmaSettings.Key.MAX_MTU_BYTES;
import static io.penstock.rdma.RdmaSettings.Key.RETRIES;
import static io.penstock.rdma.RdmaSettings.Key.SERVICE_LEVEL;
import static io.penstock.rdma.RdmaSettings.Key.TRAFFIC_CLASS;

import io.penstock.protocol.control.PathEnd;
import io.penstock.rdma.RdmaSettings;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;

/**
 * Shows both ends of a path, and warns of what works but is slow or fragile. What cannot work is
 * refused by the connection itself.
 */
final class PathChecks {
  static final int LARGEST_MTU_BYTES = 4096;

  /** A congested switch can pause a link for about this long. */
  private static final int SHORTEST_PATIENCE_MS = 100;

  private final PathEnd here;
  private final PathEnd there;
  private final boolean brokerTold;

  private PathChecks(PathEnd here, Optional<PathEnd> there) {
    this.here = here;
    this.there = there.orElse(here);
    brokerTold = there.isPresent();
  }

  static List<Finding> run(PathEnd here, Optional<PathEnd> there, RdmaSettings settings) {
    var checks = new PathChecks(here, there);
    return List.of(
        checks.device(),
        Finding.ok("link layer", checks.show(end -> end.infiniBand() ? "InfiniBand" : "RoCE v2")),
        Finding.ok("GID", checks.show(end -> end.gid() + ", index " + end.gidIndex())),
        checks.route(),
        checks.mtu(),
        checks.trafficClass(settings),
        checks.serviceLevel(),
        Finding.ok("partition key", checks.show(end -> "0x%04x".formatted(end.partitionKey()))),
        checks.timeouts());
  }

  private Finding device() {
    String detail =
        show(
            end ->
                "%s port %d (%s), chosen because %s"
                    .formatted(
                        end.device(),
                        end.port(),
                        end.software() ? "soft-RoCE" : "a card",
                        end.why()));
    if (here.software() == there.software()) {
      return Finding.ok("device", detail);
    }
    return Finding.warn(
        "device",
        detail,
        "soft-RoCE holds the card back; if that side has a card too, name it in "
            + (here.software() ? client(DEVICE) : "the broker's " + DEVICE));
  }

  private Finding route() {
    if (here.infiniBand()) {
      return Finding.ok("route", "the subnet manager's");
    } else if (brokerTold && here.address().equals(there.address())) {
      return Finding.ok("route", "both ends are " + here.address() + ", so no network was tried");
    }
    String detail =
        show(
            end ->
                "from %s, %s"
                    .formatted(
                        end.address(),
                        end.route().isEmpty() ? "no route leaves by " + end.link() : end.route()));
    return brokerTold && (here.route().isEmpty() || there.route().isEmpty())
        ? Finding.warn(
            "route",
            detail,
            "the other side may answer to the wrong card; give that address a routing table of its"
                + " own with 'ip rule add from ADDRESS table N'")
        : Finding.ok("route", detail);
  }

  private Finding mtu() {
    if (Math.min(here.mtuBytes(), there.mtuBytes()) >= LARGEST_MTU_BYTES) {
      return Finding.ok("MTU", LARGEST_MTU_BYTES + " bytes, the largest");
    }
    String detail = show(end -> end.mtuBytes() + " bytes, limited by " + end.mtuLimit());
    String setting = MAX_MTU_BYTES.toString();
    String where = here.infiniBand() ? "" : " on both hosts, and look for an MTU in 'ip route'";
    String how =
        here.mtuLimit().equals(setting) || there.mtuLimit().equals(setting)
            ? "raise " + setting
            : howToRaiseMtu(here.infiniBand(), "LINK") + where;
    return Finding.warn(
        "MTU", detail, "if every hop allows larger packets, " + how + "; then restart the broker");
  }

  static String howToRaiseMtu(boolean infiniBand, String link) {
    return infiniBand
        ? "have the subnet manager set an MTU of 4096"
        : "run 'ip link set %s mtu 4200'".formatted(link);
  }

  private Finding trafficClass(RdmaSettings settings) {
    String check = "traffic class";
    String detail = show(end -> end.trafficClass() + " (DSCP " + (end.trafficClass() >> 2) + ")");
    if (here.infiniBand()) {
      return Finding.ok(check, "InfiniBand goes by the service level");
    } else if (here.trafficClass() != there.trafficClass()) {
      return Finding.warn(check, detail, followBroker(TRAFFIC_CLASS));
    } else if (here.trafficClass() == 0 && !here.software() && settings.trafficClass().isEmpty()) {
      return Finding.warn(
          check,
          detail + ", which a lossless network may drop under load",
          "if the switches protect a DSCP, set the broker's %s to four times it"
              .formatted(TRAFFIC_CLASS));
    }
    return Finding.ok(check, detail);
  }

  private Finding serviceLevel() {
    String detail = show(end -> String.valueOf(end.serviceLevel()));
    return here.serviceLevel() == there.serviceLevel()
        ? Finding.ok("service level", detail)
        : Finding.warn("service level", detail, followBroker(SERVICE_LEVEL));
  }

  private Finding timeouts() {
    String detail =
        show(
            end ->
                "%d ms and %d retries, so it gives up after %d ms"
                    .formatted(end.ackTimeoutMs(), end.retries(), patienceMs(end)));
    if (!isHasty(here) && !isHasty(there)) {
      return Finding.ok("time-outs", detail);
    }
    return Finding.warn(
        "time-outs",
        detail,
        "a lost packet or a short pause ends the connection; raise "
            + (isHasty(here)
                ? client(RETRIES) + " and " + client(ACK_TIMEOUT_MS)
                : "the broker's " + RETRIES + " and " + ACK_TIMEOUT_MS));
  }

  private static boolean isHasty(PathEnd end) {
    return end.retries() == 0 || patienceMs(end) < SHORTEST_PATIENCE_MS;
  }

  private static long patienceMs(PathEnd end) {
    return end.ackTimeoutMs() * (end.retries() + 1L);
  }

  private static String followBroker(RdmaSettings.Key key) {
    return "a lossless fabric protects one; unset %s, and the client follows the broker"
        .formatted(client(key));
  }

  private static String client(RdmaSettings.Key key) {
    return RdmaSettings.CLIENT_PREFIX + key;
  }

  /** One line where the sides agree, and else one for each. */
  private String show(Function<PathEnd, String> aspect) {
    String ours = aspect.apply(here);
    String theirs = aspect.apply(there);
    if (!brokerTold) {
      return "here: " + ours;
    }
    return ours.equals(theirs) ? ours : "here:   " + ours + "\nbroker: " + theirs;
  }
}
