package io.penstock.systemtest.harness;

import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.broker.Broker;
import io.penstock.cli.Penstock;
import io.penstock.cli.console.Console;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * Goes through what most test JVMs do, so that {@link ClassCache} learns which classes they use.
 */
class Rehearsal {
  @Test
  void loneBroker() {
    assertThat(run("demo --records 2000")).contains("shm");
  }

  @Test
  void voterWithAGroup(@TempDir Path folder) {
    try (Broker broker =
        Broker.start(
            Map.of(
                "log.dirs",
                folder.toString(),
                "listeners",
                "PLAINTEXT://127.0.0.1:0",
                "controller.quorum.voters",
                "1@127.0.0.1:" + Machine.freePort(),
                "group.initial.rebalance.delay.ms",
                "0"))) {
      String server = " --bootstrap-server " + broker.bootstrapServers();
      run("topics create t" + server);
      run("produce t --transport tcp" + server);
      String consume = "consume t --group g --from-beginning --max-messages 1" + server;
      Machine.await("the record").untilAsserted(() -> assertThat(run(consume)).isEqualTo("line\n"));
    }
  }

  private static String run(String command) {
    var input = new ByteArrayInputStream("line\n".getBytes(StandardCharsets.UTF_8));
    var output = new ByteArrayOutputStream();
    assertThat(Penstock.run(Console.of(input, output, System.err, false), command.split(" ")))
        .isZero();
    return output.toString(StandardCharsets.UTF_8);
  }
}
