package io.penstock.cli.demo;

import io.penstock.operations.CommandException;
import io.penstock.rdma.Fabric;
import io.penstock.rdma.Host;
import io.penstock.rdma.Poller;
import java.net.Inet4Address;
import java.net.InetAddress;
import java.net.NetworkInterface;
import java.net.SocketException;
import java.util.Comparator;
import java.util.List;

/** Finds an address of this machine that an RDMA device carries. */
final class RdmaAddress {
  private RdmaAddress() {}

  /** The address as it is written before a port. */
  static String find() throws SocketException {
    List<InetAddress> addresses =
        NetworkInterface.networkInterfaces()
            .flatMap(NetworkInterface::inetAddresses)
            .filter(address -> !address.isLinkLocalAddress())
            .sorted(
                Comparator.comparing(InetAddress::isLoopbackAddress)
                    .thenComparing(address -> !(address instanceof Inet4Address)))
            .toList();
    try (Poller poller = Poller.open()) {
      for (InetAddress address : addresses) {
        try (Host host = Host.open(Fabric.RDMA, address, poller, _ -> {})) {
          if (host.unavailableReason().isEmpty()) {
            String text = address.getHostAddress().replaceFirst("%.*", "");
            return address instanceof Inet4Address ? text : "[" + text + "]";
          }
        }
      }
    }
    throw new CommandException(
        "no RDMA device carries an address of this machine; see 'penstock doctor', or leave out"
            + " --transport");
  }
}
