package io.penstock.broker.config;

import java.net.InetSocketAddress;

/**
 * An address as an operator writes it.
 *
 * @param host a name or an address without brackets; empty means every interface
 * @param port zero asks for a free port
 */
public record HostPort(String host, int port) {
  /** Parses {@code HOST:PORT}, {@code [IPV6]:PORT} or {@code :PORT}. */
  public static HostPort parse(String text) {
    int colon = text.lastIndexOf(':');
    if (colon < 0) {
      throw new IllegalArgumentException("expected HOST:PORT");
    }
    String host = text.substring(0, colon);
    if (host.startsWith("[") && host.endsWith("]")) {
      host = host.substring(1, host.length() - 1);
    }
    if (!host.matches("[\\w.:%-]*")) {
      throw new IllegalArgumentException("expected HOST:PORT");
    }
    return new HostPort(host, Values.parseInt(text.substring(colon + 1), 0, 65_535));
  }

  /** Whether this stands for every interface, so that no client can connect to it. */
  public boolean isWildcard() {
    return host.isEmpty() || host.equals("0.0.0.0") || host.equals("::");
  }

  /** The address to bind or connect to. This may ask DNS. */
  public InetSocketAddress resolve() {
    return host.isEmpty() ? new InetSocketAddress(port) : new InetSocketAddress(host, port);
  }

  @Override
  public String toString() {
    return (host.contains(":") ? "[" + host + "]" : host) + ":" + port;
  }
}
