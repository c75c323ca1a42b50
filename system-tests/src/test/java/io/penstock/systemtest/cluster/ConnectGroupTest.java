package io.penstock.systemtest.cluster;

import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.systemtest.harness.Rig;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/**
 * {@code penstock groups} on Connect's groups. Kafka Connect 4.3.1's serializers wrote the bytes.
 */
class ConnectGroupTest {
  private static final String NEW_WORKER = "0002000a687474703a2f2f773a310000000000000007ffffffff";

  /** Runs connector a with tasks a-1 and a-2, and has given up b-0 before. */
  private static final String BUSY_WORKER =
      "0002000a687474703a2f2f773a3100000000000000070000003c0002000000016c00017500000000"
          + "000000070000000100016100000003ffffffff000000010000000200000001000162000000010000"
          + "000000000000";

  /** Adds tasks a-10 and b-0, and revokes a-1. */
  private static final String CHANGE =
      "0002000000016c000175000000000000000700000002000161000000010000000a00016200000001"
          + "0000000000000001000161000000010000000100000000";

  @RegisterExtension static final Rig rig = new Rig();

  private String server;

  @Test
  void eachWorkerIsShownWithAllThatItRuns() throws Exception {
    server = rig.embeddedBroker(Map.of("offsets.topic.num.partitions", "1")).bootstrapServers();
    join("eager", "connect", ConnectWorker.EAGER_WORKER, ConnectWorker.EAGER_ASSIGNMENT);
    join("busy", "connect", BUSY_WORKER, CHANGE);
    join("new", "connect", NEW_WORKER, CHANGE);
    join("cut", "connect", BUSY_WORKER, CHANGE.substring(0, 60));
    join("registry", "sr", "7b7d", "7b7d");

    assertThat(describe("eager"))
        .startsWith("Group eager: Stable, 1 member, connect protocol\n")
        .endsWith(" http://w:1 follower a a-2,a-10,b-0\n");
    assertThat(describe("busy")).endsWith(" http://w:1 follower a a-2,a-10,b-0\n");
    assertThat(describe("new")).endsWith(" http://w:1 follower - a-10,b-0\n");
    assertThat(describe("cut")).endsWith(" - - - -\n");
    assertThat(describe("registry")).contains("sr protocol", " raw ").endsWith(" - - - -\n");
    assertThat(Commands.run(server, "groups list")).contains("\nbusy Stable connect -\n");
    assertThat(Commands.refusal(server, "groups reset-offsets busy --to-earliest"))
        .contains("a connect group");
  }

  private String describe(String group) {
    return Commands.run(server, "groups describe " + group);
  }

  private void join(String group, String protocol, String metadata, String assignment) {
    ConnectWorker.join(server, group, protocol, metadata, assignment);
  }
}
