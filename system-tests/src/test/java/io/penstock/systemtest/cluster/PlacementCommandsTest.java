package io.penstock.systemtest.cluster;

import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.systemtest.harness.Machine;
import io.penstock.systemtest.harness.Rig;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.kafka.clients.admin.NewPartitionReassignment;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.StringSerializer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** {@code penstock cluster move}, {@code moves}, {@code elect} and {@code unregister}. */
class PlacementCommandsTest {
  private static final TopicPartition PARTITION = new TopicPartition("t", 0);
  private static final String MOVE = "cluster move t --partition 0 ";

  @RegisterExtension static final Rig rig = new Rig();

  private EmbeddedCluster cluster;
  private Operator operator;

  @Test
  void aPartitionIsPlacedByHandAndABrokerRetired() throws Exception {
    cluster = new EmbeddedCluster(rig).set("auto.leader.rebalance.enable", false);
    cluster.voters(1).start(1, 2, 3);
    operator = rig.own(new Operator(cluster.clientSettings()));
    operator.create(new NewTopic("t", Map.of(0, List.of(1, 2))));
    operator.awaitHealthy();
    var text = new StringSerializer();
    try (var producer = new KafkaProducer<>(cluster.clientSettings(), text, text)) {
      producer.send(new ProducerRecord<>("t", "kept")).get();
    }

    move();
    elect();
    loseABroker();
    retireIt();
    assertThat(run("consume t --from-beginning --until-end")).isEqualTo("kept\n");
  }

  private void move() {
    awaitOutput("topics describe t", "\n0 1 1,2 ");
    assertThat(refusal(MOVE + "--to 3")).contains("from 2 replicas to 1", "--fewer-replicas");
    assertThat(refusal(MOVE + "--to 3,3")).contains("name each once");
    assertThat(refusal(MOVE + "--to 3,9")).contains("broker 9 is not running");
    assertThat(refusal(MOVE + "--cancel")).contains("t-0 is not moving");
    assertThat(run(MOVE + "--to 3,2 --dry-run")).contains("\nt 0 1,2 3,2\n");
    awaitOutput("topics describe t", "\n0 1 1,2 ");

    run(MOVE + "--to 3,2");
    awaitOutput("topics describe t", "\n0 3 3,2 ");
    awaitOutput("cluster status", " leader 0 0 0B ");
  }

  private void elect() throws Exception {
    reassign(2, 3);
    awaitOutput("cluster elect --dry-run", "\nt 0 3 2\n");
    assertThat(operator.leader(PARTITION)).isEqualTo(3);
    assertThat(run("cluster elect t")).contains("\nt 0 3 2\n");
    awaitOutput("topics describe t", "\n0 2 2,3 ");
    assertThat(run("cluster elect --json")).isEqualTo("[]\n");
  }

  private void loseABroker() throws Exception {
    assertThat(refusal("cluster unregister 2")).contains("stop it first");
    cluster.stop(2);
    awaitOutput("cluster status", "\n2 down - - - 1 0 - -\n");
    assertThat(refusal("cluster elect")).contains("Broker 2 is down", "t-0; elected 0 of 1");
    assertThat(refusal("cluster unregister 2")).contains("drain it first");
    run(MOVE + "--to 3 --fewer-replicas");

    // A move to a broker that is down can't end by itself.
    reassign(2);
    awaitOutput("cluster moves", "\nt 0 3 2\n");
    run(MOVE + "--cancel");
    awaitOutput("topics describe t", "\n0 3 3 3 ");
  }

  private void retireIt() {
    awaitOutput("cluster status", "\n2 down - - - 0 0 - -\n");
    run("cluster unregister 2");
    Machine.await("broker 2 to go").until(() -> !run("cluster status").contains("\n2 "));
    assertThat(refusal("cluster unregister 2")).contains("not registered");
  }

  private void reassign(Integer... brokers) throws Exception {
    var target = Optional.of(new NewPartitionReassignment(List.of(brokers)));
    operator.admin().alterPartitionReassignments(Map.of(PARTITION, target)).all().get();
  }

  /** Until every broker says so, since the next command may ask any of them. */
  private void awaitOutput(String command, String part) {
    for (String server : cluster.bootstrapServers().split(",", -1)) {
      Machine.await(command)
          .untilAsserted(() -> assertThat(Commands.run(server, command)).contains(part));
    }
  }

  private String run(String command) {
    return Commands.run(cluster.bootstrapServers(), command);
  }

  private String refusal(String command) {
    return Commands.refusal(cluster.bootstrapServers(), command);
  }
}
