package io.penstock.rdma.linux;

import io.penstock.rdma.RdmaPath.Route;
import io.penstock.rdma.Subnet;
import io.penstock.rdma.TransportException;
import io.penstock.rdma.TransportException.Reason;
import java.io.IOException;
import java.net.InetAddress;
import java.net.NetworkInterface;
import java.net.SocketException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * The real {@link IpNetwork}. Routes come from rtnetlink, since only the kernel's own look-up knows
 * its policy rules and the path MTUs that it has learnt.
 */
public final class KernelNetwork implements IpNetwork {
  static final int AF_INET = 2;
  static final int AF_INET6 = 10;
  static final int AF_NETLINK = 16;
  static final int SOCK_RAW = 3;
  static final int NETLINK_ROUTE = 0;
  static final int NLM_F_REQUEST = 1;
  static final int RTM_NEWROUTE = 24;
  static final int RTM_GETROUTE = 26;
  static final int RTN_UNICAST = 1;
  static final int RTN_LOCAL = 2;
  static final int RTA_DST = 1;
  static final int RTA_SRC = 2;
  static final int RTA_OIF = 4;
  static final int RTA_GATEWAY = 5;
  static final int RTA_METRICS = 8;
  static final int RTA_VIA = 18;
  static final int RTAX_MTU = 2;

  static final int NLMSG_TYPE = 4;
  static final int RTM_TYPE = 23;
  static final int ATTRIBUTES = 28;

  private static final int ATTRIBUTE_HEADER_BYTES = 4;
  private static final int MESSAGE_BYTES = 4096;
  private static final int IPOIB_ADDRESS_BYTES = 20;

  @Override
  public List<Link> links() {
    List<Link> links = new ArrayList<>();
    try {
      for (NetworkInterface link : NetworkInterface.networkInterfaces().toList()) {
        describe(link).ifPresent(links::add);
      }
    } catch (SocketException e) {
      throw new TransportException(Reason.UNAVAILABLE, "cannot list the network links: " + e, e);
    }
    return links;
  }

  private static Optional<Link> describe(NetworkInterface link) {
    List<Subnet> addresses =
        link.getInterfaceAddresses().stream()
            .map(own -> new Subnet(own.getAddress(), own.getNetworkPrefixLength()))
            .toList();
    try {
      return addresses.isEmpty() || !link.isUp()
          ? Optional.empty()
          : Optional.of(new Link(link.getName(), link.getMTU(), addresses, ipoib(link.getName())));
    } catch (SocketException e) {
      return Optional.empty(); // It has just been deleted.
    }
  }

  /** An IPoIB link's hardware address ends with its port's GID, and has its partition key. */
  private static Optional<Ipoib> ipoib(String link) {
    try {
      byte[] own = hardwareAddress(link, "address");
      if (own.length != IPOIB_ADDRESS_BYTES) {
        return Optional.empty();
      }
      // A bond has no file for the key, but every broadcast group is named for it: RFC 4391.
      short key = ByteBuffer.wrap(hardwareAddress(link, "broadcast")).getShort(8);
      return Optional.of(
          new Ipoib(
              ByteBuffer.wrap(own).getLong(own.length - Long.BYTES), Short.toUnsignedInt(key)));
    } catch (IOException e) {
      return Optional.empty(); // It has just been deleted, or /sys shows another namespace.
    }
  }

  private static byte[] hardwareAddress(String link, String file) throws IOException {
    String text = Files.readString(Path.of("/sys/class/net", link, file));
    return HexFormat.ofDelimiter(":").parseHex(text.strip());
  }

  @Override
  public Optional<Route> route(InetAddress from, InetAddress to) {
    int flags = SOCK_RAW | Libc.O_CLOEXEC | Libc.O_NONBLOCK;
    int number = (int) Libc.SOCKET.call(AF_NETLINK, flags, NETLINK_ROUTE);
    if (number < 0) {
      return Optional.empty();
    }
    try (Descriptor socket = new Descriptor(number);
        Struct memory = Struct.allocate(MESSAGE_BYTES)) {
      ByteBuffer message = memory.from(0).order(ByteOrder.nativeOrder());
      writeRequest(message, from.getAddress(), to.getAddress());
      // The kernel answers within the call that asks, so there is nothing to wait for.
      if (Libc.SEND.call(socket.number(), memory.address(), message.position(), 0) < 0
          || Libc.RECV.call(socket.number(), memory.address(), MESSAGE_BYTES, 0) < ATTRIBUTES
          || message.getShort(NLMSG_TYPE) != RTM_NEWROUTE
          || (message.get(RTM_TYPE) != RTN_UNICAST && message.get(RTM_TYPE) != RTN_LOCAL)) {
        return Optional.empty();
      }
      return readRoute(attributes(message.limit(message.getInt(0)).position(ATTRIBUTES)));
    } catch (IOException e) {
      return Optional.empty(); // Its link has just been deleted.
    }
  }

  /** A {@code struct nlmsghdr}, a {@code struct rtmsg}, and the two addresses. */
  private static void writeRequest(ByteBuffer message, byte[] from, byte[] to) {
    message.putInt(0).putShort((short) RTM_GETROUTE).putShort((short) NLM_F_REQUEST).putLong(0);
    message.put((byte) (to.length == Integer.BYTES ? AF_INET : AF_INET6));
    message.put((byte) (Byte.SIZE * to.length)).put((byte) (Byte.SIZE * from.length));
    message.position(ATTRIBUTES);
    message.putShort((short) (ATTRIBUTE_HEADER_BYTES + to.length)).putShort((short) RTA_DST);
    message.put(to);
    message.putShort((short) (ATTRIBUTE_HEADER_BYTES + from.length)).putShort((short) RTA_SRC);
    message.put(from);
    message.putInt(0, message.position());
  }

  private static Optional<Route> readRoute(Map<Integer, ByteBuffer> route) throws IOException {
    ByteBuffer index = route.get(RTA_OIF);
    NetworkInterface link = index == null ? null : NetworkInterface.getByIndex(index.getInt());
    if (link == null) {
      return Optional.empty();
    }
    ByteBuffer metrics = route.get(RTA_METRICS);
    ByteBuffer mtu = metrics == null ? null : attributes(metrics).get(RTAX_MTU);
    ByteBuffer via = route.get(RTA_VIA); // A gateway of another family, which comes first.
    ByteBuffer next = via == null ? route.get(RTA_GATEWAY) : via.position(Short.BYTES);
    Optional<InetAddress> gateway = Optional.empty();
    if (next != null) {
      byte[] bytes = new byte[next.remaining()];
      next.get(bytes);
      gateway = Optional.of(InetAddress.getByAddress(bytes));
    }
    int mtuBytes = mtu == null ? link.getMTU() : Math.min(link.getMTU(), mtu.getInt());
    return Optional.of(new Route(link.getName(), gateway, mtuBytes));
  }

  /** Each is a length, a type and a value, padded to four bytes. */
  private static Map<Integer, ByteBuffer> attributes(ByteBuffer from) {
    Map<Integer, ByteBuffer> values = new HashMap<>();
    for (int at = from.position(); at + ATTRIBUTE_HEADER_BYTES <= from.limit(); ) {
      int length = from.getShort(at);
      values.put(
          (int) from.getShort(at + Short.BYTES),
          from.slice(at + ATTRIBUTE_HEADER_BYTES, length - ATTRIBUTE_HEADER_BYTES)
              .order(ByteOrder.nativeOrder()));
      at += (length + 3) & ~3;
    }
    return values;
  }
}
