package io.penstock.rdma.verbs;

import io.penstock.rdma.RdmaSettings;
import io.penstock.rdma.Subnet;
import io.penstock.rdma.TransportException;
import io.penstock.rdma.TransportException.Reason;
import io.penstock.rdma.linux.IpNetwork.Ipoib;
import io.penstock.rdma.linux.IpNetwork.Link;
import java.net.InetAddress;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;

/** Finds the ports that the settings allow, with their addresses, and says why others won't do. */
final class PortSurvey {
  private final Verbs verbs;
  private final RdmaSettings settings;
  private final List<Link> links;
  private final List<LocalPort> usable = new ArrayList<>();
  private final List<String> unusable = new ArrayList<>();

  PortSurvey(Verbs verbs, RdmaSettings settings) {
    this.verbs = verbs;
    this.settings = settings;
    List<String> names = verbs.deviceNames();
    links = names.isEmpty() ? List.of() : verbs.network().links();
    names.stream().filter(settings::allowsDevice).forEach(this::addDevice);
    if (!names.isEmpty() && names.stream().noneMatch(settings::allowsDevice)) {
      unusable.add(
          "%s=%s names none of %s"
              .formatted(RdmaSettings.Key.DEVICE, settings.device().orElseThrow(), names));
    }
    usable.sort(Comparator.comparing(local -> local.port().device().software()));
  }

  /** Cards come before soft-RoCE. */
  List<LocalPort> usable() {
    return List.copyOf(usable);
  }

  List<String> unusable() {
    return List.copyOf(unusable);
  }

  LocalPort carrying(InetAddress address) {
    return usable.stream()
        .filter(local -> local.address().equals(address))
        .findFirst()
        .orElseThrow(() -> refusal("no RDMA device carries " + address.getHostAddress()));
  }

  /** Follows a finding with what there is instead. */
  TransportException refusal(String finding) {
    List<String> facts = new ArrayList<>(unusable);
    if (!usable.isEmpty()) {
      facts.add(
          usable.stream()
              .map(local -> local.describe().toString())
              .collect(Collectors.joining(", ", "this host has ", "")));
    }
    String why = facts.isEmpty() ? "this host has none" : String.join("; ", facts);
    return new TransportException(Reason.UNAVAILABLE, finding + ": " + why);
  }

  private void addDevice(String name) {
    try {
      DeviceContext context = verbs.open(name);
      try {
        whyUnsupported(name, context.transportType())
            .ifPresentOrElse(unusable::add, () -> addPorts(name, context));
      } finally {
        context.close();
      }
    } catch (TransportException e) {
      unusable.add(String.valueOf(e.getMessage()));
    }
  }

  private static Optional<String> whyUnsupported(String name, int transportType) {
    return switch (transportType) {
      case Ibv.TRANSPORT_IB -> Optional.empty(); // RoCE too.
      case Ibv.TRANSPORT_IWARP ->
          Optional.of(
              name
                  + " is an iWARP device, which connects only through librdmacm, and Penstock does"
                  + " not use that; if the card has a RoCE v2 mode, switch to it");
      default ->
          Optional.of(
              name
                  + " has no reliable-connected queue pairs, which Penstock needs and EFA and usNIC"
                  + " devices lack");
    };
  }

  private void addPorts(String name, DeviceContext context) {
    List<Port> ports =
        context.ports().stream()
            .filter(port -> settings.allowsPort(port.device().port()) && !isUnusedEntry(port))
            .toList();
    if (ports.isEmpty()) {
      unusable.add(
          settings.device().orElse(name)
              + " has no active port with an InfiniBand or RoCE v2 GID; see 'ibv_devinfo -v'");
      return;
    }
    List<LocalPort> found = new ArrayList<>();
    for (Port port : ports) {
      found.addAll(port.isInfiniBand() ? onInfiniBand(port, context) : onRoce(port));
    }
    Optional<InetAddress> wanted = settings.address();
    found.removeIf(local -> !wanted.orElse(local.address()).equals(local.address()));
    if (found.isEmpty()) {
      unusable.add(
          wanted
              .map(it -> name + " lacks " + RdmaSettings.Key.ADDRESS + "=" + it.getHostAddress())
              .orElse(name + " has no IP address in this network namespace"));
    }
    for (LocalPort local : found) {
      try {
        settings.partitionKey().ifPresent(key -> PartitionKeys.indexOf(key, context, local.port()));
        usable.add(local);
      } catch (TransportException e) {
        if (!unusable.contains(e.getMessage())) {
          unusable.add(String.valueOf(e.getMessage()));
        }
      }
    }
  }

  /** An InfiniBand GID table is padded with the bare prefix, which is the same on every host. */
  private static boolean isUnusedEntry(Port port) {
    return port.isInfiniBand() && port.gid().interfaceId() == 0;
  }

  /**
   * The link may be a VLAN or a bond, whose addresses the kernel gives to the cards under it. In a
   * container the table can also hold other containers' addresses, which no link here has.
   */
  private List<LocalPort> onRoce(Port port) {
    InetAddress address = port.gid().toAddress();
    return links.stream()
        .filter(link -> link.addresses().stream().anyMatch(own -> own.address().equals(address)))
        .limit(1)
        .map(link -> local(port, address, Optional.of(link), PartitionKeys.DEFAULT_KEY))
        .toList();
  }

  private List<LocalPort> onInfiniBand(Port port, DeviceContext context) {
    List<LocalPort> found = new ArrayList<>();
    for (Link link : links) {
      Ipoib ipoib = link.ipoib().orElse(null);
      if (ipoib != null && ipoib.interfaceId() == port.gid().interfaceId()) {
        for (Subnet own : link.addresses()) {
          found.add(local(port, own.address(), Optional.of(link), ipoib.partitionKey()));
        }
      }
    }
    if (found.isEmpty()) {
      int key = context.partitionKey(port.device().port(), 0);
      key = key < 0 ? PartitionKeys.DEFAULT_KEY : key;
      found.add(local(port, port.gid().toAddress(), Optional.empty(), key));
    }
    return found;
  }

  private LocalPort local(Port port, InetAddress address, Optional<Link> link, int usualKey) {
    return new LocalPort(
        port, address, link, settings.partitionKey().orElse(usualKey), settings, verbs.network());
  }
}
