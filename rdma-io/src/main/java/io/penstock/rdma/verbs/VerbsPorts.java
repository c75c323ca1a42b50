package io.penstock.rdma.verbs;

import io.penstock.rdma.Endpoint;
import io.penstock.rdma.RdmaPath;
import io.penstock.rdma.RdmaPort;
import io.penstock.rdma.RdmaPorts;
import io.penstock.rdma.RdmaSettings;
import io.penstock.rdma.Subnet;
import io.penstock.rdma.TransportException;
import io.penstock.rdma.TransportException.Reason;
import io.penstock.rdma.linux.IpNetwork.Link;
import io.penstock.rdma.wire.Envelope;
import java.net.InetAddress;
import java.time.Duration;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.function.Consumer;

/** The {@link RdmaPorts} of libibverbs. */
public final class VerbsPorts implements RdmaPorts {
  private static final long SHORTEST_TIMEOUT_MS = 10_000;

  private final Verbs verbs;
  private final RdmaSettings settings;
  private final Consumer<VerbsEndpoint> watchdog;
  private final PortSurvey survey;

  /** See {@link RdmaPorts#find}. */
  public static RdmaPorts find(RdmaSettings settings) {
    return new VerbsPorts(NativeVerbs.load(), settings, Watchdog::watch);
  }

  VerbsPorts(Verbs verbs, RdmaSettings settings, Consumer<VerbsEndpoint> watchdog) {
    this.verbs = verbs;
    this.settings = settings;
    this.watchdog = watchdog;
    survey = new PortSurvey(verbs, settings);
  }

  /** An offer with no body, which a host of any release refuses in good order or answers. */
  public static boolean isEnquiry(byte[] offer) {
    return Arrays.equals(offer, Envelope.VERBS_OFFER.create(0).array());
  }

  /** Whether a port is worth trying for any peer. Every link has a link-local address. */
  static boolean isGeneral(LocalPort local) {
    return local.port().isInfiniBand()
        || local.settings().address().isPresent()
        || !(local.address().isLinkLocalAddress() || local.address().isLoopbackAddress());
  }

  @Override
  public List<RdmaPort> usable() {
    return survey.usable().stream().map(LocalPort::describe).toList();
  }

  @Override
  public List<String> unusable() {
    return survey.unusable();
  }

  @Override
  public byte[] enquiry() {
    if (survey.usable().isEmpty()) {
      throw survey.refusal("no RDMA device can be used");
    }
    return Envelope.VERBS_OFFER.create(0).array();
  }

  @Override
  public byte[] advertise(InetAddress listener) {
    return RemotePort.encode(
        offered(listener).stream().map(local -> RemotePort.of(local, listener)).toList());
  }

  private List<LocalPort> offered(InetAddress listener) {
    // Whoever listens on loopback expects no traffic on a network.
    boolean others = settings.namesPort() || !listener.isLoopbackAddress();
    List<LocalPort> offered =
        survey.usable().stream()
            .filter(local -> local.address().equals(listener) || (others && isGeneral(local)))
            .sorted(Comparator.comparing(local -> !local.address().equals(listener)))
            .limit(RemotePort.MAX_COUNT)
            .toList();
    if (offered.isEmpty()) {
      throw survey.refusal(
          settings.namesPort()
              ? "no RDMA device can be used"
              : "no RDMA device carries " + listener.getHostAddress());
    }
    return offered;
  }

  @Override
  public Endpoint open(byte[] advertised, InetAddress local) {
    List<RemotePort> remotes = RemotePort.decode(advertised);
    Pairing pair =
        Pairing.best(survey.usable(), remotes, local)
            .orElseThrow(
                () -> survey.refusal("no RDMA device has a route to the broker's " + remotes));
    RdmaPath path = pair.path();
    // Longer than the device goes on trying, so that its verdict is the one that is heard.
    long timeoutMs = Math.max(SHORTEST_TIMEOUT_MS, 2L * path.ackTimeoutMs() * (path.retries() + 1));
    return VerbsEndpoint.open(verbs, pair.local(), path, Duration.ofMillis(timeoutMs), watchdog);
  }

  @Override
  public InetAddress admit(byte[] message, InetAddress listener, InetAddress client) {
    VerbsOffer offer = VerbsOffer.decode(message);
    InetAddress target = offer.target().orElse(listener);
    LocalPort local =
        offered(listener).stream()
            .filter(port -> port.address().equals(target))
            .findFirst()
            .orElseThrow(() -> survey.refusal("rdma is not offered on " + target.getHostAddress()));
    local.check(offer.from());
    InetAddress claimed = offer.from().gid().toAddress();
    if (!local.port().isInfiniBand() && !claimed.equals(client)) {
      checkOtherAddress(local, claimed, client);
    }
    return target;
  }

  /** A client could otherwise have the host's card send to any address that it can reach. */
  private void checkOtherAddress(LocalPort local, InetAddress claimed, InetAddress client) {
    List<Subnet> allowed =
        settings.peerNetworks().isEmpty()
            ? local.link().map(Link::addresses).orElseThrow().stream()
                .filter(subnet -> subnet.address().equals(local.address()))
                .toList()
            : settings.peerNetworks();
    String who =
        "the client at %s offers the RDMA address %s"
            .formatted(client.getHostAddress(), claimed.getHostAddress());
    if (allowed.stream().noneMatch(subnet -> subnet.contains(claimed))) {
      throw new TransportException(
          Reason.UNAVAILABLE,
          "%s, which is outside %s; add its network to the broker's %s"
              .formatted(who, allowed, RdmaSettings.Key.PEER_NETWORKS));
    }
    if (verbs.network().route(local.address(), claimed).isEmpty()) {
      throw new TransportException(
          Reason.UNAVAILABLE, who + ", and the broker has no route to a single host there");
    }
  }
}
