package io.penstock.systemtest.cluster;

import io.penstock.client.Transport;
import io.penstock.rdma.RdmaTest;
import io.penstock.systemtest.harness.Cluster;
import io.penstock.systemtest.harness.Rig;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.RegisterExtension;

/** As {@link FaultTest}, with timeouts that suit the guest's emulated processor. */
@RdmaTest
@Tag("guest")
@Tag("long")
@Timeout(value = 1, unit = TimeUnit.DAYS) // Every wait has its own.
class RdmaFaultTest {
  @RegisterExtension static final Rig rig = new Rig();

  @Test
  void transactionsHoldOnRdma() {
    Cluster cluster = bePatient(rig.cluster(3));
    TransactionRounds.play(rig, cluster, new Firewall(rig, cluster), Transport.RDMA);
  }

  @Test
  void workQueueHoldsOnRdma() {
    Cluster cluster = bePatient(rig.cluster(3));
    ShareRounds.play(rig, cluster, new Firewall(rig, cluster), Transport.RDMA);
  }

  static Cluster bePatient(Cluster cluster) {
    return cluster
        .set("agent.threads", 1)
        .set("agent.spin.us", 0)
        .set("broker.heartbeat.interval.ms", 2000)
        .set("broker.session.timeout.ms", 20_000)
        .set("controller.quorum.election.timeout.ms", 8000)
        .set("replica.lag.time.max.ms", 60_000)
        .set("offsets.commit.timeout.ms", 30_000)
        .set("share.coordinator.write.timeout.ms", 30_000)
        .set("onesided.heartbeat.timeout.ms", 60_000);
  }
}
