package io.penstock.systemtest.cluster;

import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.systemtest.harness.Child;
import io.penstock.systemtest.harness.Machine;
import io.penstock.systemtest.harness.Rig;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;
import org.apache.kafka.clients.admin.NewTopic;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class ClusterUpTest {
  private static final int PORTS = 6;

  @RegisterExtension static final Rig rig = new Rig();

  @Test
  void runsThreeBrokersShowsTheirStateAndStopsThem() {
    int port = Machine.freePorts(PORTS);
    Path folder = rig.newFolder("cluster");
    Child up =
        rig.cli("cluster", "up", "--brokers", "3", "--port", String.valueOf(port))
            .arguments("--dir", folder.toString())
            .start()
            .awaitStderr("The cluster is ready on");
    List<ProcessHandle> brokers =
        Pattern.compile("broker \\d, process (\\d+)")
            .matcher(up.stderr())
            .results()
            .map(match -> ProcessHandle.of(Long.parseLong(match.group(1))).orElseThrow())
            .toList();
    assertThat(brokers).hasSize(3);
    String server = "127.0.0.1:" + port;
    Operator operator = rig.own(new Operator(Map.of("bootstrap.servers", server)));
    operator.create(new NewTopic("t", Optional.of(3), Optional.empty()));
    awaitStatus(server, "3 partitions, 0 unhealthy", "1 up", "2 up", "3 up", " leader 3 1");
    assertThat(folder.resolve("broker-1.log")).content().doesNotContain("Epoll available");

    brokers.getLast().destroyForcibly();
    up.awaitStderr("Ended: broker 3");
    awaitStatus(server, "3 partitions, 3 unhealthy", "3 down", "under-replicated");

    assertThat(up.stop()).isZero();
    assertThat(brokers).noneMatch(ProcessHandle::isAlive);
  }

  private static void awaitStatus(String server, String... parts) {
    Machine.await("the status")
        .untilAsserted(() -> assertThat(Commands.cluster(server, "status")).contains(parts));
  }
}
