package io.penstock.systemtest.cluster;

import io.penstock.rdma.RdmaTest;
import io.penstock.systemtest.harness.Rig;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

@RdmaTest
@Tag("long") // Minutes, on an emulated processor.
class RdmaThrottledMovesTest {
  @RegisterExtension static final Rig rig = new Rig();

  @Test
  void aBrokerIsDrainedUnderLoad() throws Exception {
    new ThrottledMoves(rig, "rdma").drainUnderLoad();
  }

  @Test
  void copiesKeepToTheRates() throws Exception {
    new ThrottledMoves(rig, "rdma").measure(750_000);
  }
}
