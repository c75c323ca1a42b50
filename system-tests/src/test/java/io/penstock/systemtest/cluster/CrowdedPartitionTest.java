package io.penstock.systemtest.cluster;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.penstock.client.PenstockProducer;
import io.penstock.systemtest.contract.RawClient;
import io.penstock.systemtest.harness.Machine;
import io.penstock.systemtest.harness.Rig;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutionException;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.Node;
import org.apache.kafka.common.TopicPartitionInfo;
import org.apache.kafka.common.errors.PolicyViolationException;
import org.apache.kafka.common.message.ProduceRequestData;
import org.apache.kafka.common.message.ProduceRequestData.PartitionProduceData;
import org.apache.kafka.common.message.ProduceRequestData.TopicProduceData;
import org.apache.kafka.common.message.ProduceResponseData;
import org.apache.kafka.common.serialization.StringSerializer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** A partition at its limit of producers refuses new ones and forgets none, under any leader. */
class CrowdedPartitionTest {
  private static final String TOPIC = "crowded";
  private static final int LIMIT = 50_000;
  private static final long FIRST_ID = 1_000_000;

  @RegisterExtension final Rig rig = new Rig();

  private EmbeddedCluster cluster;
  private Admin admin;

  @Test
  void refusesNewProducersAndKnowsResendsAcrossAFailover() throws Exception {
    cluster = new EmbeddedCluster(rig).voters(1, 2, 3).start(1, 2, 3);
    admin = rig.admin(cluster.bootstrapServers());
    rig.createTopic(
        cluster.bootstrapServers(),
        new NewTopic(TOPIC, Map.of(0, List.of(1, 2, 3), 1, List.of(1, 2, 3))));
    try (RawClient leader = connectTo(1)) {
      Machine.await("the leader to serve").until(() -> send(leader, FIRST_ID, -1) == 0);
      for (int i = 1; i < LIMIT; i++) {
        assertThat(send(leader, FIRST_ID + i, i == LIMIT - 1 ? -1 : 1)).isEqualTo(i);
      }
      assertNewProducersAreRefused();
      assertThat(send(leader, FIRST_ID, -1)).isZero();
    }

    cluster.stop(1);

    Node next =
        Machine.await("a new leader")
            .until(() -> partition().leader(), node -> node != null && node.id() > 1);
    try (RawClient leader = connectTo(next.id())) {
      assertThat(
              Machine.await("it to serve")
                  .until(() -> send(leader, FIRST_ID, -1), offset -> offset >= 0))
          .isZero();
      assertNewProducersAreRefused();
    }
    try (Producer<String, String> plain = producer("shm", Map.of("enable.idempotence", false))) {
      assertThat(plain.send(record(0)).get().offset())
          .as("nothing else was stored")
          .isEqualTo(LIMIT);
    }
  }

  private void assertNewProducersAreRefused() throws Exception {
    for (String kind : List.of("stock", "tcp", "shm")) {
      try (Producer<String, String> producer = producer(kind, Map.of())) {
        for (int attempt = 0; attempt < 2; attempt++) {
          assertThatThrownBy(producer.send(record(0))::get, kind)
              .isInstanceOf(ExecutionException.class)
              .cause()
              .isInstanceOf(PolicyViolationException.class)
              .hasMessageContaining("reuse producers");
        }
        assertThat(producer.send(record(1)).get().hasOffset()).as("another partition").isTrue();
      }
    }
  }

  private Producer<String, String> producer(String kind, Map<String, Object> more) {
    Map<String, Object> settings = new HashMap<>(cluster.clientSettings());
    settings.putAll(more);
    var text = new StringSerializer();
    if (kind.equals("stock")) {
      return new KafkaProducer<>(settings, text, text);
    }
    settings.put("penstock.transport", kind);
    return new PenstockProducer<>(settings, text, text);
  }

  private static ProducerRecord<String, String> record(int partition) {
    return new ProducerRecord<>(TOPIC, partition, null, "v");
  }

  private TopicPartitionInfo partition() throws Exception {
    return admin
        .describeTopics(List.of(TOPIC))
        .allTopicNames()
        .get()
        .get(TOPIC)
        .partitions()
        .getFirst();
  }

  private RawClient connectTo(int id) throws Exception {
    Node node = partition().replicas().get(id - 1);
    return new RawClient(node.host() + ":" + node.port());
  }

  /** Sends a producer's first batch, and returns its offset, or -1 if it is refused. */
  private static long send(RawClient leader, long producerId, int acks) {
    var batch =
        new PartitionProduceData().setRecords(RawClient.idempotentBatch(producerId, 0, 0, "v"));
    var request = new ProduceRequestData().setAcks((short) acks).setTimeoutMs(30_000);
    request.topicData().add(new TopicProduceData().setName(TOPIC).setPartitionData(List.of(batch)));
    return leader
        .call(request, 12, ProduceResponseData.class)
        .responses()
        .iterator()
        .next()
        .partitionResponses()
        .getFirst()
        .baseOffset();
  }
}
