package io.penstock.systemtest.onesided;

import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.client.PartitionWriter;
import io.penstock.client.PenstockClient;
import io.penstock.client.Transport;
import io.penstock.client.runtime.ClientRuntime;
import io.penstock.link.onesided.ControlChannel;
import io.penstock.protocol.control.ControlReply.Client;
import io.penstock.protocol.control.ControlReply.Report;
import io.penstock.protocol.control.ControlRequest.Describe;
import io.penstock.rdma.Ledger;
import io.penstock.rdma.RdmaTest;
import io.penstock.rdma.WorkCounts;
import io.penstock.rdma.WorkCounts.Work;
import io.penstock.systemtest.harness.BrokerProcess;
import io.penstock.systemtest.harness.Machine;
import io.penstock.systemtest.harness.Rig;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.common.Node;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.extension.RegisterExtension;

/**
 * What writing costs on rdma, in work requests and in pinned memory. The budget is a MiB for each
 * of {@code penstock.producers}, so 1,024 of them test the default.
 */
@RdmaTest
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class RdmaWritesTest {
  private static final int PRODUCERS = Integer.getInteger("penstock.producers", 24);
  private static final int MIB = 1 << 20;
  private static final int IDLE_BYTES = 100 * 1024;

  /** A record that fills a batch of 256 KiB by itself. */
  private static final int LARGE = 262_000;

  @RegisterExtension final Rig rig = new Rig();

  private BrokerProcess broker;
  private ControlChannel control;

  @BeforeAll
  void startBroker() {
    broker = rig.broker().offer(Transport.RDMA).set("rdma.pinned.bytes", (long) PRODUCERS * MIB);
    broker.start();
    var runtime = new ClientRuntime(broker.clientSettings());
    var node = new Node(broker.id(), broker.host(), broker.port());
    control = new ControlChannel(rig.own(runtime).dialer().connect(node).join());
  }

  @Test
  void aBatchIsOnePostWithNoReadAndNoWaitOnARingThatIsLargeOnlyWhileBusy() {
    TopicPartition partition = create("counted");
    try (PenstockClient client = client()) {
      PartitionWriter writer = client.openWriter(partition);
      Payloads.write(writer, 0, 1, LARGE / 8);
      long idleBytes = Ledger.process().count(Ledger.Item.PINNED_BYTES);
      long next = growRing(writer, 1);

      int batches = 24; // Six laps.
      Map<Work, Long> before = work();
      Payloads.write(writer, next, next + batches, LARGE);
      Map<Work, Long> spent = work();
      spent.replaceAll((kind, count) -> count - before.get(kind));

      assertThat(spent)
          .containsEntry(Work.POST_CALLS, (long) batches)
          .containsEntry(Work.WRITES_WITH_IMMEDIATE, (long) batches)
          .containsEntry(Work.READS, 0L)
          .containsEntry(Work.ATOMICS, 0L)
          .containsEntry(Work.WAITS, 0L);
      assertThat(spent.get(Work.WRITES)).as("a second request for each wrap").isBetween(5L, 6L);

      Machine.await("both sides to unpin the large ring, with no call by the writer")
          .untilAsserted(
              () -> {
                assertThat(pinnedBytes()).singleElement().matches(bytes -> bytes <= IDLE_BYTES);
                assertThat(Ledger.process().count(Ledger.Item.PINNED_BYTES))
                    .isLessThanOrEqualTo(idleBytes);
              });
      Payloads.write(writer, next + batches, next + batches + 2, LARGE);
      Payloads.read(client.openReader(partition, 1), 1, next + batches + 2, LARGE);
    }
  }

  @Test
  void aFrozenBrokerMakesNoWriterWaitAndBreaksNoConnection() {
    TopicPartition partition = create("frozen");
    try (PenstockClient client = client(Map.of("enable.idempotence", false, "batch.size", 0))) {
      PartitionWriter writer = client.openWriter(partition);
      Payloads.write(writer, 0, 1, 100);
      List<Client> sessions = sessions();
      Map<Work, Long> before = work();

      broker.freeze();
      try {
        for (int offset = 1; offset < 200; offset++) {
          writer.append(Payloads.of(offset, 100));
          writer.flush();
        }
      } finally {
        broker.thaw();
      }
      Payloads.write(writer, 200, 201, 100);

      assertThat(work())
          .containsEntry(Work.WAITS, before.get(Work.WAITS))
          .containsEntry(Work.READS, before.get(Work.READS));
      assertThat(sessions.stream().map(Client::address))
          .containsAll(sessions().stream().map(Client::address).toList());
      Payloads.read(client.openReader(partition, 0), 0, 201, 100);
    }
  }

  @Test
  void producersKeepATenthOfTheBudgetAndBusyOnesShareAQuarter() {
    TopicPartition partition = create("crowd");
    List<PartitionWriter> writers = new ArrayList<>();
    long next = 0;
    try (PenstockClient client = client()) {
      for (; next < PRODUCERS; next++) {
        PartitionWriter writer = client.openWriter(partition);
        Payloads.write(writer, next, next + 1, 100);
        writers.add(writer);
      }
      assertThat(pinnedBytes()).hasSize(PRODUCERS).allMatch(bytes -> bytes <= IDLE_BYTES);

      // Together they want more than there is, and each has its turn however the loans move.
      for (int round = 0; round < 2; round++) {
        for (PartitionWriter writer : writers) {
          Payloads.write(writer, next, ++next, LARGE / 3);
        }
        assertThat(pinnedBytes().stream().mapToLong(bytes -> bytes).sum())
            .isLessThan((long) PRODUCERS * (IDLE_BYTES + MIB / 4));
      }
      assertThat(pinnedBytes()).hasSize(PRODUCERS);
      Payloads.read(client.openReader(partition, PRODUCERS), PRODUCERS, next, LARGE / 3);
    }
  }

  /** Writes until the writer uses a ring of the full size, and returns the next offset. */
  private long growRing(PartitionWriter writer, long from) {
    long[] next = {from};
    Machine.await("a large ring")
        .until(
            () -> {
              boolean lent = pinnedBytes().stream().anyMatch(bytes -> bytes > MIB);
              long posts = WorkCounts.process().count(Work.POST_CALLS);
              Payloads.write(writer, next[0], ++next[0], LARGE);
              return lent && WorkCounts.process().count(Work.POST_CALLS) == posts + 1;
            });
    return next[0];
  }

  private static Map<Work, Long> work() {
    Map<Work, Long> counts = new EnumMap<>(Work.class);
    for (Work kind : Work.values()) {
      counts.put(kind, WorkCounts.process().count(kind));
    }
    return counts;
  }

  private List<Client> sessions() {
    return control.ask(new Describe(false), Report.class).join().clients().stream()
        .filter(client -> client.transport().equals("rdma"))
        .toList();
  }

  private List<Long> pinnedBytes() {
    return sessions().stream().map(Client::pinnedBytes).toList();
  }

  private TopicPartition create(String topic) {
    Machine.await("earlier sessions to end").until(() -> sessions().isEmpty());
    broker.createTopic(topic, 1, Map.of());
    return new TopicPartition(topic, 0);
  }

  private PenstockClient client() {
    return client(Map.of());
  }

  private PenstockClient client(Map<String, Object> more) {
    Map<String, Object> settings = broker.clientSettings(Transport.RDMA);
    settings.putAll(more);
    return new PenstockClient(settings);
  }
}
