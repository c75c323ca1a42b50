package io.penstock.rdma.verbs;

import io.penstock.rdma.Device;
import io.penstock.rdma.TransportException;
import io.penstock.rdma.TransportException.Reason;
import java.io.IOException;
import java.net.InetAddress;
import java.net.NetworkInterface;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HexFormat;
import java.util.List;

/**
 * One address of a device.
 *
 * @param lid the InfiniBand address, or {@link #NO_LID} on RoCE
 * @param readDepth how many reads and atomics a queue pair may have in flight
 */
record Port(Device device, Gid gid, int lid, int readDepth) {
  static final int NO_LID = 0;

  private static final int IPOIB_ADDRESS_BYTES = 20;

  /** Finds the port that carries an address, preferring a NIC to soft-RoCE. */
  static Port find(Verbs verbs, InetAddress address) {
    List<String> names = verbs.deviceNames();
    List<Port> found = new ArrayList<>();
    List<String> others = new ArrayList<>();
    for (String name : names) {
      try {
        portsOf(verbs, name).stream().filter(port -> port.carries(address)).forEach(found::add);
        others.add(name + " has no active port with it");
      } catch (TransportException e) {
        others.add(String.valueOf(e.getMessage()));
      }
    }
    String why = names.isEmpty() ? "this host has none" : String.join(", ", others);
    return found.stream()
        .min(Comparator.comparing(port -> port.device().software()))
        .orElseThrow(
            () ->
                new TransportException(
                    Reason.UNAVAILABLE,
                    "no RDMA device carries " + address.getHostAddress() + ": " + why));
  }

  private static List<Port> portsOf(Verbs verbs, String name) {
    DeviceContext context = verbs.open(name);
    try {
      return context.ports();
    } finally {
      context.close();
    }
  }

  private boolean carries(InetAddress address) {
    return lid == NO_LID ? gid.equals(Gid.of(address)) : carriesOverIpoib(address);
  }

  /** An IPoIB link's hardware address ends with its port's GID. */
  private boolean carriesOverIpoib(InetAddress address) {
    try {
      NetworkInterface link = NetworkInterface.getByInetAddress(address);
      if (link == null) {
        return false;
      }
      String text = Files.readString(Path.of("/sys/class/net", link.getName(), "address"));
      byte[] hardware = HexFormat.ofDelimiter(":").parseHex(text.strip());
      return hardware.length == IPOIB_ADDRESS_BYTES
          && ByteBuffer.wrap(hardware).getLong(hardware.length - Long.BYTES) == gid.interfaceId();
    } catch (IOException e) {
      throw new TransportException(Reason.UNAVAILABLE, "cannot read a link's address: " + e, e);
    }
  }
}
