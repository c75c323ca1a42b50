package io.penstock.rdma;

/**
 * The port of an RDMA device that carries a local address.
 *
 * @param software whether this is soft-RoCE rather than a NIC
 */
public record Device(
    String name, int port, int gidIndex, int mtuBytes, boolean software, boolean atomics) {}
