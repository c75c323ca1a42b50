package io.penstock.systemtest.resources;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.penstock.client.PartitionReader;
import io.penstock.client.PartitionWriter;
import io.penstock.client.PenstockClient;
import io.penstock.client.Transport;
import io.penstock.link.onesided.Inspection;
import io.penstock.protocol.control.ControlReply.Done;
import io.penstock.protocol.control.ControlReply.FeedOpened;
import io.penstock.protocol.control.ControlReply.Window;
import io.penstock.protocol.control.ControlRequest.BytesRead;
import io.penstock.protocol.control.ControlRequest.GrantWindow;
import io.penstock.protocol.control.ControlRequest.Locate;
import io.penstock.protocol.control.ControlRequest.ReportReads;
import io.penstock.protocol.control.Opaque;
import io.penstock.rdma.ReadBuffer;
import io.penstock.systemtest.harness.Machine;
import io.penstock.systemtest.onesided.Payloads;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.admin.RecordsToDelete;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.acl.AclBinding;
import org.apache.kafka.common.acl.AclOperation;
import org.apache.kafka.common.errors.ClusterAuthorizationException;
import org.apache.kafka.common.errors.TopicAuthorizationException;
import org.junit.jupiter.api.Test;

/** One-sided access follows the ACLs. */
interface AccessScenarios {
  Site site();

  @Test
  default void takingAnAclAwayEndsAClientsAccess() throws Exception {
    Site site = site();
    TopicPartition partition = site.topic("revoked", 1, 100);
    AclBinding read = site.allow(Site.ANN, AclOperation.READ, partition);
    AclBinding write = site.allow(Site.ANN, AclOperation.WRITE, partition);
    PenstockClient ann = site.client(Site.ANN);
    PartitionWriter writer = ann.openWriter(partition);
    PartitionReader reader = ann.openReader(partition, 0);
    Payloads.write(writer, 1, 2, 100);
    Payloads.read(reader, 0, 2, 100);

    site.admin.deleteAcls(List.of(read.toFilter(), write.toFilter())).all().get();

    assertThatThrownBy(() -> Payloads.write(writer, 2, 3, 100))
        .isInstanceOf(TopicAuthorizationException.class);
    Payloads.write(site.client(Site.ADMIN).openWriter(partition), 2, 3, 100);
    assertThatThrownBy(() -> Payloads.read(reader, 2, 3, 100))
        .isInstanceOf(TopicAuthorizationException.class);
  }

  @Test
  default void bytesOutCountsOnlyWhatThoseWhoMayReadReport() throws Exception {
    Site site = site();
    TopicPartition partition = site.topic("reported", 3, 100);
    site.allow(Site.ANN, AclOperation.READ, partition);
    Uuid topicId = site.topicId(partition);
    var claims =
        List.of(new BytesRead(topicId, 0, false, 1_000_000), new BytesRead(topicId, 0, true, 1));
    try (Visitor bob = site.visitor(Site.BOB)) {
      bob.session().ask(new ReportReads(claims), Done.class);
    }

    try (PartitionReader reader = site.client(Site.ANN).openReader(partition, 0)) {
      Payloads.read(reader, 0, 3, 100);
      assertThat(reader.transport()).contains(site.transport);
    }

    String labels = "{partition=\"0\",topic=\"reported\"} ";
    String size = "penstock_partition_size_bytes" + labels;
    String stored =
        site.metrics().lines().filter(line -> line.startsWith(size)).findAny().orElseThrow();
    Machine.await("the reader's report")
        .untilAsserted(
            () ->
                assertThat(site.metrics().lines())
                    .contains(
                        stored.replace(size, "penstock_bytes_out_total" + labels),
                        "penstock_replication_bytes_out_total" + labels + "0.0"));
  }

  @Test
  default void inspectingABrokerNeedsDescribeOnTheCluster() {
    Site site = site();
    Inspection anns = Inspection.of(site.runtime(Site.ANN).dialer(), site.node());
    Inspection admins = Inspection.of(site.runtime(Site.ADMIN).dialer(), site.node());

    assertThat(anns.factsRefusal()).containsInstanceOf(ClusterAuthorizationException.class);
    assertThat(anns.there()).isEmpty();
    assertThat(admins.facts()).isPresent();
    assertThat(anns.failure().isEmpty()).isEqualTo(site.transport == Transport.RDMA);
  }

