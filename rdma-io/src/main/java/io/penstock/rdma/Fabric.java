package io.penstock.rdma;

/** A way to reach a peer's memory. */
public enum Fabric {
  /** Descriptors passed over a Unix socket and mapped: within one host. */
  SHM,
  /** Reliable-connected queue pairs, on a NIC or on soft-RoCE. */
  RDMA
}
