package io.penstock.systemtest.cluster;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.penstock.client.PenstockConsumer;
import io.penstock.client.Transport;
import io.penstock.systemtest.contract.RawClient;
import io.penstock.systemtest.harness.Machine;
import io.penstock.systemtest.harness.Rig;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.NewPartitionReassignment;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.consumer.OffsetOutOfRangeException;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.Node;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.message.FetchRequestData;
import org.apache.kafka.common.message.FetchResponseData;
import org.apache.kafka.common.message.FetchResponseData.PartitionData;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.apache.kafka.common.serialization.StringSerializer;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestMethodOrder;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Three brokers in racks r1 to r3. Only broker 2 offers shm, as if the others were elsewhere. */
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
class NearestReplicaTest {
  private static final StringSerializer OUT = new StringSerializer();
  private static final StringDeserializer IN = new StringDeserializer();
  private static final AtomicInteger TOPICS = new AtomicInteger();

  @RegisterExtension static final Rig rig = new Rig();

  private static EmbeddedCluster cluster;
  private static Operator operator;
  private static Producer<String, String> producer;

  private final TopicPartition partition = new TopicPartition("t" + TOPICS.incrementAndGet(), 0);
  private final List<String> sent = new ArrayList<>();
  private final List<String> received = new ArrayList<>();

  @BeforeAll
  static void startCluster() {
    cluster =
        new EmbeddedCluster(rig)
            .set(
                "replica.selector.class",
                "org.apache.kafka.common.replica.RackAwareReplicaSelector")
            .set("min.insync.replicas", 1)
            .set("auto.leader.rebalance.enable", false)
            .set("transaction.state.log.num.partitions", 1)
            .voters(1);
    IntStream.of(1, 2, 3).forEach(NearestReplicaTest::start);
    operator = rig.own(new Operator(cluster.clientSettings()));
    producer = rig.own(new KafkaProducer<>(cluster.clientSettings(), OUT, OUT));
  }

  private static void start(int id) {
    cluster.set("broker.rack", "r" + id).set("transports", id == 2 ? "shm,tcp" : "tcp").start(id);
  }

  @Test
  void aLeaderNamesTheReplicaInTheClientsRack() throws Exception {
    create(1, 2, 3);
    send(2);

    PartitionData sentAway = fetch(1, 12, "r3", 0);
    assertThat(sentAway.preferredReadReplica()).isEqualTo(3);
    assertThat(sentAway.records().sizeInBytes()).isZero();
    assertThat(sentAway.highWatermark()).isEqualTo(2);
    for (String rack : List.of("r1", "elsewhere", "")) {
      assertThat(fetch(1, 12, rack, 0).preferredReadReplica()).isEqualTo(-1);
      assertThat(fetch(1, 12, rack, 0).records().sizeInBytes()).isPositive();
    }
    assertThat(error(fetch(1, 12, "r3", 3))).isEqualTo(Errors.OFFSET_OUT_OF_RANGE);

    Machine.await("the watermark").until(() -> fetch(3, 12, "r2", 0).highWatermark() == 2);
    assertThat(fetch(3, 12, "r2", 0).preferredReadReplica()).isEqualTo(-1);
    assertThat(fetch(3, 11, "", 0).records().sizeInBytes()).isPositive();
    assertThat(error(fetch(3, 10, "", 0))).isEqualTo(Errors.NOT_LEADER_OR_FOLLOWER);
    assertThat(error(fetch(3, 12, "r3", 3))).isEqualTo(Errors.OFFSET_OUT_OF_RANGE);
    assertThat(fetch(3, 12, "r3", 3).highWatermark()).isEqualTo(-1);
  }

  @Test
  void aClientThatComesBackWithNothingIsServedByTheLeader() throws Exception {
    create(1, 3);
    send(2);
    try (var client = new RawClient(address(1))) {
      assertThat(fetch(client, 12, "r3", 0).preferredReadReplica()).isEqualTo(3);
      assertThat(fetch(client, 12, "r3", 0).records().sizeInBytes()).isPositive();
      assertThat(fetch(client, 12, "r3", 2).preferredReadReplica()).isEqualTo(3);
    }
  }

  @Test
  void aStockConsumerReadsInItsRackUntilTheReplicaMoves() throws Exception {
    create(1, 3);
    var consumer = assigned(new KafkaConsumer<>(settings("client.rack", "r3"), IN, IN));
    send(3);
    awaitAll(consumer);
    assertThat(consumer.metrics().entrySet())
        .filteredOn(metric -> metric.getKey().name().equals("preferred-read-replica"))
        .isNotEmpty()
        .allMatch(metric -> metric.getValue().metricValue().equals(3));

    reassign(1, 2);
    send(3);
    awaitAll(consumer);
  }

  @Test
  void penstocksConsumerDoesTheSameOnTcp() throws Exception {
    create(1, 3);
    var consumer = penstock("client.rack", "r3", "penstock.transport", "tcp");
    send(3);
    awaitAll(consumer);
    Machine.await("a read of the follower")
        .until(
            () -> {
              send(1);
              awaitAll(consumer);
              return cluster.bytesOut(3, partition) > 0;
            });

    reassign(1, 2);
    send(3);
    awaitAll(consumer);
    assertThat(cluster.bytesOut(1, partition)).isPositive();
  }

  @Test
  void aLeaderOnTheSameHostComesBeforeTheRack() throws Exception {
    create(2, 3);
    var consumer = penstock("client.rack", "r3");
    send(3);
    awaitAll(consumer);
    assertThat(consumer.transports()).containsEntry(partition, Transport.SHM);
    assertThat(cluster.bytesOut(3, partition)).isZero();
  }

