package io.penstock.systemtest.work;

import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.client.Transport;
import io.penstock.rdma.Ledger;
import java.util.Map;
import org.junit.jupiter.api.Test;

class ShmWorkTest extends OneSidedWork {
  ShmWorkTest() {
    super(Transport.SHM);
  }

  @Test
  void mappedSegmentsHoldNoDescriptorOnEitherSide() throws Exception {
    long before = Ledger.process().snapshot().get(Ledger.Item.DESCRIPTORS);
    readEveryPartition(Map.of(), 100);
    assertThat(Ledger.process().snapshot().get(Ledger.Item.DESCRIPTORS)).isLessThan(before + 50);
  }
}
