package io.penstock.rdma.linux;

import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.rdma.Addresses;
import io.penstock.rdma.RdmaPath.Route;
import io.penstock.rdma.Subnet;
import java.net.InetAddress;
import java.net.NetworkInterface;
import java.net.SocketException;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;

/** Gateways and the MTUs of routes need a network of their own: see RdmaFabricTest. */
@EnabledOnOs(OS.LINUX)
class KernelNetworkTest {
  private static final InetAddress LOOPBACK = Addresses.of("127.0.0.1");

  private final KernelNetwork network = new KernelNetwork();

  @Test
  void listsALinkWithItsSubnet() {
    assertThat(network.links())
        .filteredOn(link -> link.name().equals("lo"))
        .flatMap(IpNetwork.Link::addresses)
        .contains(new Subnet(LOOPBACK, 8));
  }

  @Test
  void findsTheRouteToAHostAndNoneToABroadcastAddress() throws SocketException {
    int mtuBytes = NetworkInterface.getByName("lo").getMTU();

    assertThat(network.route(LOOPBACK, Addresses.of("127.0.0.2")))
        .contains(new Route("lo", Optional.empty(), mtuBytes));
    assertThat(network.route(LOOPBACK, Addresses.of("127.255.255.255"))).isEmpty();
  }
}
