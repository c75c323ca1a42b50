package io.penstock.rdma.verbs;

import io.penstock.rdma.Device;

/**
 * One GID of an active port, as its device reports it.
 *
 * @param lid the InfiniBand address, or {@link #NO_LID} on RoCE
 * @param readDepth how many reads and atomics a queue pair may have in flight
 */
record Port(Device device, Gid gid, int lid, int readDepth) {
  static final int NO_LID = 0;

  boolean isInfiniBand() {
    return lid != NO_LID;
  }

  String name() {
    return device.name() + ":" + device.port();
  }
}
