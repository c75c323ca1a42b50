package io.penstock.systemtest.resources;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.penstock.client.Transport;
import io.penstock.protocol.control.ControlReply.Window;
import io.penstock.protocol.control.Opaque;
import io.penstock.rdma.RdmaTest;
import io.penstock.systemtest.harness.Machine;
import io.penstock.systemtest.harness.Rig;
import io.penstock.systemtest.onesided.CountingProxy;
import io.penstock.systemtest.onesided.Payloads;
import java.io.IOException;
import java.util.List;
import org.apache.kafka.common.Node;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.acl.AccessControlEntry;
import org.apache.kafka.common.acl.AclBinding;
import org.apache.kafka.common.acl.AclOperation;
import org.apache.kafka.common.acl.AclPermissionType;
import org.apache.kafka.common.errors.TopicAuthorizationException;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.extension.RegisterExtension;

@RdmaTest
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class RdmaResourcesTest
    implements LeakScenarios,
        DeletionScenarios,
        AccessScenarios,
        FullDiskScenario,
        LockedMemoryScenarios,
        RoundTripScenarios,
        WorkerScenarios,
        DeviceScenarios {
  @RegisterExtension final Rig rig = new Rig();

  private Site site;

  @BeforeAll
  void start() throws IOException {
    site = new Site(rig, Transport.RDMA);
  }

  @Override
  public Site site() {
    return site;
  }

  @Test
  void anotherPrincipalsKeyReadsNothing() throws Exception {
    TopicPartition partition = site.topic("anns", 1, 100);
    site.allow(Site.ANN, AclOperation.READ, partition);
    Uuid topicId = site.topicId(partition);
    try (Visitor ann = site.visitor(Site.ANN);
        Visitor bob = site.visitor(Site.BOB)) {
      Window window = ann.firstWindow(ann.openFeed(topicId));
      assertThatThrownBy(() -> bob.openFeed(topicId))
          .hasCauseInstanceOf(TopicAuthorizationException.class);

      assertThatThrownBy(() -> bob.read(window)).hasMessageContaining("refused access");

      ann.read(window);
    }
  }

  @Test
  void keyReadsNothingForItsPrincipalOnAHostThatIsDenied() throws Exception {
    String deniedHost = "127.0.0.2";
    TopicPartition partition = site.topic("one-host", 1, 100);
    AclBinding allowed = site.allow(Site.ANN, AclOperation.READ, partition);
    var denial =
        new AccessControlEntry("User:ann", deniedHost, AclOperation.READ, AclPermissionType.DENY);
    site.admin.createAcls(List.of(new AclBinding(allowed.pattern(), denial))).all().get();
    Uuid topicId = site.topicId(partition);
    String[] detour =
        rig.own(new CountingProxy(site.broker.port(), deniedHost)).address().split(":", -1);
    var viaDeniedHost = new Node(site.broker.id(), detour[0], Integer.parseInt(detour[1]));
    try (Visitor here = site.visitor(Site.ANN);
        var there = new Visitor(site.runtime(Site.ANN), viaDeniedHost, Transport.RDMA)) {
      Window window = here.firstWindow(here.openFeed(topicId));
      assertThatThrownBy(() -> there.openFeed(topicId))
          .hasCauseInstanceOf(TopicAuthorizationException.class);

      assertThatThrownBy(() -> there.read(window)).hasMessageContaining("refused access");

      here.read(window);
    }
  }

  @Test
  void readerCannotWriteToALog() throws Exception {
    TopicPartition partition = site.topic("read-only", 1, 100);
    try (Visitor reader = site.visitor(Site.ADMIN)) {
      byte[] grant = reader.firstWindow(reader.openFeed(site.topicId(partition))).grant().bytes();
      grant[grant.length - 2] = 1; // Claims that the window is writable.

      reader.attach(new Opaque(grant)).writeLong(96, -1);

      assertThatThrownBy(reader.session().endpoint()::flush).hasMessageContaining("refused access");
    }
    Payloads.read(site.client(Site.ADMIN).openReader(partition, 0), 0, 1, 100);
  }

  @Test
  void operatorSeesQueuePairsAndTheAuditAgreesBesideALocalClient() throws Exception {
    TopicPartition partition = site.topic("audited", 1, 100);
    site.awaitNoSessions();
    Payloads.read(site.client(Site.ADMIN).openReader(partition, 0), 0, 1, 100);

    assertThat(site.connections())
        .containsPattern("rdma +User:admin +\\S+ +\\S+ +\\d+ +[1-9]\\d+ ");
    assertThat(site.connections("--audit")).containsPattern("queue_pairs +1 +1");
    assertThat(site.penstock("doctor", "--address", Machine.address()))
        .containsPattern("ok +rdma +on \\S+ a read");
  }
}
