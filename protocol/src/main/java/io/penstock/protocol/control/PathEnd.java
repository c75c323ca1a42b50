package io.penstock.protocol.control;

/**
 * What one side of an RDMA connection uses, as it is shown to an operator.
 *
 * @param software whether the device is soft-RoCE
 * @param link the network link that has the address, or empty
 * @param why how the port was chosen, to follow "chosen because"
 * @param route the kernel's route to the other side in words, or empty if none leaves by the link
 * @param mtuLimit what keeps the MTU from being larger
 */
public record PathEnd(
    String device,
    int port,
    boolean software,
    boolean infiniBand,
    int gidIndex,
    String gid,
    String address,
    String link,
    String why,
    String route,
    int mtuBytes,
    String mtuLimit,
    int trafficClass,
    int serviceLevel,
    int partitionKey,
    int ackTimeoutMs,
    int retries) {}
