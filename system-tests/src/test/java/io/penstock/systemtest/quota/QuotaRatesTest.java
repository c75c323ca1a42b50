package io.penstock.systemtest.quota;

import io.penstock.systemtest.harness.BrokerProcess;
import io.penstock.systemtest.harness.Cluster;
import io.penstock.systemtest.harness.Rig;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

@Tag("long") // It measures rates, which takes time and a machine that keeps up.
class QuotaRatesTest {
  @RegisterExtension static final Rig rig = new Rig();

  private static final int QUOTA_BYTES = 1_000_000;

  @ParameterizedTest
  @ValueSource(strings = {"stock", "tcp", "shm"})
  void clientsAtTwiceTheirQuotasAreHeldToThem(String kind) throws Exception {
    BrokerProcess broker = rig.broker();
    Tenants.QUICK.forEach(broker::set);
    var tenants = new Tenants(rig, broker.start().bootstrapServers(), kind);

    try (var rates = new QuotaRates(tenants, QUOTA_BYTES, List.of(1))) {
      rates.measure(kind);
    }
  }

  @Test
  void quotasHoldOnANewLeaderAndSpareItsFollowers() throws Exception {
    Cluster cluster = rig.cluster(3);
    Tenants.QUICK.forEach(cluster::set);
    var tenants = new Tenants(rig, cluster.start().bootstrapServers(), "shm");
    // Followers fall under this default, unless they are exempt.
    tenants.setQuota(null, Tenants.CONSUME, 1.0);
    tenants.setQuota("free", Tenants.CONSUME, 1e12);

    try (var rates = new QuotaRates(tenants, QUOTA_BYTES / 2, List.of(1, 2, 3))) {
      rates.warmUp();
      cluster.broker(1).kill();
      rates.measure("after a failover");
    }
  }
}
