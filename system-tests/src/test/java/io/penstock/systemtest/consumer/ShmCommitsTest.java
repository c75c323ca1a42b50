package io.penstock.systemtest.consumer;

import io.penstock.client.Transport;

class ShmCommitsTest extends CommitsByAtomics {
  ShmCommitsTest() {
    super(Transport.SHM, 0);
  }
}
