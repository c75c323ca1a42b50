package io.penstock.rdma;

import java.net.InetAddress;
import java.net.UnknownHostException;

/** Parses IP addresses. */
public final class Addresses {
  private Addresses() {}

  public static InetAddress of(String literal) {
    try {
      return InetAddress.getByName(literal);
    } catch (UnknownHostException e) {
      throw new IllegalArgumentException(literal + " is no IP address", e);
    }
  }
}
