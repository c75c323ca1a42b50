package io.penstock.systemtest.resources;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.penstock.broker.Broker;
import io.penstock.client.PartitionReader;
import io.penstock.client.PenstockClient;
import io.penstock.client.Transport;
import io.penstock.link.network.BrokerConnection;
import io.penstock.link.onesided.ControlChannel;
import io.penstock.protocol.control.ControlCodec;
import io.penstock.protocol.control.ControlReply.Connected;
import io.penstock.protocol.control.ControlRequest.Connect;
import io.penstock.protocol.control.Opaque;
import io.penstock.rdma.Endpoint;
import io.penstock.rdma.Fabric;
import io.penstock.rdma.Ledger;
import io.penstock.rdma.RemoteRegion;
import io.penstock.rdma.TransportException;
import io.penstock.systemtest.harness.Child;
import io.penstock.systemtest.harness.Machine;
import io.penstock.systemtest.harness.NeedsJava25;
import io.penstock.systemtest.onesided.Payloads;
import io.penstock.systemtest.onesided.RawSession;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.TimeUnit;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.Uuid;
import org.junit.jupiter.api.Test;

/** However connections end, everything that they held comes back. */
interface LeakScenarios {
  /** The ways to end a connection that do not take a process or a device with them. */
  enum Ending {
    CLEAN_CLOSE,
    ENDPOINT_FIRST,
    SILENCE,
    BAD_ACCESS,
    GARBAGE_IN_RING,
    GARBAGE_REQUEST,
    HALF_SET_UP
  }

  Site site();

  @Test
  default void connectionsEndedInEveryWayLeaveNothingBehind() throws Exception {
    Site site = site();
    int count =
        Integer.getInteger("penstock.connections", site.transport == Transport.SHM ? 400 : 32);
    site.admin
        .createTopics(
            List.of(
                new NewTopic("churn", 1, (short) 1)
                    .configs(Map.of("segment.bytes", "" + 16 * Site.MIB))))
        .all()
        .get();
    var partition = new TopicPartition("churn", 0);
    try (PenstockClient client = site.client(Site.ADMIN)) {
      Payloads.write(client.openWriter(partition), 0, 1, 100);
    }
    Uuid topicId = site.topicId(partition);
    // The broker opens some things for good on first use, such as the device.
    churn(topicId, 1);
    long brokerPid = site.broker.process().pid();
    long ownPid = ProcessHandle.current().pid();
    Footprint broker = Footprint.of(brokerPid);
    Footprint client = Footprint.of(ownPid);
    var brokerLedger = site.report().counts();
    var clientLedger = Ledger.process().snapshot();

    int crashing = Math.min(maxAtOnce(), count / 8);
    Child crowd = site.child(Crowd.class).arguments("" + topicId, "" + crashing).start();
    crowd.awaitStdout("all connected");
    assertThat(site.sessions()).hasSize(crashing);
    assertThatThrownBy(() -> Footprint.of(brokerPid).assertBackTo(broker))
        .as("the footprint shows live sessions")
        .isInstanceOf(AssertionError.class);
    crowd.kill();
    churn(topicId, count - crashing);

    Machine.await("everything to come back")
        .untilAsserted(
            () -> {
              Footprint.of(brokerPid).assertBackTo(broker);
              Footprint.of(ownPid).assertBackTo(client);
            });
    assertThat(site.report().counts()).isEqualTo(brokerLedger);
    assertThat(Ledger.process().snapshot()).isEqualTo(clientLedger);
    assertThat(site.connections("--audit")).containsPattern("queue_pairs +0 +0");
    assertThat(site.broker.log()).contains("it sent no heartbeat in time");
  }

  @Test
  @NeedsJava25
  default void brokerThatShutsDownReleasesItsSessionsWhileItsProcessLives() throws Exception {
    Site site = site();
    var before = Ledger.process().snapshot();
    String transport = site.transport.toString();
    Broker broker = site.rig.embeddedBroker(Map.of("transports", transport + ",tcp"));
    site.rig.createTopic(broker.bootstrapServers(), new NewTopic("t", 1, (short) 1));
    var client =
        site.rig.own(
            new PenstockClient(
                Map.of(
                    "bootstrap.servers",
                    broker.bootstrapServers(),
                    "penstock.transport",
                    transport)));
    Payloads.write(client.openWriter(new TopicPartition("t", 0)), 0, 10, 100);
    PartitionReader reader = client.openReader(new TopicPartition("t", 0), 0);
    Payloads.read(reader, 0, 10, 100);
    assertThat(reader.poll(ignored -> {}, 1)).isZero();

    broker.close();

    // The client is still open, and is not called again.
    Machine.await("both sides to let go")
        .untilAsserted(() -> assertThat(Ledger.process().snapshot()).isEqualTo(before));
  }

