package io.penstock.systemtest.cluster;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.systemtest.harness.BrokerProcess;
import io.penstock.systemtest.harness.Cluster;
import io.penstock.systemtest.harness.Machine;
import io.penstock.systemtest.harness.Rig;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.consumer.ConsumerGroupMetadata;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Follows docs/disaster.md, with the very commands that it shows. */
class DisasterTest {
  private static final String RECOVER = "Recover from one voter";
  private static final String GROUP = "billing";
  private static final TopicPartition ORDERS = new TopicPartition("orders", 0);
  private static final TopicPartition ELSEWHERE = new TopicPartition("elsewhere", 0);

  @RegisterExtension static final Rig rig = new Rig();

  private EmbeddedCluster cluster;
  private Path backup;

  @Test
  void aClusterIsRecoveredFromOneVoterAndGrowsBackToThree() throws Exception {
    Operator operator = startCluster();
    operator.create(new NewTopic(ELSEWHERE.topic(), Map.of(0, List.of(3))));
    String clusterId = operator.admin().describeCluster().clusterId().get();
    commit("before", 1);
    try (var producer = ClientKind.STOCK.producer(cluster.clientSettings())) {
      producer.send(record(ELSEWHERE, "only on 3")).get();
    }
    operator.awaitHealthy();
    String recover = "cluster recover " + cluster.folder(1) + " --lost 2,3";
    assertThat(Commands.refusal(recover + " --execute")).contains("in use by a running broker");
    cluster.stop(2);
    cluster.stop(3);

    on(1, RECOVER).follow(1);
    List<String> untouched = listing(cluster.folder(1));
    assertThat(on(1, RECOVER).follow(2))
        .contains(clusterId, "with a survivor in sync", "elsewhere 0 3 - GONE")
        .doesNotContain("orders");
    assertThat(listing(cluster.folder(1))).isEqualTo(untouched);
    on(1, RECOVER).follow(3);
    assertThat(Commands.refusal(recover + " --execute")).contains("recovered already");
    on(1, RECOVER).follow(4);
    assertThat(operator.leader(ORDERS)).isOne();

    Path returning = cluster.folder(3);
    cluster.refusal(3).withMessageContaining("recovered without broker 3");
    cluster.replaceDisk(2);
    on(2, RECOVER).follow(4);
    Files.move(returning.resolve("metadata"), rig.newFolder("old").resolve("metadata"));
    on(3, RECOVER).follow(4);
    Machine.await("the returned log to lead")
        .untilAsserted(
            () -> Commands.run(cluster.bootstrapServers(), "topics accept-loss elsewhere"));
    on(1, RECOVER).follow(5);
    for (int id = 1; id <= 3; id++) {
      on(id, RECOVER).follow(6);
    }

    operator.awaitVoters(1, 2, 3);
    cluster.stop(1);
    assertThat(operator.admin().describeCluster().clusterId().get()).isEqualTo(clusterId);
    assertThat(operator.committedOffsets(GROUP)).containsEntry(ORDERS, 1L);
    commit("after", 2);
    assertThat(read(ORDERS)).containsExactly("before", "after");
    assertThat(read(ELSEWHERE)).containsExactly("only on 3");
  }

  @Test
  @Tag("long")
  void aClusterIsBackedUpGivenANewDiskAndRestored() throws Exception {
    Operator before = startCluster();
    commit("backed up", 1);
    assertThat(on(1, "Back up").follow(1)).containsPattern("orders 0 .* ok");
    commit("too late", 2);

    on(2, "Replace a disk").follow(1);
    before.awaitCopied(ORDERS.topic());
    before.awaitVoters(1, 2, 3);
    assertThat(read(ORDERS)).containsExactly("backed up", "too late");
    before.close();

    for (int id = 1; id <= 3; id++) {
      on(id, "Restore").follow(1);
    }
    on(1, "Restore").follow(2);
    assertThat(on(1, "Restore").follow(3)).contains("after the backup").doesNotContain("offline");
    for (int id = 1; id <= 3; id++) {
      on(id, RECOVER).follow(4);
    }
    on(1, RECOVER).follow(5);
    for (int id = 1; id <= 3; id++) {
      on(id, RECOVER).follow(6);
    }

    Operator after = rig.own(new Operator(cluster.clientSettings()));
    after.awaitVoters(1, 2, 3);
    assertThat(after.committedOffsets(GROUP)).containsEntry(ORDERS, 1L);
    commit("restored", 2);
    assertThat(read(ORDERS)).containsExactly("backed up", "restored");
  }

