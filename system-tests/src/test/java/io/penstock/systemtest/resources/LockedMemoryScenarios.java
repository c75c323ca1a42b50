package io.penstock.systemtest.resources;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.penstock.client.PartitionReader;
import io.penstock.client.PenstockClient;
import io.penstock.client.Transport;
import io.penstock.client.link.Fallback;
import io.penstock.client.link.TransportUnavailableException.Reason;
import io.penstock.protocol.control.ControlReply.Granted;
import io.penstock.protocol.control.ControlReply.Window;
import io.penstock.protocol.control.ControlRequest.GrantWindow;
import io.penstock.protocol.control.ControlRequest.Locate;
import io.penstock.protocol.control.ControlRequest.OpenRing;
import io.penstock.systemtest.harness.Launch;
import io.penstock.systemtest.harness.Machine;
import io.penstock.systemtest.onesided.Payloads;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.Uuid;
import org.junit.jupiter.api.Test;

/** Broker and client live within 8 MiB of lockable memory, and say so when it runs out. */
interface LockedMemoryScenarios {
  String LIMIT = "RLIMIT_MEMLOCK allows 8192 KiB";

  Site site();

  @Test
  default void backlogOfTenBudgetsIsReadWithNoFetch() throws Exception {
    Site site = site();
    site.topic("backlog", LimitedReader.RECORDS, LimitedReader.RECORD_BYTES);
    site.proxy.reset();
    Launch reader = site.child(LimitedReader.class);
    Site.withLittleLockedMemory(reader);

    assertThat(reader.run().stdout())
        .containsPattern("read the backlog with ([2-9]|\\d\\d) reads in flight")
        .contains(LIMIT)
        .doesNotContain("broker's");

    assertThat(site.proxy.counts()).containsKey("GrantWindow").doesNotContainKey("Fetch");
    assertThat(site.broker.log()).contains("pinned budget of 6144 KiB (" + LIMIT);
  }

  @Test
  default void spentBudgetSendsAutoToTcpAndMakesRdmaSayWhy() throws Exception {
    Site site = site();
    TopicPartition partition = site.topic("spent", 10, 100);
    Uuid filler = site.topicId(site.topic("filler", 70, 100_000));
    site.awaitNoSessions();
    PenstockClient auto = site.rig.own(new PenstockClient(site.settings(Site.ADMIN)));
    PartitionReader reader;
    List<Visitor> idle = new ArrayList<>();
    try (Visitor hog = site.visitor(Site.ADMIN)) {
      for (int bytes = Site.MIB; bytes >= Visitor.RING_BYTES; bytes /= 16) {
        var ring = new OpenRing(bytes);
        assertThatThrownBy(
                () ->
                    IntStream.range(0, 100)
                        .forEach(ignored -> hog.session().ask(ring, Granted.class)))
            .hasMessageContainingAll("their share", LIMIT);
      }
      try (PenstockClient named = site.client(Site.ADMIN)) {
        Payloads.read(named.openReader(partition, 0), 0, 10, 100);
      }
      Machine.await("that reader's session to end").until(() -> site.sessions().size() == 1);

      // Rings leave room, so windows take the rest, and idle sessions the last pages.
      int feed = hog.openFeed(filler).lease();
      Window window = hog.session().ask(new Locate(feed, 0, List.of()), Window.class);
      while (window.lease() != 0) {
        long end = window.start() + window.lengthBytes();
        var next =
            end == window.sealedEnd()
                ? new GrantWindow(
                    feed, window.generation(), window.nextSegmentBaseOffset(), 0, List.of())
                : new GrantWindow(
                    feed, window.generation(), window.segmentBaseOffset(), end, List.of());
        window = hog.session().ask(next, Window.class);
      }
      assertThat(window.grant().bytes()).as("a copy").isNotEmpty().hasSize(window.lengthBytes());
      try (PenstockClient named = site.client(Site.ADMIN)) {
        Payloads.read(named.openReader(partition, 0), 0, 10, 100);
      }
      Machine.await("that reader's session to end").until(() -> site.sessions().size() == 1);
      assertThatThrownBy(
              () -> IntStream.range(0, 100).forEach(ignored -> idle.add(site.visitor(Site.ADMIN))))
          .hasMessageContaining(LIMIT);

      reader = auto.openReader(partition, 0);
      Payloads.read(reader, 0, 10, 100);
      assertThat(reader.transport()).contains(Transport.TCP);
      assertThat(auto.fallbacks()).containsKey(new Fallback(Transport.RDMA, Reason.EXHAUSTED));
      try (PenstockClient named = site.client(Site.ADMIN)) {
        assertThatThrownBy(() -> Payloads.read(named.openReader(partition, 0), 0, 1, 100))
            .hasMessageContainingAll("pinned budget", LIMIT);
      }
    } finally {
      idle.forEach(Visitor::close);
    }

    Machine.await("the reader to return to rdma")
        .until(
            () ->
                reader.poll(ignored -> {}, 1) == 0
                    && reader.transport().equals(Optional.of(Transport.RDMA)));
  }
}
