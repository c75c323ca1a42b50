package io.penstock.systemtest.onesided;

import io.penstock.client.Transport;
import io.penstock.rdma.RdmaTest;

@RdmaTest
class RdmaCommittedReadsTest extends CommittedReads {
  RdmaCommittedReadsTest() {
    super(Transport.RDMA);
  }
}
