package io.penstock.broker.raft;

import static io.penstock.broker.raft.TestCluster.eventually;
import static io.penstock.broker.raft.TestCluster.get;
import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.broker.config.HostPort;
import io.penstock.broker.config.Settings;
import io.penstock.broker.metadata.BrokerInfo;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.apache.kafka.common.Uuid;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class LeaseTest {
  private static final long SESSION_NS = TimeUnit.SECONDS.toNanos(20);
  private static final long DELAY_NS = TimeUnit.MILLISECONDS.toNanos(400);

  @Test
  void aLeaseIsShorterByTheTimeThatTheFollowersRepliesWereUnderWay(@TempDir Path root)
      throws IOException {
    TestCluster ports = new TestCluster(root);
    try (Relay toOne = new Relay(ports.port(1));
        Relay toTwo = new Relay(ports.port(2))) {
      var starting = start(ports, 1, ports.port(1), toTwo.port());
      try (RaftMetadataService two = get(start(ports, 2, toOne.port(), ports.port(2)));
          RaftMetadataService one = get(starting)) {
        RaftMetadataService leader = get(one.describeQuorum()).leaderId() == 1 ? one : two;
        toOne.replyDelayNs = DELAY_NS;
        toTwo.replyDelayNs = DELAY_NS;
        // Whatever is answered from now on was asked no later than a delay ago.
        long settledNs = System.nanoTime() + 2 * DELAY_NS;
        List<Long> leasesNs = new ArrayList<>();

        eventually(
            () -> {
              long remainingNs = leader.leaseRemainingNs(0) - System.nanoTime();
              if (System.nanoTime() - settledNs > 0) {
                leasesNs.add(remainingNs);
              }
              assertThat(leasesNs).hasSizeGreaterThan(60);
            });

        // Ratis counts in whole milliseconds.
        assertThat(leasesNs).allMatch(ns -> ns > 0 && ns <= SESSION_NS - DELAY_NS + 1_000_000);
      }
    }
  }

  @Test
  void aPortThatRefusesIsGoneOnlyOnceItHasClosedItsLifeline(@TempDir Path root) throws IOException {
    try (TestCluster cluster = new TestCluster(root);
        Relay relay = new Relay(cluster.port(1));
        PeerPort port = new PeerPort(null);
        Lifelines lifelines = new Lifelines()) {
      cluster.start(List.of(1), 1);
      HostPort address = new HostPort("127.0.0.1", relay.port());
      Uuid id = Uuid.ONE_UUID;
      var broker = new BrokerInfo(1, 1, id, id, Map.of(), null, address, BrokerInfo.State.ACTIVE);
      lifelines.keep(List.of(broker), port);
      // This later connection has had its answer, and the lifeline's needed none.
      get(port.call(address, PeerCall.encode(id, new PeerCall.Hello()), SESSION_NS));

      relay.reject();
      eventually(() -> assertThat(get(PeerPort.isRefused(address, SESSION_NS))).isTrue());
      assertThat(get(lifelines.isGone(1, address, SESSION_NS))).isFalse();

      cluster.kill(1);
      eventually(() -> assertThat(get(lifelines.isGone(1, address, SESSION_NS))).isTrue());
    }
  }

  private static CompletableFuture<RaftMetadataService> start(
      TestCluster cluster, int id, int portOfOne, int portOfTwo) {
    Settings settings =
        Settings.of(
            Map.of(
                "node.id",
                "" + id,
                "controller.quorum.voters",
                "1@127.0.0.1:" + portOfOne + ",2@127.0.0.1:" + portOfTwo,
                "broker.heartbeat.interval.ms",
                "50",
                "broker.session.timeout.ms",
                "" + TimeUnit.NANOSECONDS.toMillis(SESSION_NS)));
    return CompletableFuture.supplyAsync(
        () -> {
          var service =
              RaftMetadataService.start(
                  settings,
                  new LocalBroker(cluster.folder(id), Map.of(), true, false, () -> true, () -> {}));
          service.activate();
          return service;
        },
        Thread::startVirtualThread);
  }
}
