package io.penstock.systemtest;

import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.bench.server.PeerJars;
import io.penstock.systemtest.harness.Child;
import io.penstock.systemtest.harness.Launch;
import io.penstock.systemtest.harness.Rig;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** That the benchmark runs and reports. What it reports is no test's business. */
class BenchCommandTest {
  @RegisterExtension static final Rig rig = new Rig();

  @Test
  void loadsARunningClusterAndLeavesNothingInIt() throws Exception {
    String servers =
        rig.embeddedBroker(
                Map.of(
                    "group.share.heartbeat.interval.ms",
                    "100",
                    "group.share.min.heartbeat.interval.ms",
                    "100",
                    "group.share.assignment.interval.ms",
                    "0"))
            .bootstrapServers();
    Path folder = rig.newFolder("bench");

    Child bench =
        rig.cli(
                "bench",
                "everyday-1",
                "ping-64",
                "transactions-1",
                "commit-1",
                "jobs-1",
                "--bootstrap-server",
                servers,
                "--runs",
                "1",
                "--effort",
                "0.001")
            .directory(folder)
            .run();

    assertThat(bench.stdout())
        .contains("stock clients on tcp", "Kafka's interfaces on shm", "zero-copy API on shm")
        .doesNotContain("Apache Kafka");
    assertThat(folder.resolve("penstock-bench.json"))
        .content()
        .contains("\"median\"", "transactions/s");
    assertThat(folder.resolve("penstock-bench.html")).content().contains("<svg");
    assertThat(rig.admin(servers).listTopics().names().get()).isEmpty();
  }

  @Test
  @Tag("long")
  void runsAStreamsJobAndLeavesNothingInTheCluster() throws Exception {
    String servers =
        rig.embeddedBroker(Map.of("group.initial.rebalance.delay.ms", "0")).bootstrapServers();
    // Streams is on the tests' class path, so there is nothing to fetch.
    Path peers = rig.newFolder("peers");
    Files.createFile(
        Files.createDirectory(peers.resolve("streams-" + PeerJars.KAFKA_VERSION))
            .resolve("fetched"));

    Child bench =
        rig.cli("bench", "streams", "--bootstrap-server", servers, "--peers", peers.toString())
            .arguments("--runs", "1", "--effort", "0.001")
            .directory(peers)
            .run();

    assertThat(bench.stdout()).contains("stock clients on tcp", "Kafka's interfaces on shm");
    assertThat(rig.admin(servers).listTopics().names().get()).isEmpty();
  }

  @Test
  void comparesJavas() throws Exception {
    String servers = rig.embeddedBroker(Map.of()).bootstrapServers();
    Launch bench =
        rig.cli("bench", "ping-64", "-b", servers, "--runs", "1", "--effort", "0.001")
            .directory(rig.newFolder("bench"));

    Child run = bench.arguments("--java", System.getProperty("java.home")).run();
    Child refused = bench.arguments("--java", "/no/java").start();

    assertThat(run.stdout())
        .contains("interfaces on shm", "Java " + Runtime.version(), "x\n")
        .doesNotContain("stock clients");
    assertThat(refused.awaitExit()).isNotZero();
    assertThat(refused.stderr()).contains("/no/java is not the home of a Java 17 or later");
  }
}
