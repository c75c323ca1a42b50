package io.penstock.systemtest.onesided;

import io.penstock.client.Transport;

class TcpCommittedReadsTest extends CommittedReads {
  TcpCommittedReadsTest() {
    super(Transport.TCP);
  }
}
