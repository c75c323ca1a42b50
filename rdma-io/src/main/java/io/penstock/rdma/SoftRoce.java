package io.penstock.rdma;

import java.io.IOException;
import java.net.InetAddress;
import java.net.NetworkInterface;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** Sets up the kernel's soft-RoCE driver on a network link. Changes need {@code CAP_NET_ADMIN}. */
public final class SoftRoce {
  private static final Path DEVICES = Path.of("/sys/class/infiniband");

  /** A soft-RoCE device and the network link under it. */
  public record Link(String device, String netdev) {}

  private SoftRoce() {}

  /** The names of all RDMA devices, cards included. */
  public static List<String> allDevices() throws IOException {
    if (!Files.isDirectory(DEVICES)) {
      return List.of();
    }
    try (Stream<Path> devices = Files.list(DEVICES)) {
      return devices.map(device -> device.getFileName().toString()).sorted().toList();
    }
  }

  /** The soft-RoCE devices that exist. */
  public static List<Link> links() throws IOException {
    List<Link> links = new ArrayList<>();
    for (String device : allDevices()) {
      // Only the rxe driver has this attribute.
      Path parent = DEVICES.resolve(device).resolve("parent");
      if (Files.exists(parent)) {
        links.add(new Link(device, Files.readString(parent).strip()));
      }
    }
    return links;
  }

  /** The name of the network link that has an address, if any does. */
  public static Optional<String> netdevOf(InetAddress address) throws IOException {
    return Optional.ofNullable(NetworkInterface.getByInetAddress(address))
        .map(link -> link.isVirtual() ? link.getParent() : link)
        .map(NetworkInterface::getName);
  }

  /** The command that {@link #enable} runs, for an operator who would rather run it. */
  public static List<String> enableCommand(String netdev) {
    return List.of("rdma", "link", "add", "rxe_" + netdev, "type", "rxe", "netdev", netdev);
  }

  /** The command that {@link #disable} runs. */
  public static List<String> disableCommand(Link link) {
    return List.of("rdma", "link", "delete", link.device());
  }

  /** Adds a device to a network link, unless it has one, and returns it. */
  public static Link enable(String netdev) throws IOException {
    if (find(netdev).isEmpty()) {
      SystemCommand.run(enableCommand(netdev));
    }
    return find(netdev)
        .orElseThrow(() -> new IOException("no soft-RoCE device appeared on " + netdev));
  }

  /**
   * Removes a network link's device, waiting until every process has let go of it.
   *
   * @return what was removed, or empty if the link had no device
   */
  public static Optional<Link> disable(String netdev) throws IOException {
    Optional<Link> link = find(netdev);
    if (link.isPresent()) {
      SystemCommand.run(disableCommand(link.get()));
    }
    return link;
  }

  private static Optional<Link> find(String netdev) throws IOException {
    return links().stream().filter(link -> link.netdev().equals(netdev)).findFirst();
  }
}
