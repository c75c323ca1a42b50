package io.penstock.systemtest.onesided;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.penstock.client.PartitionReader;
import io.penstock.client.PartitionWriter;
import io.penstock.client.PenstockClient;
import io.penstock.client.RecordView;
import io.penstock.client.Transport;
import io.penstock.systemtest.harness.Machine;
import io.penstock.systemtest.harness.Rig;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Random;
import java.util.TreeMap;
import java.util.stream.IntStream;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.acl.AccessControlEntry;
import org.apache.kafka.common.acl.AclBinding;
import org.apache.kafka.common.acl.AclOperation;
import org.apache.kafka.common.acl.AclPermissionType;
import org.apache.kafka.common.errors.TransactionalIdAuthorizationException;
import org.apache.kafka.common.resource.PatternType;
import org.apache.kafka.common.resource.ResourcePattern;
import org.apache.kafka.common.resource.ResourceType;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * What {@code read_committed} promises a zero-copy reader, on whichever transport a subclass names.
 */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
abstract class CommittedReads {
  @RegisterExtension final Rig rig = new Rig();

  private final Transport transport;
  private final int steps;
  private CountingProxy proxy;
  private Admin admin;

  CommittedReads(Transport transport) {
    this.transport = transport;
    steps = transport == Transport.RDMA ? 100 : 400; // The guest is emulated, and slow.
  }

  @BeforeAll
  void startBroker() throws Exception {
    int port = Machine.freePort();
    proxy = rig.own(new CountingProxy(port));
    rig.embeddedBroker(
        Map.of(
            "listeners", "PLAINTEXT://" + Machine.address() + ":" + port,
            "advertised.listeners", "PLAINTEXT://" + proxy.address(),
            "authorizer.class.name", "org.apache.kafka.metadata.authorizer.StandardAuthorizer",
            "allow.everyone.if.no.acl.found", "true",
            "onesided.ring.bytes", "4096",
            "log.cleaner.backoff.ms", "100"));
    admin = rig.admin(proxy.address());
  }

  @Test
  void aReaderStopsAtAnOpenTransaction() throws Exception {
    TopicPartition partition = create("open", Map.of());
    PartitionWriter plain = client(false).openWriter(partition);
    PartitionWriter open = writer(partition, "open");
    write(plain, "before");
    open.beginTransaction();
    write(open, "inside");
    write(plain, "after");

    PartitionReader reader = client(true).openReader(partition, 0);
    assertThat(read(reader, 1)).containsExactly("before");
    assertThat(reader.poll(_ -> {}, 10, Duration.ofMillis(50))).isZero();
    assertThat(reader.highWatermark()).isEqualTo(1);
    assertThat(client(true).openReader(partition, PartitionReader.LATEST).position()).isEqualTo(1);
    PartitionReader beyond = client(true).openReader(partition, 2);
    assertThat(beyond.poll(_ -> {}, 10, Duration.ofMillis(50))).isZero();

    open.abortTransaction();
    assertThat(read(reader, 4)).containsExactly("after");
    assertThat(read(beyond, 4)).containsExactly("after");
    assertThat(read(client(false).openReader(partition, 0), 4))
        .containsExactly("before", "inside", "after");
    assertThat(reader.transport()).contains(transport);
  }

  @ParameterizedTest
  @ValueSource(ints = {2048, 1 << 20})
  void interleavedTransactionsAreReadAlikeFromAnywhere(int segmentBytes) throws Exception {
    TopicPartition partition =
        create("mixed-" + segmentBytes, Map.of("segment.bytes", "" + segmentBytes));
    var random = new Random(segmentBytes);
    PartitionReader tailing = client(true).openReader(partition, 0);
    List<String> tailed = new ArrayList<>();
    NavigableMap<Long, String> committed =
        interleave(
            partition,
            random,
            () -> tailing.poll(record -> tailed.add(text(record)), random.nextInt(1, 8)));

    long end = end(partition);
    tailed.addAll(read(tailing, end));
    assertThat(tailed).containsExactlyElementsOf(committed.values());
    for (int i = 0; i < 10; i++) {
      long from = random.nextLong(end);
      tailing.seek(from);
      assertThat(read(tailing, end)).containsExactlyElementsOf(committed.tailMap(from).values());
    }
  }

  @Test
  void compactionUnderAReaderShowsNothingAborted() throws Exception {
    TopicPartition partition =
        create(
            "compacted",
            Map.of(
                "segment.bytes",
                "2048",
                "cleanup.policy",
                "compact",
                "min.cleanable.dirty.ratio",
                "0",
                "delete.retention.ms",
                "0"));
    PartitionReader circling = client(true).openReader(partition, 0);
    List<String> seen = new ArrayList<>();
    NavigableMap<Long, String> committed =
        interleave(
            partition,
            new Random(1),
            () -> {
              if (circling.poll(record -> seen.add(text(record)), 5, Duration.ofMillis(2)) == 0
                  && circling.position() == circling.highWatermark()) {
                circling.seek(0);
              }
            });

    long end = end(partition);
    Machine.await("a compaction")
        .pollInSameThread()
        .until(
            () -> {
              circling.seek(0);
              List<String> all = read(circling, end);
              seen.addAll(all);
              return all.size() < committed.size();
            });
    assertThat(committed.values()).containsAll(seen);
    assertThat(seen).contains(committed.lastEntry().getValue());
  }

