package io.penstock.systemtest.onesided;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.penstock.client.PartitionReader;
import io.penstock.client.PartitionWriter;
import io.penstock.client.PenstockClient;
import io.penstock.client.PenstockProducer;
import io.penstock.client.RecordHandler;
import io.penstock.client.Transport;
import io.penstock.client.runtime.ClientRuntime;
import io.penstock.link.Feed;
import io.penstock.link.FeedRequest;
import io.penstock.link.ReadLink;
import io.penstock.link.onesided.OneSidedConnector;
import io.penstock.protocol.ring.Ack;
import io.penstock.protocol.ring.Frame;
import io.penstock.protocol.ring.RingLayout;
import io.penstock.rdma.Outlet;
import io.penstock.rdma.RemoteRegion;
import io.penstock.systemtest.harness.BrokerProcess;
import io.penstock.systemtest.harness.Child;
import io.penstock.systemtest.harness.Machine;
import io.penstock.systemtest.harness.Rig;
import io.penstock.systemtest.harness.Threads;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.FutureTask;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.admin.RecordsToDelete;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.Node;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.errors.RecordTooLargeException;
import org.apache.kafka.common.serialization.ByteArraySerializer;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.extension.RegisterExtension;

/** What the one-sided path promises, on whichever transport a subclass names. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
abstract class OneSidedLog {
  private static final int MIB = 1 << 20;
  private static final int WINDOW_BYTES = 4 * MIB;

  @RegisterExtension final Rig rig = new Rig();

  private final Transport transport;
  private BrokerProcess broker;
  CountingProxy proxy;
  private Admin admin;

  OneSidedLog(Transport transport) {
    this.transport = transport;
  }

  @BeforeAll
  void startBroker() {
    broker = rig.broker().offer(transport).set("rdma.window.bytes", WINDOW_BYTES);
    broker.set("log.cleaner.backoff.ms", 200).set("log.retention.check.interval.ms", 200);
    proxy = rig.own(new CountingProxy(broker.port()));
    broker.set("advertised.listeners", "PLAINTEXT://" + proxy.address()).start();
    admin = broker.admin();
  }

  @Test
  void backlogCostsOneGrantPerWindowAndNoRequestPerBatch() {
    // A window is a segment on shm; give rdma the same, so that both have three and a tail.
    TopicPartition partition = create("backlog", Map.of("segment.bytes", "" + WINDOW_BYTES));
    try (PenstockClient writing = client(Map.of("batch.size", 8192))) {
      Payloads.write(writing.openWriter(partition), 0, 12_500, 1000);
    }
    PartitionReader reader = client(Map.of()).openReader(partition, 0);
    proxy.reset();
    Payloads.read(reader, 0, 12_500, 1000);

    assertThat(reader.transport()).contains(transport);
    Map<String, Integer> requests = proxy.counts();
    assertThat(requests).doesNotContainKey("Fetch");
    int grants = requests.getOrDefault("Locate", 0) + requests.getOrDefault("GrantWindow", 0);
    assertThat(grants).as("grants for four windows among %s", requests).isEqualTo(4);
    assertThat(requests.values().stream().mapToInt(count -> count).sum())
        .as("requests of all kinds for over 1,500 batches: %s", requests)
        .isLessThan(25);
  }

  @Test
  void readerGoesOnWithWhatItWasGrantedWhileTheBrokerIsFrozen() {
    TopicPartition partition = create("frozen", Map.of("segment.bytes", "" + WINDOW_BYTES));
    PenstockClient client = client(Map.of("batch.size", 16_384));
    Payloads.write(client.openWriter(partition), 0, 4500, 1000);
    PartitionReader reader = client.openReader(partition, 0);
    Payloads.read(reader, 0, 1, 1000);

    broker.freeze();
    try {
      Payloads.read(reader, 1, 4000, 1000);
    } finally {
      broker.thaw();
    }
    Payloads.read(reader, 4000, 4500, 1000);
  }

  @Test
  void producerKilledInMidBatchLeavesNoHoleAndStallsNoOne() throws Exception {
    TopicPartition partition = create("half", Map.of());
    PenstockClient client = client(Map.of());
    PartitionWriter writer = client.openWriter(partition);
    PartitionReader reader = client.openReader(partition, 0);
    Payloads.write(writer, 0, 10, 100);

    Child half =
        rig.java(HalfBatchWriter.class, broker.host(), "" + broker.port(), transport.name())
            .arguments(topicId(partition).toString())
            .start()
            .awaitStdout("in mid-batch");
    Payloads.write(writer, 10, 20, 100);
    Payloads.read(reader, 0, 20, 100);
    half.kill();

    Payloads.write(writer, 20, 30, 100);
    Payloads.read(reader, 20, 30, 100);
    assertThat(reader.highWatermark()).isEqualTo(30);
  }

  @Test
  void garbageInARingClosesThatConnectionAlone() throws Exception {
    TopicPartition partition = create("garbage", Map.of());
    PenstockClient client = client(Map.of());
    PartitionWriter writer = client.openWriter(partition);
    PartitionReader reader = client.openReader(partition, 0);
    Payloads.write(writer, 0, 1, 100);
    Payloads.read(reader, 0, 1, 100);
    proxy.reset();

    byte[] noise = new byte[4096];
    new Random(1).nextBytes(noise);
    ByteBuffer valid = Frames.ofRecord(topicId(partition), new byte[100]);
    ByteBuffer flipped = Frames.ofRecord(topicId(partition), new byte[100]);
    flipped.put(flipped.limit() - 5, (byte) 1);
    var secondPart = new Frame();
    secondPart.setIdPart(0, 5, 10);
    var nameless = new Frame();
    nameless.setEnd(1, (short) 0, true);
    record Garbage(String reason, ByteBuffer bytes, long count) {}
    List<Garbage> cases =
        List.of(
            new Garbage("a damaged header", ByteBuffer.wrap(noise), 4096),
            new Garbage("a damaged batch", flipped, flipped.limit()),
            new Garbage("out of turn", secondPart.bytes(), Frame.HEADER_BYTES),
            new Garbage("has no id", nameless.bytes(), Frame.HEADER_BYTES),
            new Garbage("part of a frame", valid, Frame.HEADER_BYTES + 1));

    var runtime = rig.own(new ClientRuntime(broker.clientSettings()));
    for (Garbage garbage : cases) {
      try (var raw =
          new RawSession(runtime, new Node(1, broker.host(), broker.port()), transport)) {
        raw.publish(raw.openRing(4096), garbage.bytes(), garbage.count());
        Machine.await("the connection to close").until(raw.connection().closed()::isDone);
        broker.process().awaitStderr(garbage.reason());
      }
    }
    try (var raw = new RawSession(runtime, new Node(1, broker.host(), broker.port()), transport)) {
      // An outlet that takes the ring for twice its size.
      Outlet outlet = raw.openRing(4096).openOutlet(RingLayout.DATA - 4096);
      outlet.publish(4097);
      outlet.flush();
      broker.process().awaitStderr("more than it has room for");
    }
    if (transport == Transport.SHM) { // On rdma a count can only be added to.
      try (var raw =
          new RawSession(runtime, new Node(1, broker.host(), broker.port()), transport)) {
        raw.publish(raw.openRing(4096), valid, -1);
        broker.process().awaitStderr("less than it did before");
      }
    }

    Payloads.write(writer, 1, 2, 100);
    Payloads.read(reader, 1, 2, 100);
    assertThat(proxy.counts()).as("the others' requests").doesNotContainKey("Connect");
  }

  @Test
  void oneRingCarriesThePartitionsOfEveryAgentAndAnswersInOrder() throws Exception {
    admin.createTopics(List.of(new NewTopic("hops", Rig.AGENTS, (short) 1))).all().get();
    Uuid topicId = topicId(new TopicPartition("hops", 0));
    int batches = 4 * Rig.AGENTS;
    ByteBuffer frames = ByteBuffer.allocate(4096);
    for (int i = 0; i < batches; i++) {
      frames.put(Frames.ofRecord(topicId, i % Rig.AGENTS, Payloads.of(i / Rig.AGENTS, 100)));
    }

    var runtime = rig.own(new ClientRuntime(broker.clientSettings()));
    try (var raw = new RawSession(runtime, new Node(1, broker.host(), broker.port()), transport)) {
      RemoteRegion ring = raw.openRing(4096);
      raw.publish(ring, frames.flip(), frames.limit());

      var ack = new Ack();
      ByteBuffer feedback = ByteBuffer.allocateDirect(RingLayout.DATA);
      for (int i = 0; i < batches; i++) {
        int number = i;
        Machine.await("answer " + number)
            .until(
                () -> {
                  ring.copyTo(0, RingLayout.DATA, feedback, 0);
                  return ack.readFrom(feedback, RingLayout.ackPosition(number), number);
                });
        assertThat(ack.errorCode()).isZero();
        assertThat(ack.baseOffset()).isEqualTo(i / Rig.AGENTS);
      }
    }
  }

  @Test
  void producerHasARingForEachAgentAndKeepsOrderThroughTheWorkers() throws Exception {
    var recoded = Map.of("compression.type", "zstd");
    List<NewTopic> topics =
        List.of(
            new NewTopic("plain", Rig.AGENTS, (short) 1),
            new NewTopic("recoded", Rig.AGENTS, (short) 1).configs(recoded));
    admin.createTopics(topics).all().get();
    List<TopicPartition> partitions = new ArrayList<>();
    for (int i = 0; i < 2 * Rig.AGENTS; i++) {
      partitions.add(new TopicPartition(topics.get(i % 2).name(), i / 2));
    }
    Map<String, Object> settings = broker.clientSettings(transport);
    // Without sequence numbers, which would put right what the broker had reordered.
    settings.putAll(Map.of("enable.idempotence", false, "batch.size", 2048, "linger.ms", 0));
    proxy.reset();

    var bytes = new ByteArraySerializer();
    try (var producer = new PenstockProducer<>(settings, bytes, bytes)) {
      for (int offset = 0; offset < 300; offset++) {
        for (TopicPartition to : partitions) {
          var ignored =
              producer.send(
                  new ProducerRecord<>(to.topic(), to.partition(), null, Payloads.of(offset, 500)));
        }
      }
    }

    // The first ring is given back if the first batch is for another agent.
    assertThat(proxy.counts().get("OpenAgentRing")).isBetween(Rig.AGENTS - 1, Rig.AGENTS);
    PenstockClient client = client(Map.of());
    partitions.forEach(partition -> Payloads.read(client.openReader(partition, 0), 0, 300, 500));
  }

  @Test
  void batchLargerThanTheRingGoesThroughUpToTheTopicsLimit() {
    TopicPartition partition = create("large", Map.of("max.message.bytes", "" + 3 * MIB));
    PenstockClient client = client(Map.of("max.request.size", 8 * MIB));
    Payloads.write(client.openWriter(partition), 0, 2, 5 * MIB / 2);

    PartitionWriter refused = client.openWriter(partition);
    assertThatThrownBy(() -> Payloads.write(refused, 2, 3, 3 * MIB))
        .isInstanceOf(RecordTooLargeException.class);

    Payloads.write(client.openWriter(partition), 2, 3, 100);
    PartitionReader reader = client.openReader(partition, 0);
    Payloads.read(reader, 0, 2, 5 * MIB / 2);
    Payloads.read(reader, 2, 3, 100);
  }

  @Test
  void readerStartsAtAnyOffsetAndFollowsRollsAsTheyHappen() {
    TopicPartition partition = create("rolls", Map.of("segment.bytes", "" + MIB));
    PenstockClient client = client(Map.of("batch.size", 50_000));
    PartitionWriter writer = client.openWriter(partition);
    PartitionReader tail = client.openReader(partition, PartitionReader.LATEST);
    for (int from = 0; from < 3500; from += 700) {
      Payloads.write(writer, from, from + 700, 1000);
      Payloads.read(tail, from, from + 700, 1000);
    }

    for (long offset : new Random(2).longs(8, 0, 3400).toArray()) {
      tail.seek(offset);
      Payloads.read(tail, offset, offset + 100, 1000);
    }
  }

  @Test
  void readerThatSeeksOrClosesInMidBacklogKeepsItsLink() {
    TopicPartition partition = create("midway", Map.of());
    PenstockClient client = client(Map.of("batch.size", 100_000));
    Payloads.write(client.openWriter(partition), 0, 1000, 10_000);
    PartitionReader reader = client.openReader(partition, 0);
    Payloads.read(reader, 0, 250, 10_000);
    proxy.reset();

    // On rdma each of these leaves reads under way, some of them in the next window.
    for (long offset : new long[] {600, 300, 0, 700}) {
      reader.seek(offset);
      Payloads.read(reader, offset, offset + 150, 10_000);
    }
    assertThat(proxy.counts()).doesNotContainKeys("Connect", "Fetch");

    reader.close();
    Payloads.read(client.openReader(partition, 0), 0, 1000, 10_000);
  }

  @Test
  void feedClosedWhileManyAreOpeningHarmsNoOther() throws Exception {
    // More than a link asks for at once, so that the request for their table has to queue.
    int count = 140;
    admin.createTopics(List.of(new NewTopic("many", count, (short) 1))).all().get();
    var last = new TopicPartition("many", count - 1);
    Payloads.write(client(Map.of()).openWriter(last), 0, 1, 100);
    Uuid topicId = topicId(last);

    try (ReadLink link = openReadLink(broker.port())) {
      List<Feed> feeds = new ArrayList<>();
      for (int i = 0; i < count; i++) {
        feeds.add(
            link.open(
                new FeedRequest(new TopicPartition("many", i), topicId, 0, -1, null), () -> {}));
      }
      Machine.await("the first answer").until(() -> !link.armWakeup(() -> {}));
      link.poll();
      feeds.get(0).close();

      Machine.await("the last feed's batch")
          .until(
              () -> {
                link.poll();
                return feeds.get(feeds.size() - 1).next();
              });
    }
  }

  @Test
  void sleepingReaderIsWokenByASleepingBroker() throws Exception {
    TopicPartition partition = create("asleep", Map.of());
    PenstockClient client = client(Map.of());
    PartitionWriter writer = client.openWriter(partition);
    PartitionReader reader = client.openReader(partition, 0);
    for (int i = 0; i < 3; i++) {
      int offset = i;
      var read = new FutureTask<Void>(() -> Payloads.read(reader, offset, offset + 1, 100), null);
      var thread = new Thread(read);
      thread.start();
      Machine.await("the reader to sleep").until(() -> Threads.isAsleep(thread));
      Payloads.write(writer, offset, offset + 1, 100);
      read.get();
    }
  }

  @Test
  void readerOfACompactedLogCrossesItsGaps() {
    TopicPartition partition =
        create(
            "compacted",
            Map.of(
                "cleanup.policy", "compact",
                "segment.bytes", "" + MIB,
                "min.cleanable.dirty.ratio", "0"));
    PenstockClient client = client(Map.of("batch.size", 20_000));
    PartitionWriter writer = client.openWriter(partition);
    for (int offset = 0; offset < 3300; offset++) {
      byte[] key = {(byte) (offset % 500 == 7 ? 1 + offset / 500 : 0)};
      writer.append(System.currentTimeMillis(), key, Payloads.of(offset, 1000));
    }
    writer.sync();

    PartitionReader reader = client.openReader(partition, 0);
    Machine.await("compaction")
        .untilAsserted(
            () -> {
              List<Long> offsets = new ArrayList<>();
              reader.seek(0);
              while (reader.position() < 3300) {
                reader.poll(record -> offsets.add(record.offset()), 5000, Machine.patience());
              }
              assertThat(offsets).isSorted().doesNotHaveDuplicates().endsWith(3299L);
              assertThat(offsets).startsWith(7L, 507L, 1007L, 1507L, 2007L, 2507L);
            });
  }

  @Test
  void handlerThatSeeksKeepsItsRecordWhileTheSegmentIsDeleted() {
    TopicPartition partition = create("seeking", Map.of("segment.bytes", "" + MIB));
    PenstockClient client = client(Map.of("batch.size", 20_000));
    Payloads.write(client.openWriter(partition), 0, 150, 10_000);
    PartitionReader reader = client.openReader(partition, 0);
    byte[] inPlace = new byte[10_000];

    RecordHandler handler =
        record -> {
          deleteBefore(partition, 149);
          Machine.await("the first segment to go").until(() -> segmentCount("seeking") == 1);
          record.buffer().get(record.valuePosition(), inPlace);
          assertThat(inPlace).isEqualTo(Payloads.of(0, 10_000));
          reader.seek(149);
          assertThat(record.value()).isEqualTo(inPlace);
        };

    assertThat(reader.poll(handler, 1, Machine.patience())).isOne();
    Payloads.read(reader, 149, 150, 10_000);
  }

  @Test
  void nothingBeforeTheBatchThatHoldsTheLogStartIsShown() {
    TopicPartition partition = create("cut", Map.of("segment.bytes", "" + WINDOW_BYTES));
    PenstockClient client = client(Map.of());
    PartitionWriter writer = client.openWriter(partition);
    writer.append("a deleted secret".getBytes(ISO_8859_1));
    writer.sync();
    Payloads.write(writer, 1, 40, 100);
    // Batches that are larger than a copy, and that straddle two.
    Payloads.write(writer, 40, 42, 600_000);
    Payloads.write(writer, 42, 1000, 1000);
    deleteBefore(partition, 2);

    PartitionReader reader = client.openReader(partition, PartitionReader.EARLIEST);
    RecordHandler searcher =
        record ->
            assertThat(
                    ISO_8859_1
                        .decode(record.buffer().duplicate().clear())
                        .toString()
                        .contains("secret"))
                .isFalse();
    assertThat(reader.poll(searcher, 1, Machine.patience())).isOne();
    Payloads.read(reader, 3, 40, 100);
    Payloads.read(reader, 40, 42, 600_000);
    Payloads.read(reader, 42, 1000, 1000);

    // The reader follows on, also when all that it has read is deleted behind it.
    for (int offset = 1000; offset < 1006; offset++) {
      Payloads.write(writer, offset, offset + 1, 100);
      Payloads.read(reader, offset, offset + 1, 100);
      if (offset % 2 == 1) {
        deleteBefore(partition, offset + 1);
      }
    }
    assertThat(reader.transport()).contains(transport);
  }

  private void deleteBefore(TopicPartition partition, long offset) {
    admin
        .deleteRecords(Map.of(partition, RecordsToDelete.beforeOffset(offset)))
        .all()
        .toCompletionStage()
        .toCompletableFuture()
        .join();
  }

  private long segmentCount(String topic) throws IOException {
    try (Stream<Path> files = Files.walk(broker.dataFolder(), 3)) {
      return files.filter(file -> file.toString().matches(".*/" + topic + "-.*\\.log")).count();
    } catch (UncheckedIOException ignored) {
      return -1; // A file went during the walk.
    }
  }

  TopicPartition create(String topic, Map<String, String> configs) {
    var created = new NewTopic(topic, 1, (short) 1).configs(configs);
    admin.createTopics(List.of(created)).all().toCompletionStage().toCompletableFuture().join();
    return new TopicPartition(topic, 0);
  }

  ReadLink openReadLink(int port) throws Exception {
    var runtime = rig.own(new ClientRuntime(broker.clientSettings()));
    var connector =
        new OneSidedConnector(
            io.penstock.link.Transport.valueOf(transport.name()), runtime.dialer());
    return connector.openReadLink(new Node(1, broker.host(), port)).get();
  }

  Uuid topicId(TopicPartition partition) throws Exception {
    String topic = partition.topic();
    return admin.describeTopics(List.of(topic)).topicNameValues().get(topic).get().topicId();
  }

  PenstockClient client(Map<String, Object> more) {
    Map<String, Object> settings = broker.clientSettings(transport);
    settings.putAll(more);
    return rig.own(new PenstockClient(settings));
  }
}
