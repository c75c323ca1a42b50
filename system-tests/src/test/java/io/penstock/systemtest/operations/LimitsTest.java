package io.penstock.systemtest.operations;

import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.broker.config.HostPort;
import io.penstock.client.PenstockClient;
import io.penstock.client.Transport;
import io.penstock.client.runtime.ClientRuntime;
import io.penstock.protocol.control.ControlReply;
import io.penstock.protocol.control.ControlRequest.BorrowRing;
import io.penstock.protocol.control.ControlRequest.OpenAgentRing;
import io.penstock.systemtest.harness.Machine;
import io.penstock.systemtest.harness.Rig;
import io.penstock.systemtest.onesided.RawSession;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.util.Map;
import org.apache.kafka.common.Node;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** A limit is refused in words that name its setting, and the broker goes on. */
class LimitsTest {
  @RegisterExtension static final Rig rig = new Rig();

  private static final MetricsPort metrics = MetricsPort.free();
  private static String servers;

  @BeforeAll
  static void start() throws Exception {
    servers =
        rig.embeddedBroker(
                Map.of(
                    "max.partitions", "4",
                    "max.rings.per.principal", "1",
                    "socket.request.max.bytes", "100000",
                    "metrics.listener", metrics.address()))
            .bootstrapServers();
    penstock("", "topics create t").output();
  }

  @Test
  void partitions() {
    assertThat(penstock("", "topics create wide --partitions 4").error())
        .contains("max.partitions is 4");
    assertThat(penstock("", "topics alter t --partitions 2000000000").error())
        .contains("max.partitions is 4");
    penstock("", "topics create wide --partitions 3").output();
  }

  @Test
  void ringsOfOnePrincipal() {
    try (var client =
            new PenstockClient(Map.of("bootstrap.servers", servers, "penstock.transport", "shm"));
        var holder = client.openWriter(new TopicPartition("t", 0))) {
      holder.append(new byte[1]);
      holder.sync();

      assertThat(penstock("refused\n", "produce t --transport shm").error())
          .contains("max.rings.per.principal=1");
      penstock("fell back\n", "produce t").output();
      assertThat(metrics.valueOf("penstock_fallbacks_total{reason=\"exhausted\"}").orElseThrow())
          .isGreaterThanOrEqualTo(2);
    }
    metrics.await("penstock_connections{transport=\"shm\"}", 0);
    penstock("admitted\n", "produce t --transport shm").output();
    metrics.await("penstock_connections{transport=\"shm\"}", 0);
  }

  /** No budget would bound them, and they would not count as rings. */
  @Test
  void nothingIsLentOnShm() {
    InetSocketAddress address = HostPort.parse(servers).resolve();
    var node = new Node(1, address.getHostString(), address.getPort());
    try (var runtime = new ClientRuntime(Map.of("bootstrap.servers", servers));
        var session = new RawSession(runtime, node, Transport.SHM)) {
      session.ask(new OpenAgentRing(1 << 20, 0), ControlReply.Granted.class);

      assertThat(session.ask(new BorrowRing(1 << 20, 0), ControlReply.class))
          .isInstanceOf(ControlReply.Done.class);
    }
    metrics.await("penstock_connections{transport=\"shm\"}", 0);
  }

  /** As in Kafka, the client sees only a closed connection. The broker's log has the reason. */
  @Test
  void requestSize() throws IOException {
    try (var socket = new Socket()) {
      socket.connect(HostPort.parse(servers).resolve());
      socket.setSoTimeout((int) Machine.patience().toMillis());
      socket.getOutputStream().write(ByteBuffer.allocate(4).putInt(100_001).array());

      assertThat(socket.getInputStream().read()).isEqualTo(-1);
    }
    penstock("x".repeat(90_000), "produce t --transport tcp").output();
  }

  private static Outcome penstock(String input, String words) {
    return Outcome.of(input, false, words, "-b", servers);
  }
}