  @Test
  default void grantThatIsKeptShowsNothingNewOnceTheAclIsGone() throws Exception {
    Site site = site();
    // The ACL comes first: adding one would seal the segment that is to be granted.
    AclBinding read = site.allow(Site.ANN, AclOperation.READ, new TopicPartition("kept", 0));
    TopicPartition partition = site.topic("kept", 1, 100);
    // The idle session holds no lease, so it lives on, and keeps the principal's domain alive.
    Visitor idle = site.rig.own(site.visitor(Site.ANN));
    Visitor keeper = site.rig.own(site.visitor(Site.ANN));
    FeedOpened feed = keeper.openFeed(site.topicId(partition));
    Window window = keeper.firstWindow(feed);
    keeper.release(feed.lease());
    ReadBuffer buffer = keeper.session().endpoint().allocateReadBuffer(4096);
    int start = keeper.attach(window.grant()).read(0, 4096, buffer, 0);
    ByteBuffer view = buffer.view().slice(start, 4096);
    ByteBuffer before = ByteBuffer.allocate(4096).put(0, view, 0, 4096);

    site.admin.deleteAcls(List.of(read.toFilter())).all().get();
    Payloads.write(site.client(Site.ADMIN).openWriter(partition), 1, 2, 100);

    Machine.await("the keeper's session to end").until(keeper::hasEnded);
    assertThat(idle.hasEnded()).isFalse();
    if (site.transport == Transport.SHM) {
      assertThat(view).as("the mapping, which cannot be taken back").isEqualTo(before);
    } else {
      assertThatThrownBy(() -> idle.read(window)).hasMessageContaining("refused access");
    }
  }

  @Test
  default void noGrantReachesBelowTheBatchThatHoldsTheLogStart() throws Exception {
    Site site = site();
    TopicPartition partition = site.topic("trimmed", 1, 100);
    Payloads.write(site.client(Site.ADMIN).openWriter(partition), 1, 2, 100);
    site.admin.deleteRecords(Map.of(partition, RecordsToDelete.beforeOffset(1))).all().get();

    try (Visitor visitor = site.visitor(Site.ADMIN)) {
      int feed = visitor.openFeed(site.topicId(partition)).lease();
      Window window = visitor.session().ask(new Locate(feed, 1, List.of()), Window.class);
      var earlier = new GrantWindow(feed, window.generation(), 0, window.position() - 1, List.of());

      assertThat(window.start()).isPositive().isEqualTo(window.position());
      assertThat(visitor.session().ask(earlier, Window.class).lengthBytes()).isZero();
      if (site.transport == Transport.SHM) {
        assertThat(window.lease()).as("a descriptor would reach the whole file").isZero();
      } else {
        visitor.read(window);
        // Bytes 2 to 9 of a grant are its address.
        ByteBuffer grant = ByteBuffer.wrap(window.grant().bytes());
        var lower = new Opaque(grant.putLong(2, grant.getLong(2) - 1).array());
        assertThatThrownBy(() -> visitor.attach(lower).copyTo(0, 1, ByteBuffer.allocate(1), 0))
            .hasMessageContaining("refused access");
      }
    }
  }

  @Test
  default void ringNeedsAnAclForAsLongAsItIsHeld() throws Exception {
    Site site = site();
    TopicPartition partition = site.topic("ringless", 1, 100);
    site.allow(Site.BOB, AclOperation.READ, partition);
    Visitor bob = site.rig.own(site.visitor(Site.BOB));
    assertThatThrownBy(() -> bob.session().openRing(Visitor.RING_BYTES))
        .hasCauseInstanceOf(TopicAuthorizationException.class);

    Map<String, Object> settings = site.settings(Site.BOB);
    settings.put("penstock.transport", site.transport.toString());
    settings.put("enable.idempotence", false);
    try (var client = new PenstockClient(settings)) {
      assertThatThrownBy(() -> Payloads.write(client.openWriter(partition), 1, 2, 100))
          .isInstanceOfSatisfying(
              TopicAuthorizationException.class,
              e -> assertThat(e.unauthorizedTopics()).containsExactly("ringless"));
    }

    AclBinding write = site.allow(Site.BOB, AclOperation.WRITE, partition);
    bob.session().openRing(Visitor.RING_BYTES);
    site.admin.deleteAcls(List.of(write.toFilter())).all().get();
    Machine.await("the session to end").until(bob::hasEnded);
  }
}
