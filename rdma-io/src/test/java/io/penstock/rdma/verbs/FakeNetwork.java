package io.penstock.rdma.verbs;

import io.penstock.rdma.Addresses;
import io.penstock.rdma.RdmaPath.Route;
import io.penstock.rdma.Subnet;
import io.penstock.rdma.linux.IpNetwork;
import java.net.InetAddress;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** The links of one machine on {@link FakeVerbs}. Its routes carry less than its links do. */
final class FakeNetwork implements IpNetwork {
  static final InetAddress GATEWAY = Addresses.of("192.0.2.254");

  final List<Link> links = new ArrayList<>();
  int routeMtuBytes = 1500;

  /** The link of the default route, if there is one. */
  String defaultLink;

  void addLink(String name, String... subnets) {
    links.add(
        new Link(name, 9000, Stream.of(subnets).map(Subnet::parse).toList(), Optional.empty()));
  }

  @Override
  public List<Link> links() {
    return List.copyOf(links);
  }

  @Override
  public Optional<Route> route(InetAddress from, InetAddress to) {
    return links.stream()
        .filter(link -> link.addresses().stream().anyMatch(subnet -> subnet.contains(to)))
        .findFirst()
        .map(link -> new Route(link.name(), Optional.empty(), routeMtuBytes))
        .or(
            () ->
                Optional.ofNullable(defaultLink)
                    .map(link -> new Route(link, Optional.of(GATEWAY), routeMtuBytes)));
  }
}
