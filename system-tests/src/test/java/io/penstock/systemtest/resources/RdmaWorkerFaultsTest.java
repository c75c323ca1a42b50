package io.penstock.systemtest.resources;

import io.penstock.client.Transport;
import io.penstock.rdma.RdmaTest;
import io.penstock.systemtest.harness.Rig;
import java.io.IOException;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Its worker processes are slow to start in the guest: {@code tools/rdma-tests} runs it. */
@RdmaTest
@Tag("long")
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class RdmaWorkerFaultsTest implements WorkerFaultScenarios {
  @RegisterExtension final Rig rig = new Rig();

  private Site site;

  @BeforeAll
  void start() throws IOException {
    site = new Site(rig, Transport.RDMA);
  }

  @Override
  public Site site() {
    return site;
  }
}
