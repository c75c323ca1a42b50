package io.penstock.systemtest.onesided;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.penstock.cli.Penstock;
import io.penstock.cli.console.Console;
import io.penstock.client.PartitionReader;
import io.penstock.client.PartitionWriter;
import io.penstock.client.PenstockClient;
import io.penstock.client.Transport;
import io.penstock.link.TransportUnavailableException;
import io.penstock.link.config.ClientSettings;
import io.penstock.link.network.BrokerConnection;
import io.penstock.link.network.Network;
import io.penstock.link.onesided.OneSidedConnector;
import io.penstock.rdma.Endpoint;
import io.penstock.rdma.RdmaCore;
import io.penstock.rdma.RdmaPath;
import io.penstock.rdma.RdmaTest;
import io.penstock.systemtest.harness.BrokerProcess;
import io.penstock.systemtest.harness.Machine;
import io.penstock.systemtest.harness.Rig;
import java.io.ByteArrayOutputStream;
import java.io.InputStream;
import java.net.InetAddress;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;
import org.apache.kafka.common.Node;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.extension.RegisterExtension;

/** A broker that listens on loopback, and has its RDMA address beyond a router: tools/far-link. */
@RdmaTest
@Tag("guest")
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class RdmaFabricTest {
  private static final String NEAR = "penstock.rdma.device=rxe_near";
  private static final int RECORD_BYTES = 16_000;

  @RegisterExtension final Rig rig = new Rig();

  private BrokerProcess broker;
  private int topics;

  @BeforeAll
  void startBroker() {
    String farLink = Machine.checkout().resolve("tools/far-link").toString();
    rig.program(farLink, "up").run();
    rig.own(() -> rig.program(farLink, "down").run());
    broker =
        rig.broker()
            .offer(Transport.RDMA)
            .host("127.0.0.1")
            .set("rdma.address", "198.51.100.1")
            .set("rdma.peer.networks", "203.0.113.0/24")
            .set("rdma.traffic.class", 26 << 2)
            .start();
  }

  @Test
  void everyPacketOfBothSidesHasTheBrokersTrafficClass() {
    filter(
        "ip saddr 203.0.113.1 ip dscp 26 counter",
        "ip saddr 198.51.100.1 ip dscp 26 counter",
        "ip dscp != 26 counter");

    assertThat(copyRecords(NEAR, "penstock.rdma.partition.key=0x7fff")).isEqualTo(Transport.RDMA);

    long[] packets = counted();
    assertThat(packets[0]).as("from the client").isPositive();
    assertThat(packets[1]).as("from the broker").isPositive();
    assertThat(packets[2]).as("unmarked").isZero();
  }

  @Test
  void theRoutesMtuIsUsed() {
    narrowTheRouter();
    String route = "ip route change 198.51.100.1 via 203.0.113.2 src 203.0.113.1 table 10";
    shell(route + " mtu 1500", route);

    RdmaPath path = pathOf(NEAR);

    var gateway = Optional.of(InetAddress.ofLiteral("203.0.113.2"));
    assertThat(path.route()).contains(new RdmaPath.Route("near", gateway, 1500));
    assertThat(path.port().device().mtuBytes()).isEqualTo(4096);
    assertThat(path.mtuBytes()).isEqualTo(1024);
    assertThat(copyRecords(NEAR)).isEqualTo(Transport.RDMA);
  }

  @Test
  void aBlackHoleFallsBackToTcpWithItsReasonAndItsFix() {
    filter("ip length > 1500 counter drop");
    String[] impatient = {NEAR, "penstock.rdma.retries=2", "penstock.rdma.ack.timeout.ms=200"};

    assertRefused("packets of 4096 bytes from rxe_near", impatient);

    assertThat(counted()[0]).as("the probe and its retries").isBetween(2L, 3L);
    assertThat(copyRecords(impatient)).isEqualTo(Transport.TCP);
    assertThat(copyRecords(NEAR, "penstock.rdma.max.mtu.bytes=1024")).isEqualTo(Transport.RDMA);
  }

  @Test
  void aGidOutsideThePeerNetworksAndAnUnknownPartitionAreRefused() {
    assertRefused("192.0.2.1, which is outside [203.0.113.0/24]", "penstock.rdma.device=rxe_roce");
    assertRefused("not in partition 0x8001", NEAR, "penstock.rdma.partition.key=0x8001");
  }

  @Test
  void aClientWithNoSettingsFindsItsDeviceAmongThree() {
    assertThat(pathOf().port().device().name()).isEqualTo("rxe_far");
    assertThat(RdmaCore.loadedRelease().orElseThrow())
        .isGreaterThanOrEqualTo(RdmaCore.OLDEST_RELEASE);
  }

  @Test
  void doctorShowsBothEndsOfASoundPathAndWarnsOfNothing() {
    assertThat(doctor(0, NEAR))
        .containsPattern("ok +device +here: +rxe_near port 1 .*\n +broker: rxe_far port 1 ")
        .containsPattern("ok +route +here: +from 203.0.113.1, by near via 203.0.113.2, IP MTU 9000")
        .containsPattern("ok +traffic class +104 \\(DSCP 26\\)")
        .containsPattern("ok +rdma +reads and writes .* 4096 bytes")
        .containsPattern("ok +atomics")
        .doesNotContain("fix:");
  }

  @Test
  @Tag("long")
  void doctorWarnsOfSettingsThatWorkBadly() {
    String report =
        doctor(
            0,
            NEAR,
            "penstock.rdma.max.mtu.bytes=1024",
            "penstock.rdma.traffic.class=8",
            "penstock.rdma.service.level=3",
            "penstock.rdma.retries=0");

    assertThat(report)
        .containsPattern("warn +MTU .*\n.*\n +fix: .*raise rdma.max.mtu.bytes")
        .containsPattern(
            "warn +traffic class .*\n +broker: 104 .*\n +fix: .*unset penstock.rdma.traffic")
        .containsPattern("warn +service level +here: +3\n +broker: 0\n")
        .containsPattern("warn +time-outs .*\n.*\n +fix: .*penstock.rdma.retries");
  }

  @Test
  @Tag("long")
  void doctorFailsWithAFixWhereAClientWouldFallBack() {
    assertThat(doctor(1, "penstock.rdma.device=rxe_roce"))
        .containsPattern("fail +rdma .* outside .*rdma.peer.networks\n +fix: ");
    assertThat(doctor(1, "penstock.rdma.device=none"))
        .containsPattern("warn +unusable .* names none of .*\n +fix: ");

    narrowTheRouter();
    assertThat(doctor(1, NEAR, "penstock.rdma.retries=2", "penstock.rdma.ack.timeout.ms=200"))
        .containsPattern("fail +rdma +packets of 4096 bytes .*\n +fix: .*-s 4128 198.51.100.1'");
  }

  private String doctor(int status, String... settings) {
    List<String> arguments = new ArrayList<>(List.of("doctor", "-b", broker.bootstrapServers()));
    for (String setting : settings) {
      arguments.addAll(List.of("-X", setting));
    }
    var output = new ByteArrayOutputStream();
    var console = Console.of(InputStream.nullInputStream(), output, output, false);
    assertThat(Penstock.run(console, arguments.toArray(String[]::new)))
        .as(() -> output.toString(UTF_8))
        .isEqualTo(status);
    return output.toString(UTF_8);
  }

  /** Writes records and reads them back on auto, and returns the transport that both used. */
  private Transport copyRecords(String... overrides) {
    var partition = new TopicPartition("topic-" + topics++, 0);
    broker.createTopic(partition.topic(), 1, Map.of());
    try (var client = new PenstockClient(settings(overrides));
        PartitionWriter writer = client.openWriter(partition);
        PartitionReader reader = client.openReader(partition, 0)) {
      Payloads.write(writer, 0, 4, RECORD_BYTES);
      Payloads.read(reader, 0, 4, RECORD_BYTES);
      assertThat(reader.transport()).isEqualTo(writer.transport());
      return reader.transport().orElseThrow();
    }
  }

  private RdmaPath pathOf(String... overrides) {
    try (var network = new Network(new ClientSettings(settings(overrides)))) {
      BrokerConnection connection = network.connect(node()).join();
      try (Endpoint end = OneSidedConnector.endpointFor(connection, network.settings().rdma())) {
        return end.path().orElseThrow();
      }
    }
  }

  private void assertRefused(String reason, String... overrides) {
    try (var network = new Network(new ClientSettings(settings(overrides)))) {
      assertThatThrownBy(
              new OneSidedConnector(io.penstock.link.Transport.RDMA, network).openReadLink(node())
                  ::join)
          .cause()
          .isInstanceOf(TransportUnavailableException.class)
          .hasMessageContaining(reason);
    }
  }

  private Map<String, Object> settings(String... overrides) {
    Map<String, Object> settings = broker.clientSettings();
    for (String override : overrides) {
      String[] parts = override.split("=", 2);
      settings.put(parts[0], parts[1]);
    }
    return settings;
  }

  private Node node() {
    return new Node(broker.id(), broker.host(), broker.port());
  }

  /** Its links then drop what is too large for them, and send no ICMP message. */
  private void narrowTheRouter() {
    String set = "for link in to-near to-far; do ip -n between link set $link mtu %d; done";
    shell(set.formatted(1500), set.formatted(9000));
  }

  /** Has the router apply nftables rules to RoCE packets. */
  private void filter(String... rules) {
    var table =
        new StringBuilder("table ip marks { chain seen { type filter hook forward priority 0;");
    for (String rule : rules) {
      table.append(" udp dport 4791 ").append(rule).append(';');
    }
    String nft = "ip netns exec between nft ";
    shell(nft + "'" + table + " }; }'", nft + "delete table ip marks");
  }

  private long[] counted() {
    return Pattern.compile("packets (\\d+)")
        .matcher(shell("ip netns exec between nft list table ip marks"))
        .results()
        .mapToLong(match -> Long.parseLong(match.group(1)))
        .toArray();
  }

  private void shell(String command, String undoAfterTheTest) {
    shell(command);
    rig.own(() -> shell(undoAfterTheTest));
  }

  private String shell(String command) {
    return rig.program("sh", "-ec", command).run().stdout();
  }
}
