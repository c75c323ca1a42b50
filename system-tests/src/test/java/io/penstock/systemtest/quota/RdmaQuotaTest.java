package io.penstock.systemtest.quota;

import io.penstock.client.Transport;
import io.penstock.rdma.RdmaTest;
import io.penstock.systemtest.harness.BrokerProcess;
import io.penstock.systemtest.harness.Rig;
import java.util.List;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

@RdmaTest
@Tag("long") // Minutes, on an emulated processor.
class RdmaQuotaTest {
  @RegisterExtension static final Rig rig = new Rig();

  private static BrokerProcess broker;

  private final Tenants tenants = new Tenants(rig, broker.bootstrapServers(), "rdma");

  @BeforeAll
  static void startBroker() {
    broker = rig.broker().offer(Transport.RDMA);
    Tenants.QUICK.forEach(broker::set);
    broker.set("group.share.heartbeat.interval.ms", 1000).start();
  }

  @Test
  void quotasComeAndGo() throws Exception {
    new QuotaScenarios(tenants).holdAWriter();
    new QuotaScenarios(tenants).holdAConsumer();
    new QuotaScenarios(tenants).holdAWorker();
  }

  @Test
  void clientsAtTwiceTheirQuotasAreHeldToThem() throws Exception {
    try (var rates = new QuotaRates(tenants, 100_000, List.of(1))) {
      rates.measure("rdma");
    }
  }
}
