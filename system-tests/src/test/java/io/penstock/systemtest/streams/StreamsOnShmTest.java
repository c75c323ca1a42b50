package io.penstock.systemtest.streams;

import io.penstock.systemtest.harness.Rig;
import java.util.Map;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.extension.RegisterExtension;

class StreamsOnShmTest extends StreamsContract {
  /** Groups then form and change in milliseconds. */
  static final Map<String, String> BROKER_SETTINGS =
      Map.of(
          "group.initial.rebalance.delay.ms", "0",
          "group.streams.initial.rebalance.delay.ms", "0",
          "group.streams.assignment.interval.ms", "0",
          "group.streams.min.heartbeat.interval.ms", "100",
          "group.streams.heartbeat.interval.ms", "100",
          "offsets.topic.num.partitions", "2",
          "transaction.state.log.num.partitions", "2",
          "transaction.abort.timed.out.transaction.cleanup.interval.ms", "200");

  @RegisterExtension static final Rig rig = new Rig();

  private static String servers;

  StreamsOnShmTest() {
    super(servers, "shm");
  }

  @BeforeAll
  static void startBroker() throws Exception {
    servers = rig.embeddedBroker(BROKER_SETTINGS).bootstrapServers();
  }
}
