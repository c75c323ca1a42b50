package io.penstock.systemtest.cluster;

import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.systemtest.harness.Machine;
import io.penstock.systemtest.harness.Rig;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewPartitionReassignment;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.admin.TransactionDescription;
import org.apache.kafka.clients.admin.TransactionListing;
import org.apache.kafka.clients.admin.TransactionState;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.apache.kafka.common.serialization.StringSerializer;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** A coordinator whose transactions have partitions on other brokers. Only broker 1 votes. */
class TransactionCoordinatorTest {
  private static final TopicPartition STATE = new TopicPartition("__transaction_state", 0);

  @RegisterExtension static final Rig rig = new Rig();

  private EmbeddedCluster cluster;
  private Operator operator;
  private Admin admin;

  @BeforeEach
  void start() {
    cluster =
        new EmbeddedCluster(rig)
            .set("transaction.state.log.num.partitions", 1)
            .voters(1)
            .start(1, 2, 3);
    operator = rig.own(new Operator(cluster.clientSettings()));
    admin = operator.admin();
  }

  @Test
  void aSuccessorWritesTheMarkersThatItsPredecessorCouldNot() throws Exception {
    Producer<String, String> producer = producer("moved");
    moveCoordinator("moved", 1);
    List<TopicPartition> partitions = topicOnEachBroker("moved");
    producer.beginTransaction();
    send(producer, partitions, "first");
    assertThat(cluster.metrics(1)).contains("\npenstock_open_transactions 1");

    cluster.stop(3);
    producer.commitTransaction();
    assertThat(describe("moved").state()).isEqualTo(TransactionState.PREPARE_COMMIT);
    Machine.await("the transaction to age")
        .until(
            () ->
                cluster
                    .metrics(1)
                    .matches("(?s).*\npenstock_oldest_transaction_age_seconds [1-9].*"));
    moveCoordinator("moved", 2);
    cluster.start(3);

    assertThat(read(partitions, 3)).containsOnly("first");
    producer.beginTransaction();
    send(producer, partitions, "aborted");
    producer.abortTransaction();
    producer.beginTransaction();
    send(producer, partitions, "second");
    producer.commitTransaction();
    assertThat(read(partitions, 6)).containsOnly("first", "second");
    assertThat(cluster.metrics(1)).contains("\npenstock_open_transactions 0");
  }

  @Test
  void aTransactionEndsThoughOneOfItsTopicsWasDeleted() throws Exception {
    Producer<String, String> producer = producer("survivor");
    List<TopicPartition> kept = topicOnEachBroker("kept");
    producer.beginTransaction();
    send(producer, kept, "value");
    send(producer, topicOnEachBroker("deleted"), "value");
    admin.deleteTopics(List.of("deleted")).all().get();
    producer.commitTransaction();

    Machine.await("the end")
        .until(() -> describe("survivor").state() == TransactionState.COMPLETE_COMMIT);
    assertThat(read(kept, 3)).containsOnly("value");
    assertThat(admin.listTransactions().all().get())
        .extracting(TransactionListing::transactionalId)
        .contains("survivor");
  }

  private Producer<String, String> producer(String id) {
    Map<String, Object> settings = cluster.clientSettings();
    settings.put("transactional.id", id);
    var producer =
        rig.own(new KafkaProducer<>(settings, new StringSerializer(), new StringSerializer()));
    producer.initTransactions();
    return producer;
  }

  private List<TopicPartition> topicOnEachBroker(String name) {
    operator.create(new NewTopic(name, Map.of(0, List.of(1), 1, List.of(2), 2, List.of(3))));
    return List.of(
        new TopicPartition(name, 0), new TopicPartition(name, 1), new TopicPartition(name, 2));
  }

  private static void send(
      Producer<String, String> producer, List<TopicPartition> partitions, String value)
      throws Exception {
    for (TopicPartition each : partitions) {
      producer.send(new ProducerRecord<>(each.topic(), each.partition(), null, value)).get();
    }
  }

  private void moveCoordinator(String id, int broker) throws Exception {
    var target = Optional.of(new NewPartitionReassignment(List.of(broker)));
    admin.alterPartitionReassignments(Map.of(STATE, target)).all().get();
    Machine.await("the coordinator to move").until(() -> describe(id).coordinatorId() == broker);
  }

  private TransactionDescription describe(String id) throws Exception {
    return admin.describeTransactions(List.of(id)).description(id).get();
  }

  private List<String> read(List<TopicPartition> partitions, int count) {
    Map<String, Object> settings = cluster.clientSettings();
    settings.put("isolation.level", "read_committed");
    List<String> values = new ArrayList<>();
    try (var consumer =
        new KafkaConsumer<>(settings, new StringDeserializer(), new StringDeserializer())) {
      consumer.assign(partitions);
      consumer.seekToBeginning(partitions);
      Machine.await("committed records")
          .until(
              () -> {
                consumer.poll(Duration.ofMillis(50)).forEach(record -> values.add(record.value()));
                return values.size() >= count;
              });
    }
    return values;
  }
}
