package io.penstock.cli.host;

import io.penstock.operations.CommandException;
import io.penstock.rdma.SoftRoce;
import java.io.IOException;
import java.net.InetAddress;
import java.net.NetworkInterface;
import java.net.SocketException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;

/** This machine's network links and addresses. */
final class NetworkLinks {
  private static final Path ROUTES = Path.of("/proc/net/route");

  private NetworkLinks() {}

  /** The addresses that a listener might have. */
  static List<InetAddress> addresses() throws SocketException {
    return NetworkInterface.networkInterfaces()
        .flatMap(NetworkInterface::inetAddresses)
        .filter(address -> !address.isLinkLocalAddress())
        .toList();
  }

  /** The link by which other hosts most likely reach this one. */
  static String likeliest() throws IOException {
    Set<String> links = new TreeSet<>();
    for (InetAddress address : addresses()) {
      if (!address.isLoopbackAddress()) {
        SoftRoce.netdevOf(address).ifPresent(links::add);
      }
    }
    return choose(links, Files.exists(ROUTES) ? Files.readAllLines(ROUTES) : List.of());
  }

  /** Each route is a link's name and then a destination, which is 0 for the default route. */
  static String choose(Set<String> links, List<String> routes) {
    if (links.size() == 1) {
      return links.iterator().next();
    }
    String problem =
        links.isEmpty() ? "only loopback has an address" : "any of " + links + " could be meant";
    return routes.stream()
        .map(route -> route.split("\\s+", 3))
        .filter(fields -> fields.length == 3 && fields[1].equals("00000000"))
        .map(fields -> fields[0])
        .filter(links::contains)
        .findFirst()
        .orElseThrow(() -> new CommandException(problem + "; name a link with --netdev"));
  }
}
