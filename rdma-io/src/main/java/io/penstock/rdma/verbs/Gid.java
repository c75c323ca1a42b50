package io.penstock.rdma.verbs;

import java.net.Inet4Address;
import java.net.InetAddress;
import java.net.UnknownHostException;
import java.nio.ByteBuffer;

/** A port's 16-byte address. On RoCE v2 it is an IP address, in IPv6 form. */
record Gid(long prefix, long interfaceId) {
  private static final long IPV4_MAPPED = 0xFFFFL << 32;

  static Gid of(InetAddress address) {
    ByteBuffer bytes = ByteBuffer.wrap(address.getAddress());
    return address instanceof Inet4Address
        ? new Gid(0, IPV4_MAPPED | Integer.toUnsignedLong(bytes.getInt()))
        : read(bytes);
  }

  static Gid read(ByteBuffer from) {
    return new Gid(from.getLong(), from.getLong());
  }

  ByteBuffer write(ByteBuffer to) {
    return to.putLong(prefix).putLong(interfaceId);
  }

  InetAddress toAddress() {
    try {
      return InetAddress.getByAddress(write(ByteBuffer.allocate(2 * Long.BYTES)).array());
    } catch (UnknownHostException impossible) {
      throw new AssertionError("16 bytes make an address", impossible);
    }
  }

  @Override
  public String toString() {
    return "%016x%016x".formatted(prefix, interfaceId).replaceAll("....(?!$)", "$0:");
  }
}
