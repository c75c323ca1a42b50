package io.penstock.systemtest.cluster;

import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.systemtest.harness.Machine;
import io.penstock.systemtest.harness.Rig;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.ElectionType;
import org.apache.kafka.common.Node;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.StringSerializer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** The manual's way out, when the last replica in sync has lost its partition's folder. */
class LostFolderTest {
  private static final TopicPartition PARTITION = new TopicPartition("orders", 0);

  @RegisterExtension static final Rig rig = new Rig();

  @Test
  void anUncleanElectionKeepsWhatTheOtherReplicaHas() throws Exception {
    EmbeddedCluster cluster = new EmbeddedCluster(rig).voters(1, 2, 3).start(1, 2, 3);
    Operator operator = rig.own(new Operator(cluster.clientSettings()));
    operator.create(new NewTopic(PARTITION.topic(), Map.of(0, List.of(1, 2))));
    operator.awaitHealthy();
    var text = new StringSerializer();
    try (var producer = new KafkaProducer<>(cluster.clientSettings(), text, text)) {
      producer.send(new ProducerRecord<>(PARTITION.topic(), "kept")).get();
    }
    cluster.stop(2);
    awaitInSync(operator, 1);
    cluster.stop(1);
    try (DirectoryStream<Path> logs = Files.newDirectoryStream(cluster.folder(1), "orders-0.*")) {
      Files.move(logs.iterator().next(), rig.newFolder("lost").resolve("log"));
    }

    cluster.start(1, 2);
    assertThat(cluster.metrics(1)).containsPattern("(?m)^penstock_offline_replicas\\S* 1");

    cluster.stop(1);
    Machine.await("an unclean election")
        .ignoreExceptions()
        .until(
            () -> {
              operator
                  .admin()
                  .electLeaders(ElectionType.UNCLEAN, Set.of(PARTITION))
                  .partitions()
                  .get();
              Node leader = operator.partitions(PARTITION.topic()).getFirst().leader();
              return leader != null && leader.id() == 2;
            });
    cluster.start(1);
    awaitInSync(operator, 1, 2);
    assertThat(operator.latestOffset(PARTITION)).isOne();
  }

  private static void awaitInSync(Operator operator, Integer... ids) {
    Machine.await("the in-sync set")
        .untilAsserted(
            () ->
                assertThat(operator.partitions(PARTITION.topic()).getFirst().isr())
                    .map(Node::id)
                    .containsExactlyInAnyOrder(ids));
  }
}
