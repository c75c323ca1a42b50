package io.penstock.systemtest.cluster;

import io.penstock.rdma.RdmaTest;
import io.penstock.systemtest.harness.Rig;
import java.io.IOException;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.RegisterExtension;

/** {@link EnduranceTest} in the soft-RoCE guest, where it adds {@code rdma} to its transports. */
@RdmaTest
@Tag("guest")
@Tag("long")
@Timeout(value = 100, unit = TimeUnit.DAYS) // Every wait has its own.
class RdmaEnduranceTest {
  @RegisterExtension static final Rig rig = new Rig();

  @Test
  void clusterEnduresOnRdma() throws IOException {
    EnduranceTest.play(rig);
  }
}
