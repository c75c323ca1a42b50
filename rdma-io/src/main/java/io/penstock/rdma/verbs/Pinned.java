package io.penstock.rdma.verbs;

import io.penstock.rdma.linux.Mapping;

/** Registered memory and its keys. */
record Pinned(Inventory.Entry entry, Mapping mapping, int localKey, int remoteKey) {
  long address() {
    return mapping.address();
  }
}
