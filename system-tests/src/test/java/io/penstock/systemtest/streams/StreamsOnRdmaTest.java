package io.penstock.systemtest.streams;

import io.penstock.rdma.RdmaTest;
import io.penstock.systemtest.harness.Rig;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.extension.RegisterExtension;

@RdmaTest
@Tag("long") // Minutes, on an emulated processor.
class StreamsOnRdmaTest extends StreamsContract {
  @RegisterExtension static final Rig rig = new Rig();

  private static String servers;

  StreamsOnRdmaTest() {
    super(servers, "rdma");
  }

  @BeforeAll
  static void startBroker() throws Exception {
    servers = rig.embeddedBroker(StreamsOnShmTest.BROKER_SETTINGS).bootstrapServers();
  }
}
