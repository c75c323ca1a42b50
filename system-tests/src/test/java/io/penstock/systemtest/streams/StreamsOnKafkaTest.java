package io.penstock.systemtest.streams;

import io.penstock.systemtest.harness.ApacheKafka;
import io.penstock.systemtest.harness.Rig;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.extension.RegisterExtension;

@Tag("long") // It runs none of Penstock, and so proves the contract.
class StreamsOnKafkaTest extends StreamsContract {
  @RegisterExtension static final Rig rig = new Rig();

  private static String servers;

  StreamsOnKafkaTest() {
    super(servers, null);
  }

  @BeforeAll
  static void startBroker() throws Exception {
    servers =
        ApacheKafka.launch(rig, StreamsOnShmTest.BROKER_SETTINGS).awaitReady().bootstrapServers();
  }
}
