package io.penstock.systemtest.replication;

import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.client.Transport;
import io.penstock.protocol.record.Batch;
import io.penstock.storage.folder.FolderInspector;
import io.penstock.storage.folder.StoredPartition;
import io.penstock.systemtest.harness.BrokerProcess;
import io.penstock.systemtest.harness.Cluster;
import io.penstock.systemtest.harness.Machine;
import io.penstock.systemtest.harness.Rig;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.Future;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.admin.RecordsToDelete;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.clients.producer.RecordMetadata;
import org.apache.kafka.common.ElectionType;
import org.apache.kafka.common.Node;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.StringSerializer;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Three broker processes mend each kind of bad replica, and end with identical logs. */
class ReplicationTest {
  private static final String TOPIC = "mended";
  private static final TopicPartition PARTITION = new TopicPartition(TOPIC, 0);
  private static final int RECORDS_PER_STEP = 2000;

  @RegisterExtension static final Rig rig = new Rig();

  private Cluster cluster;
  private Admin admin;

  @ParameterizedTest
  @EnumSource(names = {"SHM", "TCP"})
  void replicasEndIdentical(Transport transport) throws Exception {
    cluster =
        rig.cluster(3)
            .each(broker -> broker.offer(transport))
            .set("auto.leader.rebalance.enable", false)
            .set("broker.session.timeout.ms", 20_000)
            .set("controller.quorum.election.timeout.ms", 4000)
            .start();
    admin = cluster.admin();
    rig.createTopic(
        cluster.bootstrapServers(),
        new NewTopic(TOPIC, Map.of(0, List.of(1, 2, 3)))
            .configs(Map.of("min.insync.replicas", "2", "segment.bytes", "1048576")));
    produce();
    assertThat(cluster.broker(2).log()).contains("Replicating from broker 1 over " + transport);

    long start = fallBehindTheLogStart(cluster.broker(3));
    flipABit(cluster.broker(2));
    diverge(cluster.broker(1));
    long end = produce();

    cluster.each(BrokerProcess::kill);
    List<String> batches = batchesOf(cluster.broker(1), start);
    assertThat(batches.getLast()).startsWith(end + " ");
    assertThat(batchesOf(cluster.broker(2), start)).isEqualTo(batches);
    assertThat(batchesOf(cluster.broker(3), start)).isEqualTo(batches);
  }

  /** Returns the new log start, which lies inside a batch. */
  private long fallBehindTheLogStart(BrokerProcess follower) throws Exception {
    follower.stop();
    long end = produce();
    admin.deleteRecords(Map.of(PARTITION, RecordsToDelete.beforeOffset(end - 1))).all().get();
    produce();
    follower.start();
    awaitInSync(1, 2, 3);
    return end - 1;
  }

  private void flipABit(BrokerProcess follower) throws IOException {
    follower.allowLoggedErrors().stop();
    awaitInSync(1, 3);
    Path segment;
    try (FolderInspector folder = FolderInspector.open(follower.dataFolder());
        Stream<Path> files = Files.list(partitionIn(folder).path())) {
      segment = files.filter(file -> file.toString().endsWith(".log")).sorted().toList().getLast();
    }
    try (RandomAccessFile file = new RandomAccessFile(segment.toFile(), "rw")) {
      file.seek(Batch.HEADER_BYTES);
      int value = file.read();
      file.seek(Batch.HEADER_BYTES);
      file.write(value ^ 1);
    }
    follower.start();
    Machine.await("the repair")
        .until(() -> follower.log().contains("Repaired from other replicas"));
    assertThat(follower.log()).contains(segment + " is damaged at offset");
    awaitInSync(1, 2, 3);
  }

  /** The leader takes a record that nobody copies, dies, and finds another record in its place. */
  private void diverge(BrokerProcess leader) throws Exception {
    long offset;
    try (var producer = producer("1")) {
      producer.partitionsFor(TOPIC);
      cluster.broker(2).kill();
      cluster.broker(3).kill();
      offset = producer.send(new ProducerRecord<>(TOPIC, "never copied")).get().offset();
    }
    leader.kill();
    cluster.broker(2).launch();
    cluster.broker(3).start();
    cluster.broker(2).awaitReady();
    // The only replica that has not restarted uncleanly is down, so this takes an operator.
    Machine.await("an election")
        .ignoreExceptions()
        .until(
            () ->
                admin
                    .electLeaders(ElectionType.UNCLEAN, Set.of(PARTITION))
                    .partitions()
                    .get()
                    .get(PARTITION)
                    .isEmpty());
    assertThat(produce() - RECORDS_PER_STEP).isEqualTo(offset);
    leader.start();
    awaitInSync(1, 2, 3);
  }

  /** Returns the offset after the last record. */
  private long produce() throws Exception {
    List<Future<RecordMetadata>> results = new ArrayList<>();
    try (var producer = producer("all")) {
      for (int i = 0; i < RECORDS_PER_STEP; i++) {
        results.add(producer.send(new ProducerRecord<>(TOPIC, Integer.toString(i).repeat(100))));
      }
    }
    for (Future<RecordMetadata> result : results) {
      result.get();
    }
    return results.getLast().get().offset() + 1;
  }

  private KafkaProducer<String, String> producer(String acks) {
    Map<String, Object> settings = cluster.clientSettings();
    settings.put("acks", acks);
    return new KafkaProducer<>(settings, new StringSerializer(), new StringSerializer());
  }

  private void awaitInSync(Integer... ids) {
    Machine.await("the in-sync set " + List.of(ids))
        .ignoreExceptions()
        .untilAsserted(
            () -> {
              var partition =
                  admin
                      .describeTopics(List.of(TOPIC))
                      .allTopicNames()
                      .get()
                      .get(TOPIC)
                      .partitions()
                      .getFirst();
              assertThat(partition.leader()).isNotNull();
              assertThat(partition.isr()).map(Node::id).containsExactlyInAnyOrder(ids);
            });
  }

  /** Each batch's end, epoch and checksum. */
  private static List<String> batchesOf(BrokerProcess broker, long start) {
    List<String> batches = new ArrayList<>();
    try (FolderInspector folder = FolderInspector.open(broker.dataFolder())) {
      folder.walk(
          partitionIn(folder),
          (_, _, batch) -> {
            if (Batch.nextOffset(batch, 0) > start) {
              batches.add(
                  Batch.nextOffset(batch, 0)
                      + " "
                      + Batch.leaderEpoch(batch, 0)
                      + " "
                      + Batch.storedCrc(batch, 0));
            }
          });
    }
    return batches;
  }

  private static StoredPartition partitionIn(FolderInspector folder) {
    return folder.partitions().stream()
        .filter(stored -> stored.topic().equals(TOPIC))
        .findAny()
        .orElseThrow();
  }
}
