package io.penstock.systemtest.cluster;

import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.systemtest.contract.RawClient;
import io.penstock.systemtest.harness.BrokerProcess;
import io.penstock.systemtest.harness.Cluster;
import io.penstock.systemtest.harness.Machine;
import java.time.Duration;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.IntStream;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.RetriableException;
import org.apache.kafka.common.message.FindCoordinatorRequestData;
import org.apache.kafka.common.message.FindCoordinatorResponseData;
import org.apache.kafka.common.message.ProduceResponseData.PartitionProduceResponse;
import org.apache.kafka.common.protocol.Errors;

/**
 * Gives a broker a producer's state and groups' offsets to keep, and asks its successors for them.
 */
final class LeaderState {
  private static final int BATCHES = 6;
  private static final int COMMITTED = 4;
  private static final int GROUP_NAMES = 100;

  private final Cluster cluster;
  private final Operator operator;
  private final Map<String, Object> clientSettings;
  private final TopicPartition partition;
  private final long producerId;
  private final Map<ClientKind, String> groups = new EnumMap<>(ClientKind.class);
  private final Map<ClientKind, OffsetAndMetadata> commits = new EnumMap<>(ClientKind.class);

  LeaderState(
      Cluster cluster,
      Operator operator,
      BrokerProcess leader,
      Map<String, Object> clientSettings) {
    this.clientSettings = clientSettings;
    this.cluster = cluster;
    this.operator = operator;
    int id = leader.id();
    partition = new TopicPartition("state-" + leader.process().pid(), 0);
    operator.create(
        new NewTopic(partition.topic(), Map.of(0, List.of(id, id % 3 + 1, (id + 1) % 3 + 1))));
    try (RawClient raw = new RawClient(leader.bootstrapServers())) {
      producerId = raw.newProducerId();
      for (int sequence = 0; sequence < BATCHES; sequence++) {
        assertStoredOnce(raw, sequence);
      }
      // The first look-up creates the offsets topic.
      coordinatorOf(raw, "any");
      operator.awaitHealthy();
      for (ClientKind kind : ClientKind.values()) {
        groups.put(kind, groupCoordinatedBy(raw, id, partition.topic() + kind));
        commit(kind);
      }
    }
  }

  /** To be called while the broker is down. */
  void assertTakenOver() {
    BrokerProcess successor = cluster.awaitLeader(operator.admin(), partition.topic(), 0);
    try (RawClient raw = new RawClient(successor.bootstrapServers())) {
      for (int sequence = BATCHES - 5; sequence < BATCHES; sequence++) {
        assertStoredOnce(raw, sequence);
      }
      assertThat(Errors.forCode(send(raw, BATCHES + 1).errorCode()))
          .isEqualTo(Errors.OUT_OF_ORDER_SEQUENCE_NUMBER);
    }
    assertThat(operator.latestOffset(partition)).isEqualTo(BATCHES);
    for (ClientKind kind : ClientKind.values()) {
      try (var consumer = join(kind)) {
        assertThat(next(consumer).offset()).as("where %s resumes", kind).isEqualTo(COMMITTED);
        assertThat(consumer.committed(Set.of(partition)))
            .containsEntry(partition, commits.get(kind));
      }
    }
  }

  private void commit(ClientKind kind) {
    try (var consumer = join(kind)) {
      Optional<Integer> epoch = Optional.empty();
      for (int offset = 0; offset < COMMITTED; offset++) {
        epoch = next(consumer).leaderEpoch();
      }
      assertThat(epoch).isPresent();
      consumer.commitSync();
      commits.put(kind, new OffsetAndMetadata(COMMITTED, epoch, ""));
    }
  }

  private Consumer<byte[], byte[]> join(ClientKind kind) {
    Map<String, Object> settings = new HashMap<>(clientSettings);
    settings.put("group.id", groups.get(kind));
    settings.put("auto.offset.reset", "earliest");
    settings.put("enable.auto.commit", false);
    settings.put("max.poll.records", 1);
    settings.put("fetch.max.wait.ms", 50);
    Consumer<byte[], byte[]> consumer = kind.consumer(settings);
    consumer.subscribe(List.of(partition.topic()));
    return consumer;
  }

  private static ConsumerRecord<byte[], byte[]> next(Consumer<byte[], byte[]> consumer) {
    return Machine.await("a record")
        .until(() -> consumer.poll(Duration.ofMillis(100)), records -> !records.isEmpty())
        .iterator()
        .next();
  }

  private void assertStoredOnce(RawClient raw, int sequence) {
    PartitionProduceResponse response = send(raw, sequence);
    assertThat(Errors.forCode(response.errorCode())).isEqualTo(Errors.NONE);
    assertThat(response.baseOffset()).isEqualTo(sequence);
  }

  private PartitionProduceResponse send(RawClient raw, int sequence) {
    return Machine.await("a lasting answer")
        .until(
            () -> raw.produce(partition, RawClient.idempotentBatch(producerId, 0, sequence, "x")),
            reply ->
                !(Errors.forCode(reply.errorCode()).exception() instanceof RetriableException));
  }

  private static String groupCoordinatedBy(RawClient raw, int brokerId, String prefix) {
    return IntStream.range(0, GROUP_NAMES)
        .mapToObj(number -> prefix + number)
        .filter(group -> coordinatorOf(raw, group) == brokerId)
        .findFirst()
        .orElseThrow();
  }

  private static int coordinatorOf(RawClient raw, String group) {
    var request = new FindCoordinatorRequestData().setKey(group);
    return Machine.await("a coordinator")
        .until(
            () -> raw.call(request, 3, FindCoordinatorResponseData.class),
            reply -> reply.errorCode() == Errors.NONE.code())
        .nodeId();
  }
}
