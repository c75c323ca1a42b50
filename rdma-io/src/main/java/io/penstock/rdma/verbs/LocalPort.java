package io.penstock.rdma.verbs;

import io.penstock.rdma.RdmaPath;
import io.penstock.rdma.RdmaPath.Route;
import io.penstock.rdma.RdmaPort;
import io.penstock.rdma.RdmaPort.GidType;
import io.penstock.rdma.RdmaSettings;
import io.penstock.rdma.TransportException;
import io.penstock.rdma.TransportException.Reason;
import io.penstock.rdma.linux.IpNetwork;
import io.penstock.rdma.linux.IpNetwork.Link;
import java.net.InetAddress;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;

/**
 * A port under one of its addresses, and the paths that begin there.
 *
 * @param link empty only on InfiniBand without IPoIB, where the address is the GID
 */
record LocalPort(
    Port port,
    InetAddress address,
    Optional<Link> link,
    int partitionKey,
    RdmaSettings settings,
    IpNetwork network) {
  /** The most that headers add to a RoCE packet, as the kernel counts them for a port's MTU. */
  private static final int ROCE_HEADER_BYTES = 96;

  private static final int SMALLEST_MTU_BYTES = 256;
  private static final int FIRST_MULTICAST_LID = 0xC000;

  /** What both sides should put on their packets, since a lossless fabric protects only some. */
  record Marks(int trafficClass, int serviceLevel, int partitionKey) {}

  private record Limit(int mtuBytes, String source) {}

  RdmaPort describe() {
    return new RdmaPort(
        port.device(),
        port.isInfiniBand() ? GidType.INFINIBAND : GidType.ROCE_V2,
        port.gid().toString(),
        address,
        link.map(Link::name),
        partitionKey);
  }

  /** The kernel's route to a peer, if it leaves through this port's link. */
  Optional<Route> routeTo(InetAddress peer) {
    return link.filter(own -> isOfOwnFamily(peer) && !peer.equals(address))
        .flatMap(
            own -> network.route(address, peer).filter(route -> route.link().equals(own.name())));
  }

  boolean isOfOwnFamily(InetAddress peer) {
    return peer.getClass() == address.getClass();
  }

  /** The marks of a side that has nobody to follow. */
  Marks ownMarks() {
    return marksFollowing(new Marks(0, 0, partitionKey));
  }

  Marks marksFollowing(Marks host) {
    return new Marks(
        settings.trafficClass().orElse(host.trafficClass),
        settings.serviceLevel().orElse(host.serviceLevel),
        settings.partitionKey().orElse(host.partitionKey));
  }

  /** The path as far as this side knows it. */
  RdmaPath path(String why, Optional<InetAddress> peer, Marks marks) {
    Optional<Route> route = peer.flatMap(this::routeTo);
    List<Limit> limits = new ArrayList<>();
    limits.add(new Limit(port.device().mtuBytes(), "the port"));
    limits.add(new Limit(settings.maxMtuBytes(), RdmaSettings.Key.MAX_MTU_BYTES.toString()));
    // On InfiniBand, links and routes are IPoIB's, and RDMA takes neither.
    if (!port.isInfiniBand()) {
      link.ifPresent(own -> limits.add(new Limit(payload(own.mtuBytes()), own.name())));
      route.ifPresent(known -> limits.add(new Limit(payload(known.mtuBytes()), "the route")));
    }
    Limit least = Collections.min(limits, Comparator.comparingInt(Limit::mtuBytes));
    return new RdmaPath(
        describe(),
        why,
        peer,
        route,
        least.mtuBytes,
        least.source,
        marks.trafficClass,
        marks.serviceLevel,
        marks.partitionKey,
        AckTimeout.toMs(AckTimeout.exponentFor(settings.ackTimeoutMs())),
        settings.retries());
  }

  private static int payload(int ipMtuBytes) {
    return Integer.highestOneBit(Math.max(SMALLEST_MTU_BYTES, ipMtuBytes - ROCE_HEADER_BYTES));
  }

  /** Checks that a peer can be at the end of a path, and lowers the MTU to the peer's. */
  RdmaPath agree(RdmaPath own, PeerAddress peer) {
    check(peer);
    InetAddress other = peer.gid().toAddress();
    if (!port.isInfiniBand() && !own.peer().orElse(other).equals(other)) {
      throw refusal(
          "the peer answered with the GID %s, which is not the one that it advertised"
              .formatted(other.getHostAddress()));
    }
    if (!PartitionKeys.areSame(own.partitionKey(), peer.partitionKey())) {
      throw refusal(
          "one side is in partition 0x%04x and the other in 0x%04x; give both the same %s"
              .formatted(own.partitionKey(), peer.partitionKey(), RdmaSettings.Key.PARTITION_KEY));
    }
    boolean lower = peer.mtuBytes() < own.mtuBytes();
    return new RdmaPath(
        own.port(),
        own.why(),
        Optional.of(own.peer().orElse(other)),
        own.route(),
        lower ? peer.mtuBytes() : own.mtuBytes(),
        lower ? "the other side" : own.mtuLimit(),
        own.trafficClass(),
        own.serviceLevel(),
        own.partitionKey(),
        own.ackTimeoutMs(),
        own.retries());
  }

  /** Refuses a GID that is not that of one port on this fabric. */
  void check(PeerAddress peer) {
    if ((peer.lid() != Port.NO_LID) != port.isInfiniBand()) {
      throw refusal("one side is on InfiniBand and the other on RoCE");
    }
    InetAddress other = peer.gid().toAddress();
    if (port.isInfiniBand()) {
      if (peer.gid().prefix() != port.gid().prefix() || peer.lid() >= FIRST_MULTICAST_LID) {
        throw refusal(
            "the peer's GID %s with LID %d is no port in the InfiniBand subnet of %s"
                .formatted(peer.gid(), peer.lid(), describe()));
      }
    } else if (!isOfOwnFamily(other)
        || other.isAnyLocalAddress()
        || other.isMulticastAddress()
        || other.isLoopbackAddress() != address.isLoopbackAddress()) {
      throw refusal(
          "the peer's GID %s is no address that %s can reach"
              .formatted(other.getHostAddress(), describe()));
    }
  }

  private static TransportException refusal(String why) {
    return new TransportException(Reason.UNAVAILABLE, why);
  }
}
