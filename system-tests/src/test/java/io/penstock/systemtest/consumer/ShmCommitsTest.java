package io.penstock.systemtest.consumer;

import io.penstock.client.Transport;
import org.junit.jupiter.api.Test;

class ShmCommitsTest extends CommitsByAtomics {
  ShmCommitsTest() {
    super(Transport.SHM, 0);
  }

  /** Which kafka-clients is pinned has nothing to do with the transport, so one will do. */
  @Test
  void bothClassesRunOnKafkaClientsThreeWithNothingOpened() {
    runBothClassesOnKafkaClientsThreeWithNothingOpened();
  }
}
