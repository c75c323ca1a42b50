package io.penstock.rdma;

import java.net.InetAddress;
import java.util.Optional;

/**
 * What one side of an RDMA connection uses to reach the other, and why. An {@link Endpoint} that
 * has connected has also sent and received a packet of {@code mtuBytes} over it.
 *
 * @param why how the port was chosen, to follow "chosen because"
 * @param peer the other side's RDMA address; empty until it is known
 * @param route the kernel's route there, if it has one through the port's link
 * @param mtuLimit what keeps the MTU from being larger, such as "the route"
 * @param ackTimeoutMs as the device has it, which is the setting rounded up
 */
public record RdmaPath(
    RdmaPort port,
    String why,
    Optional<InetAddress> peer,
    Optional<Route> route,
    int mtuBytes,
    String mtuLimit,
    int trafficClass,
    int serviceLevel,
    int partitionKey,
    int ackTimeoutMs,
    int retries) {
  /**
   * As {@code ip route get} shows it.
   *
   * @param mtuBytes of an IP packet: the link's, or less if the route says so
   */
  public record Route(String link, Optional<InetAddress> gateway, int mtuBytes) {}
}
