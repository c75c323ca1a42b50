package io.penstock.systemtest;

import io.penstock.client.Transport;
import io.penstock.rdma.RdmaTest;

@RdmaTest
class RdmaEndToEndTest extends EndToEndScenarios {
  RdmaEndToEndTest() {
    super(Transport.RDMA);
  }
}
