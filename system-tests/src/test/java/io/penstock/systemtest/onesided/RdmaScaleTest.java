package io.penstock.systemtest.onesided;

import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.client.PenstockProducer;
import io.penstock.client.Transport;
import io.penstock.client.runtime.ClientRuntime;
import io.penstock.link.Feed;
import io.penstock.link.network.Dialer;
import io.penstock.link.onesided.ControlChannel;
import io.penstock.link.onesided.OneSidedConnector;
import io.penstock.protocol.control.ControlReply.Client;
import io.penstock.protocol.control.ControlReply.Report;
import io.penstock.protocol.control.ControlRequest.Describe;
import io.penstock.protocol.record.Batch;
import io.penstock.rdma.KernelCounts;
import io.penstock.rdma.RdmaTest;
import io.penstock.systemtest.harness.BrokerProcess;
import io.penstock.systemtest.harness.Machine;
import io.penstock.systemtest.harness.Rig;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import java.util.zip.CRC32C;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.Node;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.serialization.ByteArraySerializer;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.RegisterExtension;

/** The default pinned budget, with everyone at once. */
@RdmaTest
@Tag("long")
class RdmaScaleTest {
  private static final int COUNT = Integer.getInteger("penstock.scale", 1000);
  private static final String TOPIC = "wide";
  private static final int RECORDS = 4;
  private static final int RECORD_BYTES = 30_000;
  private static final int MIN_WINDOW_BYTES = 16 << 10;

  @RegisterExtension final Rig rig = new Rig();

  @Test
  @Timeout(value = 25, unit = TimeUnit.MINUTES) // It takes about eight in the guest.
  void aThousandPartitionsAndReadersHaveWindowsBesideAThousandProducers() throws Exception {
    BrokerProcess broker = rig.broker().offer(Transport.RDMA);
    broker
        .set("onesided.heartbeat.timeout.ms", 600_000)
        .start()
        .createTopic(TOPIC, COUNT, Map.of());
    fill(broker);
    Uuid topicId =
        broker.admin().describeTopics(List.of(TOPIC)).allTopicNames().get().get(TOPIC).topicId();
    Dialer dialer = rig.own(new ClientRuntime(broker.clientSettings())).dialer();
    var node = new Node(broker.id(), broker.host(), broker.port());

    var connector = new OneSidedConnector(io.penstock.link.Transport.RDMA, dialer);
    List<AutoCloseable> links = new ArrayList<>();
    IntStream.range(0, COUNT)
        .forEach(_ -> links.add(rig.own(connector.openWriteLink(node).join())));
    SteppedLink wide = rig.own(new SteppedLink(dialer, node));
    links.add(wide);
    List<Feed> feeds = IntStream.range(0, COUNT).mapToObj(i -> open(wide, topicId, i, 0)).toList();
    feeds.forEach(feed -> check(wide, feed, 0));
    for (int i = 0; i < COUNT; i++) {
      SteppedLink link = rig.own(new SteppedLink(dialer, node));
      links.add(link);
      check(link, open(link, topicId, i, RECORDS - 1), RECORDS - 1);
    }

    List<Client> sessions = sessions(dialer, node);
    assertThat(sessions).hasSize(2 * COUNT + 1);
    assertThat(sessions)
        .as("with a ring or a window")
        .allMatch(s -> s.pinnedBytes() > MIN_WINDOW_BYTES);
    assertThat(sessions).anyMatch(s -> s.pinnedBytes() > (long) COUNT * 4 * MIN_WINDOW_BYTES);
    for (int offset = 1; offset < RECORDS; offset++) {
      for (Feed feed : feeds) {
        check(wide, feed, offset);
      }
    }
    System.out.printf(
        "%d sessions hold %d MiB, counting a shared window for each%n",
        sessions.size(), sessions.stream().mapToLong(Client::pinnedBytes).sum() >> 20);

    for (AutoCloseable link : links) {
      link.close();
    }
    awaitNoVerbsObjects(broker);
  }

  static void awaitNoVerbsObjects(BrokerProcess broker) {
    Machine.await("the kernel to count nothing for the broker")
        .untilAsserted(
            () ->
                assertThat(KernelCounts.ofProcess(broker.process().pid()))
                    .isEqualTo(new KernelCounts(0, 0, 0, 0)));
  }

  private static void fill(BrokerProcess broker) {
    Map<String, Object> settings = broker.clientSettings(Transport.RDMA);
    try (var producer =
        new PenstockProducer<>(settings, new ByteArraySerializer(), new ByteArraySerializer())) {
      for (int offset = 0; offset < RECORDS; offset++) {
        for (int i = 0; i < COUNT; i++) {
          var _ = producer.send(new ProducerRecord<>(TOPIC, i, null, new byte[RECORD_BYTES]));
        }
        producer.flush();
      }
    }
  }

  private static Feed open(SteppedLink link, Uuid topicId, int partition, long offset) {
    return link.open(new TopicPartition(TOPIC, partition), topicId, offset);
  }

  private static void check(SteppedLink link, Feed feed, long offset) {
    link.awaitBatch(feed);
    assertThat(Batch.isIntact(feed.buffer(), feed.position(), feed.sizeBytes(), new CRC32C()))
        .isTrue();
    assertThat(Batch.baseOffset(feed.buffer(), feed.position())).isEqualTo(offset);
  }

  private static List<Client> sessions(Dialer dialer, Node node) {
    try (var connection = dialer.connect(node).join()) {
      Report report = new ControlChannel(connection).ask(new Describe(false), Report.class).join();
      return report.clients().stream().filter(c -> c.transport().equals("rdma")).toList();
    }
  }
}
