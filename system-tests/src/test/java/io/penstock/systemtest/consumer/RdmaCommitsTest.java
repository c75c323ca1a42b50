package io.penstock.systemtest.consumer;

import io.penstock.client.Transport;
import io.penstock.rdma.RdmaTest;

@RdmaTest
class RdmaCommitsTest extends CommitsByAtomics {
  /** As many atomics as a queue pair's send queue holds. */
  private static final int MAX_IN_FLIGHT = 64;

  RdmaCommitsTest() {
    super(Transport.RDMA, MAX_IN_FLIGHT);
  }
}
