package io.penstock.systemtest.tools;

import static io.penstock.systemtest.tools.Topics.get;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.penstock.systemtest.harness.BrokerProcess;
import io.penstock.systemtest.harness.Child;
import io.penstock.systemtest.harness.Launch;
import io.penstock.systemtest.harness.Peers;
import io.penstock.systemtest.harness.Rig;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.LogDirDescription;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class OtherClientsTest {
  @RegisterExtension static final Rig rig = new Rig();

  private static BrokerProcess broker;

  @BeforeAll
  static void startBroker() {
    broker = rig.broker().start();
  }

  @Test
  void javaClientOfKafkaThree() {
    String classPath = Peers.olderClient() + File.pathSeparator + Peers.testClasses();
    Child client =
        rig.java(classPath, OlderClient.class.getName(), broker.bootstrapServers()).run();

    assertThat(client.stdout().lines())
        .containsExactly("3.9.1", "none", "gzip", "snappy", "lz4", "zstd", "1 member");
    assertThat(Topics.committed(broker.admin(), "older")).containsValues(5L);
  }

  @ParameterizedTest
  @ValueSource(strings = {"gzip", "snappy", "lz4", "zstd"})
  void kcatCompresses(String codec) throws IOException {
    String topic = "kcat-" + codec;
    Path lines =
        linesFile(
            IntStream.range(0, 200).mapToObj(i -> "key" + i + ":" + "größe".repeat(200)).toList());
    kcat("-P", "-t", topic, "-K:", "-z", codec, "-X", "enable.idempotence=true").input(lines).run();

    assertThat(kcat("-C", "-t", topic, "-K:", "-e", "-X", "check.crcs=true").run().stdoutFile())
        .hasSameBinaryContentAs(lines);
    // librdkafka silently sends plain batches to a broker whose versions it mistrusts.
    LogDirDescription folder =
        get(broker.admin().describeLogDirs(List.of(broker.id())).allDescriptions())
            .get(broker.id())
            .values()
            .iterator()
            .next();
    assertThat(folder.replicaInfos().get(new TopicPartition(topic, 0)).size())
        .isLessThan(Files.size(lines) / 4);
  }

  @Test
  void kcatListsQueriesAndResumesInAGroup() throws IOException {
    String[] group = {
      "-G", "kcat", "-X", "auto.offset.reset=earliest", "-e", "-f", "%s %h\\n", "kcat"
    };
    kcat("-P", "-t", "kcat", "-H", "from=first").input(linesFile(List.of("a", "b"))).run();
    assertThat(kcat(group).run().stdout().lines()).containsExactly("a from=first", "b from=first");
    kcat("-P", "-t", "kcat", "-H", "from=second").input(linesFile(List.of("c"))).run();
    assertThat(kcat(group).run().stdout().lines()).containsExactly("c from=second");

    assertThat(kcat("-L").run().stdout()).contains("topic \"kcat\" with 1 partitions");
    assertThat(kcat("-Q", "-t", "kcat:0:-1").run().stdout()).contains("offset 3");
  }

  @Test
  void kafkaJs() throws IOException {
    requireProgram("npm");
    Path project = rig.newFolder("kafkajs");
    for (String file : List.of("package.json", "package-lock.json", "round-trip.js")) {
      Files.copy(Peers.testClasses().resolve("kafkajs", file), project.resolve(file));
    }
    rig.program(
            "npm",
            "ci",
            "--ignore-scripts",
            "--prefer-offline",
            "--no-audit",
            "--no-fund",
            "--no-update-notifier")
        .directory(project)
        .run();
    Child client =
        rig.program("node", "round-trip.js", broker.bootstrapServers()).directory(project).run();

    assertThat(client.stdout().lines())
        .containsExactlyInAnyOrderElementsOf(
            Stream.concat(
                    IntStream.range(0, 6).mapToObj(i -> "key" + i + " größe" + i + " " + i),
                    Stream.of("Stable", "committed 0 3", "committed 1 3"))
                .toList());
  }

  private static Launch kcat(String... arguments) {
    requireProgram("kcat");
    return rig.program("kcat", "-b", broker.bootstrapServers(), "-X", "fetch.wait.max.ms=20")
        .arguments(arguments);
  }

  private static Path linesFile(List<String> lines) throws IOException {
    return Files.write(rig.newFolder("lines").resolve("lines"), lines);
  }

  /** A developer may lack the program. In CI that is a failure. */
  private static void requireProgram(String name) {
    boolean installed =
        Pattern.compile(File.pathSeparator)
            .splitAsStream(System.getenv("PATH"))
            .anyMatch(folder -> Files.isExecutable(Path.of(folder, name)));
    assumeTrue(
        installed || Boolean.parseBoolean(System.getenv("CI")),
        name + " is not installed: apt-get install " + name);
  }
}
