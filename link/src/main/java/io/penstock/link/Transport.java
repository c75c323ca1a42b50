package io.penstock.link;

import java.util.Locale;

/** How records travel between a broker and a client or follower, fastest first. */
public enum Transport {
  /** The broker's memory, mapped into a client on the same host. */
  SHM,
  /** One-sided reads and writes on an RDMA device. */
  RDMA,
  /** Kafka's Produce and Fetch requests. */
  TCP;

  /** The name that settings and commands use. */
  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT);
  }
}
