package io.penstock.systemtest.cluster;

import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.systemtest.harness.Machine;
import io.penstock.systemtest.harness.Rig;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.AlterConfigOp;
import org.apache.kafka.clients.admin.ConfigEntry;
import org.apache.kafka.clients.admin.NewPartitionReassignment;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.admin.QuorumInfo;
import org.apache.kafka.common.Node;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.TopicPartitionInfo;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.config.ConfigResource;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.RegisterExtension;

/** The manual's ways to change a cluster, one after another, under a load that never stops. */
class OperationsTest {
  private static final int SNAPSHOT_ENTRIES = 16;

  @RegisterExtension static final Rig rig = new Rig();

  private EmbeddedCluster cluster;
  private Operator operator;
  private Workload workload;

  @Test
  @Timeout(value = 5, unit = TimeUnit.MINUTES)
  void aClusterIsGrownRepairedAndMoved() throws Exception {
    cluster =
        new EmbeddedCluster(rig)
            .set("metadata.log.max.entries.between.snapshots", SNAPSHOT_ENTRIES)
            .start(1);
    operator = rig.own(new Operator(cluster.clientSettings()));
    operator.create(new NewTopic(Workload.TOPIC, Workload.PARTITIONS.size(), (short) 1));
    workload = new Workload(operator, cluster.clientSettings());
    try (var _ = workload) {
      workload.awaitProgress();
      growToThree();
      returnAfterThePurge(3);
      returnWithAnEmptyDisk(2);
      addAFourthAndRebalance();
      replaceADeadVoter();
      workload.finish();
    }
    cluster.close();
    workload.check(cluster.folders(2, 3, 4));
  }

  private void growToThree() throws Exception {
    cluster.stop(1);
    cluster.voters(1).start(1).start(2, 3);
    run("voters add " + cluster.voter(2));
    run("voters add " + cluster.voter(3));
    operator.awaitVoters(1, 2, 3);
    cluster.voters(1, 2, 3);

    Map<TopicPartition, Optional<NewPartitionReassignment>> moves = new HashMap<>();
    Workload.topic()
        .replicasAssignments()
        .forEach(
            (index, replicas) ->
                moves.put(
                    Workload.PARTITIONS.get(index),
                    Optional.of(new NewPartitionReassignment(replicas))));
    operator.admin().alterPartitionReassignments(moves).all().get();
    awaitReplicasOn(1, 2, 3);
  }

  private void returnAfterThePurge(int id) throws Exception {
    cluster.stop(id);
    long lastIndex = operator.quorum().highWatermark();
    var topic = new ConfigResource(ConfigResource.Type.TOPIC, Workload.TOPIC);
    AtomicLong retentionMs = new AtomicLong(Duration.ofDays(1).toMillis());
    Machine.await("the others to purge what broker " + id + " needs next")
        .pollInterval(Duration.ofMillis(1))
        .until(
            () -> {
              var entry = new ConfigEntry("retention.ms", "" + retentionMs.incrementAndGet());
              var change = new AlterConfigOp(entry, AlterConfigOp.OpType.SET);
              operator.admin().incrementalAlterConfigs(Map.of(topic, List.of(change))).all().get();
              return Math.min(firstLogIndex(1), firstLogIndex(2)) > lastIndex + SNAPSHOT_ENTRIES;
            });
    cluster.start(id);
    awaitReplicasOn(1, 2, 3);
  }

  private void returnWithAnEmptyDisk(int id) {
    Uuid oldFolder = folderOfVoter(id).orElseThrow();
    cluster.stop(id);
    cluster.replaceDisk(id);
    cluster.start(id);
    Machine.await("the new folder's vote")
        .until(() -> folderOfVoter(id).filter(folder -> !folder.equals(oldFolder)).isPresent());
    operator.awaitVoters(1, 2, 3);
    awaitReplicasOn(1, 2, 3);
  }

  private void addAFourthAndRebalance() {
    cluster.start(4);
    Machine.await("news of broker 4").until(() -> run("status").contains("4 up"));
    run("rebalance");
    awaitReplicasOn(1, 2, 3, 4);
    operator.awaitVoters(1, 2, 3);
  }

  private void replaceADeadVoter() {
    cluster.stop(1);
    Machine.await("news of broker 1").until(() -> run("status").contains("1 down"));
    run("voters remove 1");
    run("voters add " + cluster.voter(4));
    operator.awaitVoters(2, 3, 4);
    run("drain 1");
    awaitReplicasOn(2, 3, 4);

    // The new voter now makes the majority.
    cluster.stop(2);
    workload.awaitProgress();
    cluster.voters(2, 3, 4).start(2);
  }

  private void awaitReplicasOn(Integer... ids) {
    Machine.await("the replicas")
        .untilAsserted(
            () ->
                assertThat(operator.partitions(Workload.TOPIC))
                    .allMatch(partition -> partition.replicas().size() == 3)
                    .flatMap(TopicPartitionInfo::replicas)
                    .map(Node::id)
                    .containsOnly(ids));
    operator.awaitHealthy();
    workload.awaitProgress();
  }

  private Optional<Uuid> folderOfVoter(int id) {
    return operator.quorum().voters().stream()
        .filter(voter -> voter.replicaId() == id)
        .map(QuorumInfo.ReplicaState::replicaDirectoryId)
        .findAny();
  }

  /** Ratis names a segment {@code log_FIRST-LAST} or {@code log_inprogress_FIRST}. */
  private long firstLogIndex(int id) throws IOException {
    try (Stream<Path> files = Files.walk(cluster.folder(id))) {
      return files
          .map(file -> file.getFileName().toString())
          .filter(name -> name.matches("log_(inprogress_)?\\d+(-\\d+)?"))
          .mapToLong(name -> Long.parseLong(name.replaceAll("^\\D+|-\\d+$", "")))
          .min()
          .orElse(0);
    } catch (UncheckedIOException purgedMeanwhile) {
      return 0;
    }
  }

  private String run(String arguments) {
    return Commands.cluster(cluster.bootstrapServers(), arguments);
  }
}
