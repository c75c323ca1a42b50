package io.penstock.systemtest.onesided;

import io.penstock.client.Transport;

class ShmCommittedReadsTest extends CommittedReads {
  ShmCommittedReadsTest() {
    super(Transport.SHM);
  }
}
