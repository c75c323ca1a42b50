package io.penstock.systemtest.cluster;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.penstock.systemtest.harness.Machine;
import io.penstock.systemtest.harness.Rig;
import java.io.IOException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.Future;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.clients.producer.RecordMetadata;
import org.apache.kafka.common.Node;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.TopicPartitionInfo;
import org.apache.kafka.common.errors.NotEnoughReplicasException;
import org.apache.kafka.common.serialization.StringSerializer;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** With default settings, a replica that has lost records does not lead as if it had them. */
class SafeReplicasTest {
  private static final String TOPIC = "orders";
  private static final TopicPartition PARTITION = new TopicPartition(TOPIC, 0);

  @RegisterExtension static final Rig rig = new Rig();

  private EmbeddedCluster cluster;
  private Operator operator;

  @BeforeEach
  void describeCluster() {
    cluster = new EmbeddedCluster(rig).set("log.segment.bytes", 1 << 20);
  }

  @Test
  void theLastReplicaInSyncLosesItsPageCache() throws Exception {
    start(1, 2, 3);
    operator.create(
        new NewTopic(TOPIC, Map.of(0, List.of(1, 2, 3)))
            .configs(Map.of("min.insync.replicas", "2")));
    operator.awaitHealthy();
    produce(300);
    Path flushed = rig.newFolder("flushed");
    try (DirectoryStream<Path> segments = Files.newDirectoryStream(logFolder(1), "*.log")) {
      for (Path segment : segments) {
        Files.copy(segment, flushed.resolve(segment.getFileName()));
      }
    }
    produce(700);
    cluster.stop(3);
    cluster.stop(2);
    cluster.stop(1);
    Path log = logFolder(1);
    takeAway(log);
    Files.move(flushed, log);
    Files.delete(cluster.folder(1).resolve("clean-shutdown"));
    Files.writeString(cluster.folder(1).resolve("boot-id"), "an earlier boot");

    cluster.start(1, 3);
    Machine.await("a partition that waits for broker 2")
        .untilAsserted(
            () -> assertThat(topics("describe orders")).contains("\n0 - 1,2,3 1 - - 2 - -\n"));
    cluster.start(2);

    operator.awaitHealthy();
    assertThat(operator.latestOffset(PARTITION)).isEqualTo(1000);
    assertThat(partition().elr()).isEmpty();
  }

  @Test
  void threeVotersReplicateATopicAndAWipedSoleReplicaWaitsForAnOperator() throws Exception {
    start(1, 2, 3);
    operator.create(new NewTopic("plain", Optional.empty(), Optional.empty()));
    assertThat(operator.partitions("plain").getFirst().replicas()).hasSize(3);
    assertThat(topics("describe plain --all-configs")).contains("min.insync.replicas=2");

    operator.create(new NewTopic(TOPIC, Map.of(0, List.of(3))));
    produce(5);
    cluster.stop(3);
    cluster.replaceDisk(3);
    cluster.start(3);
    Machine.await("the wiped replica to be forgotten").until(() -> partition().isr().isEmpty());
    assertThat(partition().leader()).isNull();

    acceptLoss();
    assertThat(produce(1)).isZero();
  }

  @Test
  void aLoneBrokerWaitsForALostFolderOrForAnOperator() throws Exception {
    start(1);
    operator.create(new NewTopic(TOPIC, 1, (short) 1));
    produce(5);
    cluster.stop(1);
    Path log = logFolder(1);
    Path aside = takeAway(log);
    startWithoutTheLog();

    cluster.stop(1);
    Files.move(aside, log);
    cluster.start(1);
    assertThat(produce(1)).isEqualTo(5);

    cluster.stop(1);
    takeAway(log);
    startWithoutTheLog();
    cluster.stop(1);
    startWithoutTheLog();
    acceptLoss();
    assertThat(produce(1)).isZero();
  }

  @Test
  @Tag("long")
  void aMinimumThatIsSetLiveOutlivesAFailoverAndReachesABrokerThatWasDown() throws Exception {
    start(1, 2, 3);
    operator.create(new NewTopic(TOPIC, Map.of(0, List.of(1, 2, 3))));
    operator.awaitHealthy();
    Commands.run(cluster.bootstrapServers(), "configs set min.insync.replicas=3");
    int controller = operator.quorum().leaderId();
    cluster.stop(controller);

    Map<String, Object> once = cluster.clientSettings();
    once.putAll(Map.of("retries", 0, "enable.idempotence", false));
    var text = new StringSerializer();
    try (var producer = new KafkaProducer<>(once, text, text)) {
      Machine.await("a refusal")
          .untilAsserted(
              () ->
                  assertThatThrownBy(() -> producer.send(new ProducerRecord<>(TOPIC, "x")).get())
                      .hasCauseInstanceOf(NotEnoughReplicasException.class));
    }

    Commands.run(cluster.bootstrapServers(), "configs set min.insync.replicas=2");
    long offset = produce(1);
    Machine.await("the watermark").until(() -> operator.latestOffset(PARTITION) == offset + 1);
    cluster.start(controller);
    operator.awaitHealthy();
    assertThat(Commands.run(cluster.bootstrapServers(), "configs list --all"))
        .contains(controller + " min.insync.replicas cluster 2");
  }

  private void start(int... ids) {
    if (ids.length > 1) {
      cluster.voters(ids);
    }
    operator = rig.own(new Operator(cluster.start(ids).clientSettings()));
  }

  private void startWithoutTheLog() {
    cluster.start(1);
    Machine.await("an offline partition").until(() -> partition().leader() == null);
    assertThat(partition().lastKnownElr()).map(Node::id).containsExactly(1);
  }

  /** The command is refused until the replica has said where its log ends. */
  private void acceptLoss() {
    Machine.await("the loss to be accepted").untilAsserted(() -> topics("accept-loss " + TOPIC));
  }

  /** Returns the offset of the first record. */
  private long produce(int count) throws Exception {
    var text = new StringSerializer();
    List<Future<RecordMetadata>> results = new ArrayList<>();
    try (var producer = new KafkaProducer<>(cluster.clientSettings(), text, text)) {
      for (int i = 0; i < count; i++) {
        results.add(producer.send(new ProducerRecord<>(TOPIC, "record " + i)));
      }
    }
    for (Future<RecordMetadata> result : results) {
      result.get();
    }
    return results.getFirst().get().offset();
  }

  private TopicPartitionInfo partition() {
    return operator.partitions(TOPIC).getFirst();
  }

  private String topics(String arguments) {
    return Commands.run(cluster.bootstrapServers(), "topics " + arguments);
  }

  private Path logFolder(int id) throws IOException {
    try (DirectoryStream<Path> logs =
        Files.newDirectoryStream(cluster.folder(id), PARTITION + ".*")) {
      return logs.iterator().next();
    }
  }

  private static Path takeAway(Path log) throws IOException {
    return Files.move(log, Files.createTempDirectory(rig.newFolder("lost"), null).resolve("log"));
  }
}
