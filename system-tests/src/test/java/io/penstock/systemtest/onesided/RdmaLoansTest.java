package io.penstock.systemtest.onesided;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.penstock.client.PartitionWriter;
import io.penstock.client.PenstockClient;
import io.penstock.client.Transport;
import io.penstock.client.runtime.ClientRuntime;
import io.penstock.link.onesided.ControlChannel;
import io.penstock.protocol.control.ControlReply;
import io.penstock.protocol.control.ControlReply.Client;
import io.penstock.protocol.control.ControlReply.Done;
import io.penstock.protocol.control.ControlReply.Granted;
import io.penstock.protocol.control.ControlReply.Report;
import io.penstock.protocol.control.ControlRequest.BorrowRing;
import io.penstock.protocol.control.ControlRequest.Describe;
import io.penstock.protocol.control.ControlRequest.Heartbeat;
import io.penstock.protocol.control.ControlRequest.OpenAgentRing;
import io.penstock.protocol.ring.RingLayout;
import io.penstock.rdma.RdmaTest;
import io.penstock.systemtest.harness.BrokerProcess;
import io.penstock.systemtest.harness.Machine;
import io.penstock.systemtest.harness.Rig;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.common.Node;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Lent rings come back, and open no way round a limit. The budget has room for three full ones. */
@RdmaTest
@Tag("long")
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class RdmaLoansTest {
  private static final int MIB = 1 << 20;
  private static final int MAX_RINGS = 8;
  private static final int LARGE = 200_000;
  private static final OpenAgentRing OPEN = new OpenAgentRing(RingLayout.SMALL_BYTES, 0);
  private static final BorrowRing BORROW = new BorrowRing(MIB, 0);

  @RegisterExtension final Rig rig = new Rig();

  private BrokerProcess broker;
  private ClientRuntime runtime;
  private Node node;
  private ControlChannel control;

  @BeforeAll
  void startBroker() {
    broker = rig.broker().offer(Transport.RDMA);
    broker.set("rdma.pinned.bytes", 16 * MIB).set("max.rings.per.principal", MAX_RINGS);
    broker.set("onesided.heartbeat.timeout.ms", 6000).start();
    runtime = rig.own(new ClientRuntime(broker.clientSettings()));
    node = new Node(broker.id(), broker.host(), broker.port());
    control = new ControlChannel(runtime.dialer().connect(node).join());
  }

  @BeforeEach
  void awaitNoSessions() {
    Machine.await("earlier sessions to end").until(() -> pinnedBytes().isEmpty());
  }

  @Test
  void aClientThatIgnoresARecallLosesItsSessionAndTheOthersKeepTheirs() {
    List<RawSession> sessions = new ArrayList<>();
    try {
      RawSession last;
      do {
        last = session();
        sessions.add(last);
        last.ask(OPEN, Granted.class);
        sessions.forEach(RdmaLoansTest::beat);
      } while (last.ask(BORROW, ControlReply.class) instanceof Granted);

      Machine.await("the broker to take a loan back")
          .until(
              () -> {
                sessions.forEach(RdmaLoansTest::beat);
                return broker.log().contains("a recalled ring");
              });

      assertThat(pinnedBytes()).hasSize(sessions.size() - 1);
      last.ask(BORROW, Granted.class);
    } finally {
      sessions.forEach(RawSession::close);
    }
  }

  @Test
  void aLoanThatOutlivesItsSessionsOwnRingCountsInItsPlace() {
    try (RawSession borrower = session();
        RawSession other = session()) {
      int own = borrower.ask(OPEN, Granted.class).lease();
      borrower.ask(BORROW, Granted.class);
      borrower.ask(new Heartbeat(List.of(own)), Done.class);

      assertThatThrownBy(() -> borrower.ask(BORROW, Granted.class))
          .hasMessageContaining("beside the session's own");
      for (int ring = 1; ring < MAX_RINGS; ring++) {
        other.ask(OPEN, Granted.class);
      }
      assertThatThrownBy(() -> other.ask(OPEN, Granted.class))
          .hasMessageContaining("max.rings.per.principal");
    }
  }

  @Test
  void askingAllAtOnceGetsOneLoanAndLeavingMeanwhileKeepsNone() {
    for (int round = 0; round < 6; round++) {
      try (RawSession leaver = session()) {
        leaver.ask(OPEN, Granted.class);
        var _ = new ControlChannel(leaver.connection()).ask(BORROW, Granted.class);
        beat(leaver);
      }
    }
    awaitNoSessions();

    try (RawSession greedy = session()) {
      greedy.ask(OPEN, Granted.class);
      List<CompletableFuture<Integer>> lentBytes = new ArrayList<>();
      for (int i = 0; i < 4; i++) {
        var answer = new ControlChannel(greedy.connection()).ask(BORROW, Granted.class);
        lentBytes.add(answer.handle((granted, _) -> granted == null ? 0 : granted.lengthBytes()));
      }

      assertThat(lentBytes.stream().map(CompletableFuture::join))
          .containsExactly(RingLayout.DATA + MIB, 0, 0, 0);
    }
  }

  @Test
  void anIdleWriterGivesBackALoanWhoseAnswersItHasYetToTake() {
    broker.createTopic("idle", 1, Map.of());
    var partition = new TopicPartition("idle", 0);
    try (var client = new PenstockClient(broker.clientSettings(Transport.RDMA))) {
      PartitionWriter writer = client.openWriter(partition);
      long[] next = {0};
      Machine.await("a loan")
          .until(
              () -> {
                Payloads.write(writer, next[0], next[0] += 4, LARGE);
                return hasLoan();
              });
      Payloads.write(writer, next[0], next[0] += 4, LARGE);

      broker.freeze();
      try {
        writer.append(Payloads.of(next[0]++, LARGE));
        writer.flush();
      } finally {
        broker.thaw();
      }
      Machine.await("the loan to go back").until(() -> !hasLoan());

      assertThat(writer.acknowledgedCount()).isEqualTo(next[0] - 1);
      assertThat(writer.poll()).as("unacknowledged").isZero();
      Payloads.read(client.openReader(partition, 0), 0, next[0], LARGE);
    }
  }

  private RawSession session() {
    return new RawSession(runtime, node, Transport.RDMA);
  }

  private static void beat(RawSession session) {
    var channel = new ControlChannel(session.connection());
    channel.ask(new Heartbeat(List.of()), Done.class).exceptionally(_ -> null).join();
  }

  private boolean hasLoan() {
    return pinnedBytes().stream().anyMatch(bytes -> bytes > MIB);
  }

  private List<Long> pinnedBytes() {
    return control.ask(new Describe(false), Report.class).join().clients().stream()
        .filter(client -> client.transport().equals("rdma"))
        .map(Client::pinnedBytes)
        .toList();
  }
}
