package io.penstock.rdma.verbs;

import io.penstock.rdma.RdmaPath;
import io.penstock.rdma.RdmaPath.Route;
import java.net.InetAddress;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;

/** A client's port and a host's that may reach each other, and what says so. */
record Pairing(LocalPort local, RemotePort remote, Evidence evidence) {
  /** From the strongest to the weakest. */
  enum Evidence {
    CONTROL("it carries the control connection"),
    OWN_ADDRESS("it has the broker's RDMA address"),
    SUBNET("the broker's RDMA address is in its subnet"),
    INFINIBAND("it is in the broker's InfiniBand subnet"),
    GATEWAY("the route to the broker's RDMA address leaves through it"),
    SETTING("the settings name it");

    private final String why;

    Evidence(String why) {
      this.why = why;
    }
  }

  /**
   * A card beats soft-RoCE, unless it is only a guess: a default route leads to any address, and by
   * default a host refuses a GID that is neither its client's nor in its own subnet.
   */
  private static final Comparator<Pairing> BEST_FIRST =
      Comparator.<Pairing, Boolean>comparing(pair -> pair.evidence.compareTo(Evidence.GATEWAY) >= 0)
          .thenComparing(pair -> pair.local.port().device().software() || pair.remote.software())
          .thenComparing(Pairing::evidence)
          .thenComparing(pair -> !pair.sharesPartition());

  /** Among equals the host's order decides, so that its clients share its windows. */
  static Optional<Pairing> best(
      List<LocalPort> locals, List<RemotePort> remotes, InetAddress control) {
    return remotes.stream()
        .flatMap(
            remote ->
                locals.stream()
                    .flatMap(
                        local ->
                            evidence(local, remote, control)
                                .map(found -> new Pairing(local, remote, found))
                                .stream()))
        .min(BEST_FIRST);
  }

  private static Optional<Evidence> evidence(
      LocalPort local, RemotePort remote, InetAddress control) {
    boolean compatible =
        local.port().isInfiniBand()
            ? remote.infiniBand() && remote.gid().prefix() == local.port().gid().prefix()
            : !remote.infiniBand() && local.isOfOwnFamily(remote.address());
    if (!compatible) {
      return Optional.empty();
    } else if (remote.listens() && local.address().equals(control)) {
      return Optional.of(Evidence.CONTROL);
    } else if (local.address().equals(remote.address())) {
      return Optional.of(Evidence.OWN_ADDRESS);
    } else if (!VerbsPorts.isGeneral(local)) {
      return Optional.empty();
    }
    Optional<Route> route = local.routeTo(remote.address());
    if (route.isPresent() && route.get().gateway().isEmpty()) {
      return Optional.of(Evidence.SUBNET);
    } else if (remote.infiniBand()) {
      return Optional.of(Evidence.INFINIBAND);
    } else if (route.isPresent()) {
      return Optional.of(Evidence.GATEWAY);
    }
    // Of two cards in one subnet the route names the first, but the kernel sends from either.
    return local.settings().namesPort() ? Optional.of(Evidence.SETTING) : Optional.empty();
  }

  private boolean sharesPartition() {
    return PartitionKeys.areSame(local.partitionKey(), remote.marks().partitionKey());
  }

  RdmaPath path() {
    return local.path(
        evidence.why, Optional.of(remote.address()), local.marksFollowing(remote.marks()));
  }
}
