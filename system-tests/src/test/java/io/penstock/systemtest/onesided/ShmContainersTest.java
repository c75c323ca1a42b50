package io.penstock.systemtest.onesided;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.penstock.client.PartitionReader;
import io.penstock.client.PartitionWriter;
import io.penstock.client.PenstockClient;
import io.penstock.client.Transport;
import io.penstock.systemtest.harness.BrokerProcess;
import io.penstock.systemtest.harness.Child;
import io.penstock.systemtest.harness.Launch;
import io.penstock.systemtest.harness.Rig;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** A broker and its clients in network, mount and process namespaces of their own. */
class ShmContainersTest {
  private static final String FIX = "mount the broker's shm.socket.dir at ";

  @RegisterExtension final Rig rig = new Rig();

  @Test
  void aSharedFolderCarriesShmAcrossContainersAndACrash() throws IOException {
    boolean able = rig.program("unshare", "--net", "ip", "link").start().awaitExit() == 0;
    assumeTrue(able || Boolean.parseBoolean(System.getenv("CI")), "it needs root and iproute2");
    String brokerNetwork = newNetwork();
    String clientNetwork = newNetwork();
    join(brokerNetwork, clientNetwork);
    Path shared = rig.newFolder("sockets");
    BrokerProcess broker =
        rig.broker()
            .host("192.0.2.1")
            .set("shm.socket.dir", shared)
            .adjust(launch -> contain(launch, brokerNetwork))
            .start();

    String mount =
        "mount -t tmpfs run /run; mkdir /run/penstock; mount -o bind,ro \"$0\" /run/penstock;"
            + " exec \"$@\"";
    Child client =
        contain(rig.java(Application.class, broker.bootstrapServers()), clientNetwork)
            .under("sh", "-ec", mount, shared.toString())
            .jvmOptions("-Dorg.slf4j.simpleLogger.log.io.penstock.link.Links=info")
            .pipedInput()
            .start()
            .awaitStdout("waiting for the restart");
    assertThat(client.stderr()).contains("Using tcp for broker 1. Not shm: ", FIX + "/elsewhere");
    Path firstSocket = onlyFileIn(shared);
    assertThat(PosixFilePermissions.toString(Files.getPosixFilePermissions(firstSocket)))
        .isEqualTo("rw-rw-rw-");

    jvmOf(broker).destroyForcibly();
    broker.process().awaitExit();
    assertThat(firstSocket).exists();
    broker.start();
    client.input().close();
    client.awaitSuccess();
    assertThat(onlyFileIn(shared)).isNotEqualTo(firstSocket);

    Child doctor =
        contain(broker.cli("doctor", "-X", "penstock.transport=shm"), clientNetwork).start();
    assertThat(doctor.awaitExit()).isEqualTo(1);
    assertThat(doctor.stdout()).containsPattern("fail +shm .*\n +fix: " + FIX + "/run/penstock");

    jvmOf(broker).destroy();
    broker.process().awaitSuccess();
    assertThat(shared).isEmptyDirectory();
  }

  /** Returns the id of a process that holds the namespace. */
  private String newNetwork() {
    Launch holder = rig.program("unshare", "--net", "sh", "-c", "echo ready; exec sleep infinity");
    return String.valueOf(holder.start().awaitStdout("ready").pid());
  }

  private void join(String one, String other) {
    String script =
        """
        nsenter --net --target $0 ip link add eth0 type veth peer name eth0 netns $1
        up='ip link set lo up; ip link set eth0 up; ip address add $0/24 dev eth0'
        nsenter --net --target $0 sh -ec "$up" 192.0.2.1
        nsenter --net --target $1 sh -ec "$up" 192.0.2.2
        """;
    rig.program("sh", "-ec", script, one, other).run();
  }

  private static Launch contain(Launch launch, String network) {
    return launch
        .under("nsenter", "--net", "--target", network)
        .under("unshare", "--mount", "--ipc", "--pid", "--mount-proc", "--kill-child");
  }

  /** The harness's own process is {@code unshare}, which passes no signal on. */
  private static ProcessHandle jvmOf(BrokerProcess broker) {
    return ProcessHandle.of(broker.process().pid())
        .flatMap(parent -> parent.children().findAny())
        .orElseThrow();
  }

  private static Path onlyFileIn(Path folder) throws IOException {
    try (Stream<Path> files = Files.list(folder)) {
      List<Path> all = files.toList();
      assertThat(all).hasSize(1);
      return all.get(0);
    }
  }

  /** Writes and reads on shm, before and after its input ends, and on tcp without the folder. */
  static final class Application {
    private static final TopicPartition PARTITION = new TopicPartition("contained", 0);

    private Application() {}

    public static void main(String[] arguments) throws IOException {
      Map<String, Object> settings = new HashMap<>(Map.of("bootstrap.servers", arguments[0]));
      Map<String, Object> unmounted = new HashMap<>(settings);
      unmounted.put("penstock.shm.socket.dir", "/elsewhere");
      settings.put("penstock.transport", "shm");
      try (var client = new PenstockClient(settings);
          PartitionWriter writer = client.openWriter(PARTITION)) {
        Payloads.write(writer, 0, 100, 100);
        try (PartitionReader reader = client.openReader(PARTITION, 0);
            var stranger = new PenstockClient(unmounted);
            PartitionReader slow = stranger.openReader(PARTITION, 0)) {
          Payloads.read(reader, 0, 100, 100);
          Payloads.read(slow, 0, 100, 100);
          assertThat(slow.transport()).contains(Transport.TCP);

          System.out.println("waiting for the restart");
          assertThat(System.in.read()).isEqualTo(-1);
          Payloads.write(writer, 100, 200, 100);
          Payloads.read(reader, 100, 200, 100);
          assertThat(reader.transport()).contains(Transport.SHM);
        }
      }
    }
  }
}
