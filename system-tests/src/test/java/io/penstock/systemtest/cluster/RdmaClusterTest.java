package io.penstock.systemtest.cluster;

import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.client.PenstockConsumer;
import io.penstock.client.Transport;
import io.penstock.rdma.KernelCounts;
import io.penstock.rdma.Ledger;
import io.penstock.rdma.RdmaTest;
import io.penstock.systemtest.harness.BrokerProcess;
import io.penstock.systemtest.harness.Machine;
import io.penstock.systemtest.harness.Rig;
import java.io.IOException;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Only the broker to be killed has a process of its own: a JVM starts slowly in the guest. */
@RdmaTest
class RdmaClusterTest {
  /** Each of three brokers has a link to the two others, and a link has two ends. */
  private static final int REPLICATION_QUEUE_PAIRS = 12;

  @RegisterExtension static final Rig rig = new Rig();

  private EmbeddedCluster cluster;

  @Test
  void replicatesLosesALeaderAndLeaksNothing() throws IOException {
    long pid = ProcessHandle.current().pid();
    Map<Ledger.Item, Long> ledgerBefore = Ledger.process().snapshot();
    KernelCounts kernelBefore = KernelCounts.ofProcess(pid);
    cluster =
        new EmbeddedCluster(rig)
            .set("transports", "rdma,tcp")
            .set("agent.spin.us", 0)
            .set("broker.heartbeat.interval.ms", 2000)
            .set("broker.session.timeout.ms", 60_000)
            .set("controller.quorum.election.timeout.ms", 8000)
            .set("replica.lag.time.max.ms", 120_000)
            .set("onesided.heartbeat.timeout.ms", 120_000)
            .voters(1, 2, 3);
    BrokerProcess doomed = cluster.launchProcess(1);
    cluster.set("broker.rack", "near").start(2, 3);
    doomed.awaitReady();
    Operator operator = rig.own(new Operator(cluster.clientSettings()));
    operator.create(Workload.topic());
    awaitCopyingOverRdma(1, 2, 3);

    Map<String, Object> settings = cluster.clientSettings();
    settings.put("penstock.transport", Transport.RDMA.toString());
    Workload workload = rig.own(new Workload(operator, settings));
    workload.awaitProgress();
    assertThat(operator.partitions(Workload.TOPIC).getFirst().leader().id()).isEqualTo(1);
    Machine.await("a read of a follower").until(() -> readsAFollower(settings));
    doomed.kill();
    workload.awaitProgress();
    Machine.await("reads over RDMA")
        .until(workload::readTransports, Set.of(Transport.RDMA)::equals);
    cluster.start(1);
    workload.finish();
    awaitCopyingOverRdma(1, 2, 3);

    Machine.await("the links to the dead broker and the clients to go")
        .untilAsserted(
            () ->
                assertThat(KernelCounts.ofProcess(pid).queuePairs() - kernelBefore.queuePairs())
                    .isEqualTo(REPLICATION_QUEUE_PAIRS));
    cluster.close();
    Machine.await("everything to be released")
        .untilAsserted(() -> assertThat(Ledger.process().snapshot()).isEqualTo(ledgerBefore));
    assertThat(KernelCounts.ofProcess(pid)).isEqualTo(kernelBefore);
    workload.check(cluster.folders(1, 2, 3));
  }

  /** Broker 1 has led the partition from the start, so only this reader has asked another. */
  private boolean readsAFollower(Map<String, Object> shared) throws IOException {
    Map<String, Object> settings = new HashMap<>(shared);
    settings.put("client.rack", "near");
    var partition = new TopicPartition(Workload.TOPIC, 0);
    var bytes = new ByteArrayDeserializer();
    try (var consumer = new PenstockConsumer<>(settings, bytes, bytes)) {
      consumer.assign(List.of(partition));
      consumer.seek(partition, 0);
      Machine.await("records").until(() -> !consumer.poll(Duration.ofMillis(100)).isEmpty());
    }
    return cluster.bytesOut(2, partition) + cluster.bytesOut(3, partition) > 0;
  }

  private void awaitCopyingOverRdma(int... ids) {
    for (int id : ids) {
      Machine.await("broker " + id + " to copy two partitions over RDMA")
          .pollInterval(Machine.scaled(Duration.ofMillis(200)))
          .untilAsserted(
              () ->
                  assertThat(cluster.metrics(id).lines())
                      .filteredOn(line -> line.startsWith("penstock_followed_partitions"))
                      .contains("penstock_followed_partitions{transport=\"rdma\"} 2.0"));
    }
  }
}
