package io.penstock.broker.raft;

import static io.penstock.broker.raft.TestCluster.eventually;
import static io.penstock.broker.raft.TestCluster.get;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.InstanceOfAssertFactories.LONG;

import io.penstock.broker.config.HostPort;
import io.penstock.broker.config.Settings;
import io.penstock.broker.metadata.BrokerInfo;
import java.io.IOException;
import java.lang.reflect.Proxy;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import org.apache.kafka.common.Uuid;
import org.apache.ratis.conf.Parameters;
import org.apache.ratis.proto.RaftProtos.AppendEntriesReplyProto;
import org.apache.ratis.proto.RaftProtos.AppendEntriesReplyProto.AppendResult;
import org.apache.ratis.server.leader.FollowerInfo;
import org.apache.ratis.server.leader.LeaderState;
import org.apache.ratis.util.Timestamp;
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
    List<Integer> cut = new CopyOnWriteArrayList<>();
    try (TestCluster cluster = new TestCluster(root);
        Relay relay = new Relay(cluster.port(1));
        PeerPort port = new PeerPort(null);
        Lifelines lifelines = new Lifelines(cut::add)) {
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

      assertThat(cut).isEmpty();

      cluster.kill(1);
      eventually(() -> assertThat(cut).containsExactly(1));
      eventually(() -> assertThat(get(lifelines.isGone(1, address, SESSION_NS))).isTrue());
    }
  }

  @Test
  void aLeaderThatIsCutOffHasLostItsLeaseBeforeItsSuccessorFencesIt(@TempDir Path root)
      throws IOException {
    TestCluster ports = new TestCluster(root);
    List<Integer> ids = List.of(1, 2, 3);
    Map<List<Integer>, Relay> relays = new HashMap<>();
    List<CompletableFuture<RaftMetadataService>> nodes = new ArrayList<>();
    for (int id : ids) {
      List<String> voters = new ArrayList<>();
      for (int other : ids) {
        int port = ports.port(other);
        if (other != id) {
          Relay relay = new Relay(port);
          relays.put(List.of(id, other), relay);
          port = relay.port();
        }
        voters.add(other + "@127.0.0.1:" + port);
      }
      nodes.add(start(ports, id, Map.of("controller.quorum.voters", String.join(",", voters))));
    }
    try {
      nodes.forEach(TestCluster::get);
      int leaderId = get(get(nodes.getFirst()).describeQuorum()).leaderId();
      RaftMetadataService leader = get(nodes.get(leaderId - 1));
      RaftMetadataService survivor = get(nodes.get(leaderId % 3));
      eventually(() -> assertThat(survivor.image().isActive(leaderId)).isTrue());
      var leaseWhenFenced = new CompletableFuture<Long>();
      survivor.addListener(
          (_, image) -> {
            if (!image.isActive(leaderId)) {
              leaseWhenFenced.complete(leader.leaseRemainingNs(System.nanoTime()));
            }
          });

      relays.forEach((ends, relay) -> relay.cut = ends.contains(leaderId));

      assertThat(leaseWhenFenced).succeedsWithin(Duration.ofSeconds(60), LONG).isNotPositive();
    } finally {
      nodes.parallelStream().forEach(node -> get(node).halt());
      for (Relay relay : relays.values()) {
        relay.close();
      }
    }
  }

  @Test
  void aFollowerThatRefusesADeposedLeaderDoesNotConfirmIt() {
    Voter voter = new Voter(2, Uuid.ONE_UUID, null);
    Confirmations confirmations = new Confirmations(new Parameters());
    FollowerInfo follower =
        stub(
            FollowerInfo.class,
            method -> method.equals("getId") ? voter.peerId() : Timestamp.currentTime());
    LeaderState state = confirmations.watch(stub(LeaderState.class, _ -> null), follower);
    var reply = AppendEntriesReplyProto.newBuilder();

    state.onAppendEntriesReply(null, reply.setResult(AppendResult.NOT_LEADER).build());
    assertThat(confirmations.ageMs(voter)).isEqualTo(Integer.MAX_VALUE);

    state.onAppendEntriesReply(null, reply.setResult(AppendResult.SUCCESS).build());
    assertThat(confirmations.ageMs(voter)).isLessThan(Integer.MAX_VALUE);
  }

  private static <T> T stub(Class<T> type, Function<String, Object> answers) {
    return type.cast(
        Proxy.newProxyInstance(
            type.getClassLoader(),
            new Class<?>[] {type},
            (_, method, _) -> answers.apply(method.getName())));
  }

  private static CompletableFuture<RaftMetadataService> start(
      TestCluster cluster, int id, int portOfOne, int portOfTwo) {
    return start(
        cluster,
        id,
        Map.of(
            "controller.quorum.voters",
            "1@127.0.0.1:" + portOfOne + ",2@127.0.0.1:" + portOfTwo,
            "broker.heartbeat.interval.ms",
            "50",
            "broker.session.timeout.ms",
            "" + TimeUnit.NANOSECONDS.toMillis(SESSION_NS)));
  }

  private static CompletableFuture<RaftMetadataService> start(
      TestCluster cluster, int id, Map<String, String> values) {
    Settings settings = Settings.of(values).with(Map.of("node.id", "" + id));
    return CompletableFuture.supplyAsync(
        () -> {
          var service =
              RaftMetadataService.start(
                  settings,
                  new LocalBroker(cluster.folder(id), Map.of(), true, false, () -> true, () -> {}));
          service.activate();
          return service;
        },
        Thread.ofPlatform()::start);
  }
}
