package io.penstock.systemtest.streams;

import io.penstock.systemtest.harness.Rig;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.extension.RegisterExtension;

@Tag("long")
class StreamsOnTcpTest extends StreamsContract {
  @RegisterExtension static final Rig rig = new Rig();

  private static String servers;

  StreamsOnTcpTest() {
    super(servers, "tcp");
  }

  @BeforeAll
  static void startBroker() throws Exception {
    servers = rig.embeddedBroker(StreamsOnShmTest.BROKER_SETTINGS).bootstrapServers();
  }
}
