package io.penstock.systemtest.cluster;

import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.protocol.record.Batch;
import io.penstock.systemtest.harness.Machine;
import io.penstock.systemtest.harness.Rig;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.LongPredicate;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.ListShareGroupOffsetsSpec;
import org.apache.kafka.clients.admin.NewPartitionReassignment;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.admin.SharePartitionOffsetInfo;
import org.apache.kafka.clients.consumer.AcknowledgeType;
import org.apache.kafka.clients.consumer.KafkaShareConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.ElectionType;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.apache.kafka.common.serialization.StringSerializer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** A share group whose state and records meet different fates. Only broker 1 votes. */
class ShareCoordinatorTest {
  private static final String GROUP = "workers";
  private static final TopicPartition JOBS = new TopicPartition("jobs", 0);
  private static final TopicPartition STATE = new TopicPartition("__share_group_state", 0);

  @RegisterExtension static final Rig rig = new Rig();

  private EmbeddedCluster cluster;
  private Admin admin;

  @Test
  void progressOutlastsItsCoordinatorAndItsLeader() throws Exception {
    Operator operator = start(List.of(2, 1), 1, 2, 3);
    produce(10);
    admin.alterShareGroupOffsets(GROUP, Map.of(JOBS, 2L)).all().get();
    place(operator, STATE, List.of(3, 1));
    place(operator, new TopicPartition("__consumer_offsets", 0), List.of(1));
    assertThat(progress().lag()).hasValue(8L);

    assertThat(work(8, offset -> offset % 2 == 0)).containsOnlyKeys(2L, 3L, 4L, 5L, 6L, 7L, 8L, 9L);
    assertThat(cluster.metrics(3))
        .contains(
            "\npenstock_group_lag_records{group=\"workers\",partition=\"0\",topic=\"jobs\"} 4");

    cluster.stop(3);
    cluster.stop(2);

    assertThat(progress().startOffset()).isEqualTo(3);
    assertThat(work(4, _ -> true)).isEqualTo(Map.of(3L, 2, 5L, 2, 7L, 2, 9L, 2));
    assertThat(progress().lag()).hasValue(0L);
    assertThat(cluster.metrics(1))
        .containsPattern("\npenstock_share_redelivered_records_total\\{.*} 4");
  }

  /** As after a power cut, when the state had reached the disk and the last jobs had not. */
  @Test
  void jobsThatTakeTheOffsetsOfLostOnesAreDelivered() throws Exception {
    start(List.of(1), 1);
    produce(2);
    admin.alterShareGroupOffsets(GROUP, Map.of(JOBS, 0L)).all().get();
    cluster.stop(1);
    Path earlier = rig.newFolder("earlier");
    Path log = segment(1).getParent();
    copyFiles(log, earlier);
    cluster.start(1);
    produce(3);
    work(5, _ -> true);

    cluster.stop(1);
    copyFiles(earlier, log);
    cluster.start(1);
    produce(4);

    assertThat(work(4, _ -> true)).isEqualTo(Map.of(2L, 1, 3L, 1, 4L, 1, 5L, 1));
  }

  /** A worker rejects a corrupt batch, and its jobs would never come again. */
  @Test
  void aDamagedJobIsDealtOnlyOnceAReplicaHasMendedIt() throws Exception {
    start(List.of(1, 2), 1, 2);
    produce(1);
    try (var file = new RandomAccessFile(segment(1).toFile(), "rw")) {
      file.seek(Batch.HEADER_BYTES + 7);
      file.write('!');
    }
    admin.alterShareGroupOffsets(GROUP, Map.of(JOBS, 0L)).all().get();

    assertThat(work(1, _ -> true)).isEqualTo(Map.of(0L, 1));
  }

  private Operator start(List<Integer> replicas, int... brokers) {
    cluster =
        new EmbeddedCluster(rig)
            .set("share.coordinator.state.topic.num.partitions", 1)
            .set("group.share.assignment.interval.ms", 0)
            .set("min.insync.replicas", 1)
            .set("offsets.topic.num.partitions", 1)
            .set("log.segment.bytes", 1 << 20)
            .set("log.scrub.interval.ms", 0)
            .voters(1)
            .start(brokers);
    Operator operator = rig.own(new Operator(cluster.clientSettings()));
    admin = operator.admin();
    operator.create(new NewTopic(JOBS.topic(), Map.of(0, replicas)));
    return operator;
  }

  private void produce(int jobs) {
    var text = new StringSerializer();
    try (var producer = new KafkaProducer<>(cluster.clientSettings(), text, text)) {
      for (int i = 0; i < jobs; i++) {
        var _ = producer.send(new ProducerRecord<>(JOBS.topic(), "job"));
      }
    }
  }

  private Path segment(int brokerId) throws IOException {
    try (Stream<Path> files = Files.walk(cluster.folder(brokerId))) {
      return files
          .filter(file -> file.toString().matches(".*/" + JOBS + ".*\\.log"))
          .findAny()
          .orElseThrow();
    }
  }

  /** Replaces all that a folder has. */
  private static void copyFiles(Path from, Path to) throws IOException {
    try (Stream<Path> old = Files.list(to);
        Stream<Path> files = Files.list(from)) {
      for (Path file : old.toList()) {
        Files.delete(file);
      }
      for (Path file : files.toList()) {
        Files.copy(file, to.resolve(file.getFileName()));
      }
    }
  }

  private void place(Operator operator, TopicPartition partition, List<Integer> replicas) {
    var target = Optional.of(new NewPartitionReassignment(replicas));
    Machine.await(partition + " to move")
        .ignoreExceptions()
        .until(
            () -> {
              admin.alterPartitionReassignments(Map.of(partition, target)).all().get();
              operator.awaitHealthy();
              admin.electLeaders(ElectionType.PREFERRED, Set.of(partition)).partitions().get();
              return admin.listPartitionReassignments().reassignments().get().isEmpty()
                  && operator.leader(partition) == replicas.getFirst();
            });
  }

  private SharePartitionOffsetInfo progress() {
    var everything = Map.of(GROUP, new ListShareGroupOffsetsSpec());
    return Machine.await("the group's offsets")
        .until(
            () ->
                admin
                    .listShareGroupOffsets(everything)
                    .partitionsToOffsetInfo(GROUP)
                    .get()
                    .get(JOBS),
            Objects::nonNull);
  }

  /** Takes jobs, and leaves with those that it does not accept. Yields their delivery counts. */
  private Map<Long, Integer> work(int jobs, LongPredicate accepts) {
    Map<String, Object> settings = cluster.clientSettings();
    settings.put("group.id", GROUP);
    settings.put("share.acknowledgement.mode", "explicit");
    Map<Long, Integer> counts = new HashMap<>();
    try (var worker =
        new KafkaShareConsumer<>(settings, new StringDeserializer(), new StringDeserializer())) {
      worker.subscribe(List.of(JOBS.topic()));
      Machine.await("jobs")
          .pollInSameThread()
          .until(
              () -> {
                for (var job : worker.poll(Duration.ofMillis(100))) {
                  counts.put(job.offset(), (int) job.deliveryCount().orElseThrow());
                  boolean accepted = accepts.test(job.offset());
                  worker.acknowledge(
                      job, accepted ? AcknowledgeType.ACCEPT : AcknowledgeType.RELEASE);
                }
                return counts.size() >= jobs;
              });
      assertThat(counts).hasSize(jobs);
      assertThat(worker.commitSync().values()).containsExactly(Optional.empty());
    }
    return counts;
  }
}
