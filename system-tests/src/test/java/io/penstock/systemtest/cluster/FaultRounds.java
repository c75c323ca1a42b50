package io.penstock.systemtest.cluster;

import io.penstock.client.Transport;
import io.penstock.systemtest.harness.BrokerProcess;
import io.penstock.systemtest.harness.Cluster;
import io.penstock.systemtest.harness.Rig;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** The bodies of {@link FaultTest}, which runs each in a network namespace of its own. */
class FaultRounds {
  /** Set to 1, this breaks the promise that the checker holds the cluster to. */
  static final String ACKS = System.getProperty("faults.acks", "all");

  @RegisterExtension static final Rig rig = new Rig();

  @Test
  void historyIsSound() {
    Network network = new Switchboard(rig);
    // Shared memory would pass through every cut.
    Cluster cluster = rig.cluster(3).each(network::connect).set("transports", "tcp").start();
    Operator operator = rig.own(new Operator(cluster.clientSettings()));
    operator.create(Workload.topic());
    Map<String, Object> settings = cluster.clientSettings(Transport.TCP);
    settings.put("acks", ACKS);
    Workload workload = rig.own(new Workload(operator, settings));
    workload.awaitProgress();

    Saboteur saboteur = new Saboteur(cluster, network, operator, workload::awaitProgress);
    for (int round = 0; round < Saboteur.ROUNDS; round++) {
      saboteur.playRound();
      System.out.printf("; pauses %s ms%n", workload.takePausesMs());
    }

    workload.finish();
    cluster.each(BrokerProcess::kill);
    workload.check(cluster.brokers().stream().map(BrokerProcess::dataFolder).toList());
  }

  @Test
  void transactionsHoldOnTcp() {
    TransactionRounds.play(rig, rig.cluster(3), new Switchboard(rig), Transport.TCP);
  }

  @Test
  void transactionsHoldOnShm() {
    Cluster cluster = rig.cluster(3);
    TransactionRounds.play(rig, cluster, new Firewall(rig, cluster), Transport.SHM);
  }

  @Test
  void workQueueHolds() {
    Cluster cluster = rig.cluster(3);
    ShareRounds.play(rig, cluster, new Firewall(rig, cluster), Transport.SHM);
  }
}