  @Test
  void aReaderThatKeepsUpAsksAboutNoAbort() throws Exception {
    assumeTrue(transport != Transport.TCP);
    TopicPartition partition = create("asking", Map.of());
    PartitionWriter writer = writer(partition, "asking");
    PartitionReader reader = client(true).openReader(partition, 0);
    List<String> seen = new ArrayList<>();
    for (int i = 0; i < 10; i++) {
      if (i == 1) {
        proxy.reset();
      }
      writer.beginTransaction();
      write(writer, "aborted");
      writer.abortTransaction();
      writer.beginTransaction();
      write(writer, "committed");
      writer.commitTransaction();
      seen.addAll(read(reader, writer.acknowledgedOffset() + 1));
    }

    assertThat(seen).hasSize(10).containsOnly("committed");
    assertThat(proxy.counts()).doesNotContainKeys("Fetch", "Produce", "ListAborts", "Locate");
  }

  @Test
  void aTransactionalIdMayBeLongerThanTheRing() throws Exception {
    TopicPartition partition = create("long-id", Map.of());
    PartitionWriter writer = writer(partition, "é".repeat(8000));
    writer.beginTransaction();
    write(writer, "stored");
    writer.commitTransaction();

    assertThat(writer.transport()).contains(transport);
    assertThat(read(client(true).openReader(partition, 0), 2)).containsExactly("stored");
  }

  @Test
  void aWriterThatLosesItsIdCannotGoOnWithItsTransaction() throws Exception {
    PartitionWriter writer = writer(create("revoked", Map.of()), "revoked");
    writer.beginTransaction();
    write(writer, "allowed");

    var id = new ResourcePattern(ResourceType.TRANSACTIONAL_ID, "revoked", PatternType.LITERAL);
    var deny = new AccessControlEntry("User:*", "*", AclOperation.WRITE, AclPermissionType.DENY);
    admin.createAcls(List.of(new AclBinding(id, deny))).all().get();

    assertThat(catchThrowable(() -> write(writer, "refused")))
        .hasStackTraceContaining(TransactionalIdAuthorizationException.class.getName());
    assertThat(end(writer.partition())).isEqualTo(1);
  }

  @Test
  void aWriterThatLosesItsIdCannotCommit() throws Exception {
    PartitionWriter writer = writer(create("undecided", Map.of()), "undecided");
    writer.beginTransaction();
    write(writer, "allowed");

    var id = new ResourcePattern(ResourceType.TRANSACTIONAL_ID, "undecided", PatternType.LITERAL);
    var deny = new AccessControlEntry("User:*", "*", AclOperation.WRITE, AclPermissionType.DENY);
    admin.createAcls(List.of(new AclBinding(id, deny))).all().get();

    assertThat(catchThrowable(writer::commitTransaction))
        .isInstanceOf(TransactionalIdAuthorizationException.class);
    assertThat(end(writer.partition())).isEqualTo(1);
  }

  /** Has four writers begin, write and end at random. Returns what they committed, by offset. */
  private NavigableMap<Long, String> interleave(
      TopicPartition partition, Random random, Runnable afterEachStep) {
    NavigableMap<Long, String> committed = new TreeMap<>();
    Map<PartitionWriter, Map<Long, String>> open = new HashMap<>();
    List<PartitionWriter> writers =
        IntStream.range(0, 4).mapToObj(i -> writer(partition, partition + "-" + i)).toList();
    for (int step = 0; step < steps; step++) {
      PartitionWriter writer = writers.get(random.nextInt(writers.size()));
      if (!open.containsKey(writer)) {
        writer.beginTransaction();
        open.put(writer, new HashMap<>());
      } else if (random.nextInt(3) == 0) {
        Map<Long, String> written = open.remove(writer);
        if (random.nextBoolean()) {
          writer.commitTransaction();
          committed.putAll(written);
        } else {
          writer.abortTransaction();
        }
        continue;
      }
      String value = "record " + step;
      write(writer, value);
      open.get(writer).put(writer.acknowledgedOffset(), value);
      afterEachStep.run();
    }
    open.keySet().forEach(PartitionWriter::abortTransaction);
    return committed;
  }

  private TopicPartition create(String name, Map<String, String> configs) throws Exception {
    admin.createTopics(List.of(new NewTopic(name, 1, (short) 1).configs(configs))).all().get();
    return new TopicPartition(name, 0);
  }

  private long end(TopicPartition partition) {
    return client(false).openReader(partition, PartitionReader.LATEST).position();
  }

  private PenstockClient client(boolean readCommitted) {
    return rig.own(
        new PenstockClient(
            Map.of(
                "bootstrap.servers", proxy.address(),
                "penstock.transport", transport.name().toLowerCase(Locale.ROOT),
                "isolation.level", readCommitted ? "read_committed" : "read_uncommitted")));
  }

  private PartitionWriter writer(TopicPartition partition, String transactionalId) {
    PartitionWriter writer = client(false).openWriter(partition, transactionalId);
    writer.initTransactions();
    return writer;
  }

  private static void write(PartitionWriter writer, String value) {
    byte[] key = {(byte) (value.hashCode() % 8)};
    writer.append(System.currentTimeMillis(), key, value.getBytes(UTF_8));
    writer.sync();
  }

  private static List<String> read(PartitionReader reader, long toOffset) {
    List<String> values = new ArrayList<>();
    long deadlineNs = System.nanoTime() + Machine.patience().toNanos();
    while (reader.position() < toOffset) {
      assertThat(deadlineNs - System.nanoTime())
          .as("time left at %d", reader.position())
          .isPositive();
      reader.poll(record -> values.add(text(record)), 100, Duration.ofMillis(5));
    }
    return values;
  }

  private static String text(RecordView record) {
    return new String(record.value(), UTF_8);
  }
}