  /** On rdma, as many as one principal's share of the smallest pinned budget holds with ease. */
  private int maxAtOnce() {
    return site().transport == Transport.SHM ? 150 : 50;
  }

  private void churn(Uuid topicId, int count) {
    Deque<AutoCloseable> leftToTheBroker = new ArrayDeque<>();
    for (int i = 0; i < count; i++) {
      Ending ending = Ending.values()[i % Ending.values().length];
      leftToTheBroker.add(ending == Ending.HALF_SET_UP ? setUpHalfway(i) : end(ending, topicId));
      if (leftToTheBroker.size() > Ending.values().length * maxAtOnce()) {
        finish(leftToTheBroker.remove());
      }
      if (i % 1000 == 999) {
        System.out.printf("%tT: %,d connections%n", System.currentTimeMillis(), i + 1);
      }
    }
    leftToTheBroker.forEach(LeakScenarios::finish);
    site().awaitNoSessions();
  }

  /** Returns what waits for the connection's end and then frees the client's side. */
  private AutoCloseable end(Ending ending, Uuid topicId) {
    Visitor visitor = site().visitor(Site.ADMIN);
    visitor.work(topicId);
    RawSession session = visitor.session();
    switch (ending) {
      case ENDPOINT_FIRST -> {
        session.endpoint().close();
        session.connection().close();
      }
      case SILENCE -> {
        visitor.fallSilent();
        return () -> awaitEnd(session.connection(), visitor);
      }
      case BAD_ACCESS -> {
        byte[] grant = visitor.firstWindow(visitor.openFeed(topicId)).grant().bytes().clone();
        // Bytes 2 to 9 are the address on rdma, and the grant's number on shm.
        grant[2] ^= (byte) 0x80;
        assertThatThrownBy(() -> session.endpoint().attach(grant).readLong(0))
            .isInstanceOf(TransportException.class);
        // On rdma the broker's queue pair has failed too, and it must notice by itself.
        if (site().transport == Transport.SHM) {
          session.connection().close();
        }
      }
      case GARBAGE_IN_RING -> {
        RemoteRegion ring = session.openRing(Visitor.RING_BYTES);
        byte[] noise = new byte[256];
        new Random(1).nextBytes(noise);
        try {
          session.publish(ring, ByteBuffer.wrap(noise), noise.length);
        } catch (TransportException ignored) {
          // The broker has hung up already.
        }
      }
      case GARBAGE_REQUEST -> {
        var ignored =
            session
                .connection()
                .send(
                    BrokerConnection.CONTROL_API_KEY,
                    ControlCodec.VERSION,
                    ByteBuffer.wrap(new byte[] {-1, -1, -1}));
      }
      default -> session.connection().close();
    }
    finish(() -> awaitEnd(session.connection(), visitor));
    return () -> {};
  }

  /** Gets the broker's answer and never uses it, then leaves or falls silent. */
  private AutoCloseable setUpHalfway(int turn) {
    Site site = site();
    BrokerConnection connection = site.runtime(Site.ADMIN).dialer().connect(site.node()).join();
    var transport = Fabric.valueOf(site.transport.name());
    try (Endpoint endpoint = Endpoint.open(transport, connection.localAddress().getAddress())) {
      var connect = new Connect(site.transport.toString(), new Opaque(endpoint.offer()));
      new ControlChannel(connection).ask(connect, Connected.class).join();
    }
    if (turn % 2 == 0) {
      connection.close();
    }
    return () -> awaitEnd(connection, connection);
  }

  private static void awaitEnd(BrokerConnection connection, AutoCloseable owner) throws Exception {
    try (owner) {
      connection.closed().get(Machine.patience().toMillis(), TimeUnit.MILLISECONDS);
    }
  }

  private static void finish(AutoCloseable step) {
    try {
      step.close();
    } catch (Exception e) {
      throw new AssertionError("A connection did not end", e);
    }
  }
}
