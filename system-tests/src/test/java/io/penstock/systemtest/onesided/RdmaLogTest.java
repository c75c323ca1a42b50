package io.penstock.systemtest.onesided;

import io.penstock.client.Transport;
import io.penstock.rdma.RdmaTest;

@RdmaTest
class RdmaLogTest extends OneSidedLog {
  RdmaLogTest() {
    super(Transport.RDMA);
  }
}