  @Test
  @Tag("long")
  @Timeout(value = 5, unit = TimeUnit.MINUTES)
  void twoVotersAreKilledUnderLoadAndNoAcknowledgedRecordIsLost() throws Exception {
    Cluster processes = rig.cluster(3).start();
    BrokerProcess survivor = processes.broker(1).allowLoggedErrors("compaction are paused");
    Operator operator = rig.own(new Operator(processes.clientSettings()));
    operator.create(Workload.topic());
    Workload workload = rig.own(new Workload(operator, processes.clientSettings()));
    workload.awaitProgress();
    operator.awaitHealthy();
    List<BrokerProcess> lost = processes.brokers().subList(1, 3);
    lost.forEach(BrokerProcess::kill);
    survivor.kill();

    Commands.run("cluster recover " + survivor.dataFolder() + " --lost 2,3 --execute");
    survivor.start();
    // Together they are a majority of the old voters.
    lost.forEach(
        broker -> broker.allowLoggedErrors("recovered without|compaction are paused").launch());
    for (BrokerProcess broker : lost) {
      assertThat(broker.process().awaitExit()).isOne();
      assertThat(broker.process().stderr()).contains("recovered without").doesNotContain("ready");
      broker.set("log.dirs", rig.newFolder("replacement"));
    }
    processes.start();

    operator.awaitVoters(1, 2, 3);
    operator.awaitHealthy();
    workload.awaitProgress();
    workload.finish();
    processes.each(BrokerProcess::kill);
    workload.check(processes.brokers().stream().map(BrokerProcess::dataFolder).toList());
  }

  private Operator startCluster() {
    backup = rig.newFolder("backup").resolve("penstock");
    cluster =
        new EmbeddedCluster(rig)
            .set("offsets.topic.num.partitions", 1)
            .set("transaction.state.log.num.partitions", 1)
            .voters(1, 2, 3)
            .start(1, 2, 3);
    Operator operator = rig.own(new Operator(cluster.clientSettings()));
    operator.create(new NewTopic(ORDERS.topic(), Map.of(0, List.of(2, 3, 1))));
    operator.awaitHealthy();
    return operator;
  }

  private Runbook on(int id, String procedure) throws IOException {
    return new Runbook(rig, "disaster.md", procedure)
        .with("/var/lib/penstock.old", rig.newFolder("old").resolve("penstock"))
        .with("/var/lib/penstock", cluster.folder(id))
        .with("/backup/penstock", backup)
        .with("10.0.0.1:9092", cluster.address(1))
        .on("systemctl stop penstock", () -> cluster.stop(id))
        .on("systemctl start penstock", () -> cluster.start(id));
  }

  /** Stores a record and a group's offset in one transaction, which takes both coordinators. */
  @SuppressWarnings("removal") // The group has no member to ask for its metadata.
  private void commit(String value, long groupOffset) {
    Map<String, Object> settings = cluster.clientSettings();
    settings.put("transactional.id", "payments");
    try (var producer = ClientKind.PENSTOCK.producer(settings)) {
      producer.initTransactions();
      producer.beginTransaction();
      var _ = producer.send(record(ORDERS, value));
      producer.sendOffsetsToTransaction(
          Map.of(ORDERS, new OffsetAndMetadata(groupOffset)), new ConsumerGroupMetadata(GROUP));
      producer.commitTransaction();
    }
  }

  private List<String> read(TopicPartition partition) {
    List<String> values = new ArrayList<>();
    try (var consumer = ClientKind.PENSTOCK.consumer(cluster.clientSettings())) {
      consumer.assign(List.of(partition));
      consumer.seek(partition, 0);
      long end = consumer.endOffsets(List.of(partition)).get(partition);
      Machine.await("the end of " + partition)
          .pollInSameThread()
          .until(
              () -> {
                consumer
                    .poll(Duration.ofMillis(20))
                    .forEach(record -> values.add(new String(record.value(), UTF_8)));
                return consumer.position(partition) >= end;
              });
    }
    return values;
  }

  private static ProducerRecord<byte[], byte[]> record(TopicPartition partition, String value) {
    return new ProducerRecord<>(partition.topic(), 0, null, value.getBytes(UTF_8));
  }

  private static List<String> listing(Path folder) throws IOException {
    try (Stream<Path> files = Files.walk(folder)) {
      return files.map(file -> file + " " + file.toFile().lastModified()).sorted().toList();
    }
  }
}
