package io.penstock.rdma;

/** What peers may do with exposed memory. */
public enum Access {
  READ_ONLY,
  /** Reads, writes and atomics. */
  READ_WRITE
}
