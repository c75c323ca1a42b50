package io.penstock.rdma.linux;

import io.penstock.rdma.RdmaPath.Route;
import io.penstock.rdma.Subnet;
import java.net.InetAddress;
import java.util.List;
import java.util.Optional;

/** The links and routes of this network namespace, as a seam for tests. Safe for any thread. */
public interface IpNetwork {
  /** A link with its addresses, those of its aliases included. */
  record Link(String name, int mtuBytes, List<Subnet> addresses, Optional<Ipoib> ipoib) {}

  /** What ties an IPoIB link to its port: the low half of the port's GID, and a partition. */
  record Ipoib(long interfaceId, int partitionKey) {}

  /** The links that are up and have an address. */
  List<Link> links();

  /** Empty if there is no route, or the kernel may not be asked. */
  Optional<Route> route(InetAddress from, InetAddress to);
}
