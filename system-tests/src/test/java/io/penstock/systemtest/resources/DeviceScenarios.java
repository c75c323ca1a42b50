package io.penstock.systemtest.resources;

import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.client.Transport;
import io.penstock.rdma.RdmaDevice;
import io.penstock.rdma.SoftRoce;
import io.penstock.systemtest.harness.Machine;
import io.penstock.systemtest.harness.NeedsJava25;
import java.io.IOException;
import java.time.Duration;
import java.util.Map;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.Uuid;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** The device comes and goes under a running broker. */
interface DeviceScenarios {
  Site site();

  @Test
  @Tag("guest")
  default void clientsFallToTcpAndReturnWithNothingLostOrRepeated() throws Exception {
    Site site = site();
    TopicPartition partition = site.topic("removal", 1, Load.RECORD_BYTES);
    Uuid otherId = site.topicId(site.topic("bystander", 1, 100));
    site.awaitNoSessions();
    Footprint before = Footprint.of(site.broker.process().pid());
    site.rig.own(() -> SoftRoce.enable(netdev()));

    try (Visitor idle = site.visitor(Site.ADMIN);
        var load = new Load(site.settings(Site.ADMIN), partition, 1)) {
      idle.work(otherId);
      load.awaitProgressOn(Transport.RDMA);

      long startNs = System.nanoTime();
      SoftRoce.disable(netdev()); // Not by the command, whose JVM might have to start.
      Duration removal = Duration.ofNanos(System.nanoTime() - startNs);
      System.out.println("Removing the device under load took " + removal.toMillis() + " ms");
      assertThat(removal).isLessThan(Duration.ofSeconds(10));
      load.awaitProgressOn(Transport.TCP);
      assertThat(idle.hasEnded()).isTrue();

      site().penstock("soft-roce", "enable");
      load.awaitProgressOn(Transport.RDMA);
      load.finish();
    }

    Machine.await("everything to come back")
        .untilAsserted(() -> Footprint.of(site.broker.process().pid()).assertBackTo(before));
  }

  @Test
  @Tag("guest")
  @NeedsJava25
  default void brokerOnAutoSetsSoftRoceUpItself() throws Exception {
    site().rig.own(() -> SoftRoce.enable(netdev()));
    site().penstock("soft-roce", "disable");
    assertThat(site().penstock("doctor")).contains("penstock soft-roce enable");

    site().rig.embeddedBroker(Map.of("rdma.soft-roce", "auto"));

    Machine.await("the device").until(() -> !SoftRoce.links().isEmpty());
    assertThat(site().penstock("soft-roce", "status")).contains("rxe_" + netdev());
    // The site's broker looks for the device once a second.
    Machine.await("rdma to be offered again")
        .ignoreExceptions()
        .untilAsserted(() -> site().visitor(Site.ADMIN).close());
  }

  private static String netdev() throws IOException {
    return SoftRoce.netdevOf(RdmaDevice.address()).orElseThrow();
  }
}
