package io.penstock.systemtest.cluster;

import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.client.Transport;
import io.penstock.storage.folder.FolderInspector;
import io.penstock.storage.folder.StoredPartition;
import io.penstock.systemtest.harness.BrokerProcess;
import io.penstock.systemtest.harness.Child;
import io.penstock.systemtest.harness.Cluster;
import io.penstock.systemtest.harness.Machine;
import io.penstock.systemtest.harness.Rig;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/**
 * One cluster, on shared memory and under load, loses brokers in every way that needs no network.
 * The pauses are printed, not judged; {@code -Dfailover.repeats} gives more.
 */
class FailoverTest {
  private static final int REPEATS = Integer.getInteger("failover.repeats", 1);
  private static final int CPU_HOGS = 4;
  private static final int RECORDS_UNDER_HOGS = 2500;
  private static final int LOST_BATCHES = 20;

  @RegisterExtension static final Rig rig = new Rig();

  private Cluster cluster;
  private Operator operator;
  private Workload workload;

  @Test
  void clientsCarryOnAndNothingIsLost() throws IOException {
    cluster = rig.cluster(3).start();
    operator = rig.own(new Operator(cluster.clientSettings()));
    operator.create(Workload.topic());
    workload = rig.own(new Workload(operator, cluster.clientSettings(Transport.SHM)));
    settle();

    aBusyMachineCausesNoFailover();
    for (int i = 0; i < REPEATS; i++) {
      freeze(anotherBroker(), "a broker");
      freeze(metadataLeader(), "the metadata leader");
      killAndKeepItsState(anotherBroker());
      kill(metadataLeader(), "the metadata leader");
      restartTheDead();
    }
    rollingRestart();
    killAllAndLoseALeadersTail();

    workload.finish();
    cluster.each(BrokerProcess::kill);
    workload.check(cluster.brokers().stream().map(BrokerProcess::dataFolder).toList());
  }

  private void aBusyMachineCausesNoFailover() {
    long term = operator.quorum().leaderEpoch();
    long fencings = fencings();
    List<Child> hogs =
        Stream.generate(() -> rig.program("sh", "-c", "while :; do :; done").start())
            .limit(CPU_HOGS)
            .toList();
    for (int i = 0; i < REPEATS; i++) {
      workload.awaitAcknowledged(RECORDS_UNDER_HOGS);
    }
    hogs.forEach(Child::kill);
    System.out.printf("Beside %d busy loops: pauses %s ms%n", CPU_HOGS, workload.takePausesMs());
    assertThat(operator.quorum().leaderEpoch()).as("the metadata term").isEqualTo(term);
    assertThat(fencings()).as("brokers fenced").isEqualTo(fencings);
  }

  /** The frozen leader's memory stays readable, and says nothing of its successor. */
  private void freeze(BrokerProcess victim, String role) {
    Machine.await("one-sided reads").until(workload::readTransports, Set.of(Transport.SHM)::equals);
    victim.freeze();
    awaitResumption("Froze " + role, victim);
    victim.thaw();
    settle();
  }

  private void kill(BrokerProcess victim, String role) {
    long fencings = fencings();
    workload.takePausesMs();
    victim.kill();
    awaitResumption("Killed " + role, victim);
    assertThat(fencings()).as("brokers fenced").isGreaterThan(fencings);
  }

  private void killAndKeepItsState(BrokerProcess victim) {
    var state = new LeaderState(cluster, operator, victim, cluster.clientSettings(Transport.SHM));
    kill(victim, "a broker");
    state.assertTakenOver();
    restartTheDead();
  }

  private void rollingRestart() {
    for (BrokerProcess broker : cluster.brokers()) {
      broker.restart();
      operator.awaitHealthy();
    }
    workload.awaitProgress();
    System.out.printf("Rolling restart: pauses %s ms%n", workload.takePausesMs());
  }

  /** As after a power cut. The short log is the preferred leader's, and must not win. */
  private void killAllAndLoseALeadersTail() throws IOException {
    cluster.each(BrokerProcess::freeze).each(BrokerProcess::kill);
    eraseTail(cluster.broker(1).dataFolder());
    restartTheDead();
  }

  private static void eraseTail(Path dataFolder) throws IOException {
    record Extent(Path file, int position, int sizeBytes) {}
    List<Extent> batches = new ArrayList<>();
    try (FolderInspector folder = FolderInspector.open(dataFolder)) {
      for (StoredPartition stored : folder.partitions()) {
        if (stored.topic().equals(Workload.TOPIC) && stored.partition() == 0) {
          folder.walk(
              stored, (file, at, batch) -> batches.add(new Extent(file, at, batch.limit())));
        }
      }
    }
    for (Extent batch : batches.subList(batches.size() - LOST_BATCHES, batches.size())) {
      try (FileChannel file = FileChannel.open(batch.file(), StandardOpenOption.WRITE)) {
        file.write(ByteBuffer.allocate(batch.sizeBytes()), batch.position());
      }
    }
  }

  private void awaitResumption(String fault, BrokerProcess victim) {
    workload.awaitProgress();
    List<Long> pausesMs = new ArrayList<>(workload.takePausesMs());
    long ledMs = pausesMs.remove(victim.id() - 1);
    System.out.printf(
        "%s: paused %d ms where it led, %s where it followed%n", fault, ledMs, pausesMs);
  }

  private void restartTheDead() {
    cluster.start();
    settle();
  }

  private void settle() {
    workload.awaitProgress();
    operator.awaitHealthy();
    workload.awaitProgress();
    workload.takePausesMs();
  }

  private BrokerProcess metadataLeader() {
    return cluster.broker(operator.quorum().leaderId());
  }

  private BrokerProcess anotherBroker() {
    return cluster.broker(metadataLeader().id() % 3 + 1);
  }

  private long fencings() {
    return cluster.brokers().stream()
        .flatMap(broker -> broker.log().lines())
        .filter(line -> line.endsWith(") is fenced"))
        .count();
  }
}