  @Test
  void aFollowerOnTheSameHostGivesShmAndOnlyWhatIsCommitted() throws Exception {
    create(1, 2, 3);
    var consumer = penstock("isolation.level", "read_committed");
    awaitTransport(consumer, Transport.SHM);
    var writer = rig.own(new KafkaProducer<>(settings("transactional.id", "id"), OUT, OUT));
    writer.initTransactions();
    for (String value : List.of("aborted", "committed", "open")) {
      writer.beginTransaction();
      writer.send(new ProducerRecord<>(partition.topic(), value)).get();
      switch (value) {
        case "aborted" -> writer.abortTransaction();
        case "committed" -> writer.commitTransaction();
        default ->
            Machine.await("the watermark").until(() -> fetch(2, 12, "", 0).highWatermark() == 5);
      }
    }
    sent.add("committed");
    awaitAll(consumer);
    assertThat(consumer.poll(Duration.ZERO)).isEmpty();
    assertThat(consumer.position(partition)).isLessThan(5);
    writer.commitTransaction();
    sent.add("open");
    awaitAll(consumer);
    assertThat(consumer.transports()).containsEntry(partition, Transport.SHM);

    consumer.seek(partition, 100);
    assertThatThrownBy(() -> consumer.poll(Machine.patience()))
        .isInstanceOf(OffsetOutOfRangeException.class);
  }

  @Test
  void aConsumerThatNamesShmNeedsOnlyAFollowerOnItsHost() throws Exception {
    create(3, 1, 2);
    send(3);
    awaitAll(penstock("penstock.transport", "shm"));
  }

  @Test
  @Order(Integer.MAX_VALUE) // The cluster ends with a test that starts a broker.
  void nothingIsLostOrDoubledWhenTheLeaderAndThenTheFollowerStop() throws Exception {
    create(3, 1, 2);
    var consumer = penstock();
    awaitTransport(consumer, Transport.SHM);
    for (int id : new int[] {3, 2}) {
      send(3);
      cluster.stop(id);
      try {
        send(3);
        awaitAll(consumer);
        awaitTransport(consumer, id == 2 ? Transport.TCP : Transport.SHM);
      } finally {
        start(id);
      }
    }
    awaitTransport(consumer, Transport.SHM);
    send(3);
    awaitAll(consumer);
  }

  private PenstockConsumer<String, String> penstock(String... settings) {
    return assigned(new PenstockConsumer<>(settings(settings), IN, IN));
  }

  private void awaitTransport(PenstockConsumer<String, String> consumer, Transport transport) {
    Machine.await(transport.toString())
        .until(
            () -> {
              poll(consumer);
              return consumer.transports().get(partition) == transport;
            });
  }

  private void poll(Consumer<String, String> consumer) {
    consumer.poll(Duration.ofMillis(20)).forEach(record -> received.add(record.value()));
  }

  private void create(Integer... replicas) {
    operator.create(new NewTopic(partition.topic(), Map.of(0, List.of(replicas))));
    Machine.await("every replica").until(() -> Stream.of(replicas).allMatch(this::serves));
  }

  private boolean serves(int broker) {
    return error(fetch(broker, 12, "", 0)) == Errors.NONE;
  }

  private void reassign(Integer... replicas) throws Exception {
    var target = Optional.of(new NewPartitionReassignment(List.of(replicas)));
    operator.admin().alterPartitionReassignments(Map.of(partition, target)).all().get();
    Machine.await("the move")
        .until(
            () ->
                operator.partitions(partition.topic()).getFirst().replicas().stream()
                    .map(Node::id)
                    .toList(),
            List.of(replicas)::equals);
  }

  private void send(int count) throws Exception {
    for (int i = 0; i < count; i++) {
      String value = "v" + sent.size();
      producer.send(new ProducerRecord<>(partition.topic(), value)).get();
      sent.add(value);
    }
  }

  /** With no policy for a reset, a false out-of-range fails the test. */
  private static Map<String, Object> settings(String... pairs) {
    Map<String, Object> settings = cluster.clientSettings();
    settings.put("auto.offset.reset", "none");
    for (int i = 0; i < pairs.length; i += 2) {
      settings.put(pairs[i], pairs[i + 1]);
    }
    return settings;
  }

  private <C extends Consumer<String, String>> C assigned(C consumer) {
    rig.own(consumer).assign(List.of(partition));
    consumer.seek(partition, 0);
    return consumer;
  }

  private void awaitAll(Consumer<String, String> consumer) {
    Machine.await("the records")
        .until(
            () -> {
              poll(consumer);
              return received.size() >= sent.size();
            });
    assertThat(received).isEqualTo(sent);
  }

  private PartitionData fetch(int broker, int version, String rack, long offset) {
    try (var client = new RawClient(address(broker))) {
      return fetch(client, version, rack, offset);
    }
  }

  private PartitionData fetch(RawClient client, int version, String rack, long offset) {
    var wanted =
        new FetchRequestData.FetchPartition().setFetchOffset(offset).setPartitionMaxBytes(1 << 20);
    var topic =
        new FetchRequestData.FetchTopic()
            .setTopic(partition.topic())
            .setPartitions(List.of(wanted));
    var request = new FetchRequestData().setRackId(rack).setTopics(List.of(topic));
    FetchResponseData response = client.call(request, version, FetchResponseData.class);
    return response.responses().getFirst().partitions().getFirst();
  }

  private static String address(int broker) {
    return operator
        .admin()
        .describeCluster()
        .nodes()
        .toCompletionStage()
        .toCompletableFuture()
        .join()
        .stream()
        .filter(node -> node.id() == broker)
        .map(node -> node.host() + ":" + node.port())
        .findFirst()
        .orElseThrow();
  }

  private static Errors error(PartitionData data) {
    return Errors.forCode(data.errorCode());
  }
}
