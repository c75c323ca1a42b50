package io.penstock.rdma.verbs;

import io.penstock.rdma.wire.Envelope;
import java.net.InetAddress;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;

/**
 * A port that a host advertises. The message is a count, u8, and then for each:
 *
 * <pre>
 *    0  address        16 bytes, in IPv6 form
 *   16  GID            16 bytes
 *   32  partition key  u16
 *   34  traffic class  u8
 *   35  service level  u8
 *   36  flags          u8: 1 InfiniBand, 2 soft-RoCE, 4 has the listener's address
 * </pre>
 */
record RemotePort(
    InetAddress address,
    Gid gid,
    LocalPort.Marks marks,
    boolean infiniBand,
    boolean software,
    boolean listens) {
  static final int MAX_COUNT = 255;

  private static final int BYTES = 37;
  private static final int MAX_SERVICE_LEVEL = 15;

  static RemotePort of(LocalPort local, InetAddress listener) {
    Port port = local.port();
    return new RemotePort(
        local.address(),
        port.gid(),
        local.ownMarks(),
        port.isInfiniBand(),
        port.device().software(),
        local.address().equals(listener));
  }

  @SuppressWarnings("ByteBufferBackingArray") // An envelope is a whole array.
  static byte[] encode(List<RemotePort> ports) {
    ByteBuffer to = Envelope.VERBS_PORTS.create(1 + ports.size() * BYTES).put((byte) ports.size());
    for (RemotePort port : ports) {
      port.gid
          .write(Gid.of(port.address).write(to))
          .putShort((short) port.marks.partitionKey())
          .put((byte) port.marks.trafficClass())
          .put((byte) port.marks.serviceLevel())
          .put(
              (byte)
                  ((port.infiniBand ? 1 : 0) | (port.software ? 2 : 0) | (port.listens ? 4 : 0)));
    }
    return to.array();
  }

  static List<RemotePort> decode(byte[] message) {
    int count = Byte.toUnsignedInt(Envelope.VERBS_PORTS.open(message, 1).get());
    ByteBuffer from = Envelope.VERBS_PORTS.open(message, 1 + count * BYTES);
    from.get();
    List<RemotePort> ports = new ArrayList<>();
    while (ports.size() < count) {
      ports.add(read(from));
    }
    return ports;
  }

  private static RemotePort read(ByteBuffer from) {
    InetAddress address = Gid.read(from).toAddress();
    Gid gid = Gid.read(from);
    int key = Short.toUnsignedInt(from.getShort());
    var marks =
        new LocalPort.Marks(Byte.toUnsignedInt(from.get()), Byte.toUnsignedInt(from.get()), key);
    int flags = from.get();
    var port =
        new RemotePort(address, gid, marks, (flags & 1) != 0, (flags & 2) != 0, (flags & 4) != 0);
    if (marks.serviceLevel() > MAX_SERVICE_LEVEL
        || (!port.infiniBand && !gid.equals(Gid.of(address)))) {
      throw Envelope.VERBS_PORTS.malformed("a field of " + port + " is out of range");
    }
    return port;
  }

  @Override
  public String toString() {
    return address.getHostAddress() + (infiniBand ? " on InfiniBand" : " on RoCE");
  }
}
