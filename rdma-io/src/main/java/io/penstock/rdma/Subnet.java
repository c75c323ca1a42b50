package io.penstock.rdma;

import java.math.BigInteger;
import java.net.InetAddress;
import java.net.UnknownHostException;
import java.util.regex.Pattern;

/** An address, and all that share its first so many bits. */
public record Subnet(InetAddress address, int prefixBits) {
  private static final String OCTET = "(25[0-5]|2[0-4]\\d|1\\d\\d|[1-9]?\\d)";

  /** What {@link InetAddress#getByName} takes for a literal, and so never looks up. */
  private static final Pattern LITERAL =
      Pattern.compile(OCTET + "(\\." + OCTET + "){3}|\\p{XDigit}{0,4}:[\\p{XDigit}:.]+");

  /** Reads {@code ADDRESS/BITS}, or throws {@link IllegalArgumentException}. */
  public static Subnet parse(String text) {
    String[] parts = text.split("/", -1);
    if (parts.length == 2 && parts[1].matches("\\d{1,3}")) {
      var subnet = new Subnet(parseAddress(parts[0]), Integer.parseInt(parts[1]));
      if (subnet.prefixBits <= Byte.SIZE * subnet.address.getAddress().length) {
        return subnet;
      }
    }
    throw new IllegalArgumentException("expected a network, such as 10.1.0.0/16");
  }

  static InetAddress parseAddress(String text) {
    try {
      if (LITERAL.matcher(text).matches()) {
        return InetAddress.getByName(text);
      }
    } catch (UnknownHostException e) {
      // It only looked like an IPv6 address.
    }
    throw new IllegalArgumentException("expected an IP address, such as 10.1.0.5");
  }

  public boolean contains(InetAddress other) {
    byte[] own = address.getAddress();
    byte[] others = other.getAddress();
    return own.length == others.length
        && new BigInteger(1, own).xor(new BigInteger(1, others)).bitLength()
            <= Byte.SIZE * own.length - prefixBits;
  }

  @Override
  public String toString() {
    return address.getHostAddress() + "/" + prefixBits;
  }
}
