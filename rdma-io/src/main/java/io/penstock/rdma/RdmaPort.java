package io.penstock.rdma;

import java.net.InetAddress;
import java.util.Optional;

/**
 * A port of a device, under one of its addresses.
 *
 * @param gid as {@code ibv_devinfo} prints it
 * @param address an address of the link; on InfiniBand without IPoIB, the GID
 * @param link the network link that has the address, which may be a VLAN or a bond
 * @param partitionKey the key that a host uses here
 */
public record RdmaPort(
    Device device,
    GidType gidType,
    String gid,
    InetAddress address,
    Optional<String> link,
    int partitionKey) {
  /** Also says what the link layer is. */
  public enum GidType {
    INFINIBAND,
    ROCE_V2
  }

  @Override
  public String toString() {
    return "%s:%d (%s%s)"
        .formatted(
            device.name(),
            device.port(),
            address.getHostAddress(),
            link.map(name -> " on " + name).orElse(""));
  }
}
