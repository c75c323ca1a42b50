package io.penstock.broker.raft;

import io.penstock.broker.config.HostPort;
import io.penstock.broker.metadata.BrokerInfo;
import io.penstock.broker.metadata.ClusterSettings;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.config.ConfigException;
import org.apache.kafka.common.errors.InconsistentClusterIdException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Settles, at start-up, which cluster a data folder belongs to. An empty folder joins the cluster
 * that any configured voter is in. If every one of them is empty, the settings may be older than
 * the cluster. So a cluster is founded only after a time in which no running one has called.
 */
final class Discovery {
  private static final Logger LOG = LoggerFactory.getLogger(Discovery.class);
  private static final long REPORT_INTERVAL_NS = TimeUnit.SECONDS.toNanos(10);

  private final QuorumConfig config;
  private final Identity identity;
  private final LeaderLink link;
  private volatile PeerCall.@Nullable Invite invitation;
  private volatile boolean calledByCluster;

  Discovery(QuorumConfig config, Identity identity, LeaderLink link) {
    this.config = config;
    this.identity = identity;
    this.link = link;
  }

  /** Returns once the folder has a cluster and may open its Raft log. Waits as long as it takes. */
  void settle() {
    if (config.standsAlone() && identity.hasCluster() && !identity.isOnlyVoter()) {
      throw new ConfigException(
          "The data folder belongs to a cluster of several brokers; set " + ClusterSettings.VOTERS);
    }
    // A folder that needs the votes of others can do no harm: no other cluster would give them.
    if (identity.hasCluster() && !identity.isOnlyVoter()) {
      return;
    }
    long startNs = System.nanoTime();
    long reportNs = startNs + REPORT_INTERVAL_NS;
    while (!(identity.hasCluster()
        ? mayLeadAlone(greetVoters())
        : joinOrFound(greetVoters(), System.nanoTime() - startNs))) {
      if (System.nanoTime() - reportNs > 0) {
        LOG.info(
            "Waiting for the voters {}; a new cluster needs all of them to be running, and first"
                + " listens for a cluster that they may already belong to",
            config.seeds());
        reportNs += REPORT_INTERVAL_NS;
      }
      CallFailures.pause(config.retryNs());
    }
  }

  /**
   * Gives the other voters the chance to say that the cluster was recovered. Voters that were given
   * up may return together, and would be a majority among themselves.
   */
  void askForSuccessor() {
    Set<HostPort> addresses = new HashSet<>(config.seeds().values());
    identity.voters().stream().map(Voter::address).filter(Objects::nonNull).forEach(addresses::add);
    CallFailures.join(
        CompletableFuture.allOf(
            addresses.stream()
                .map(address -> greet(-1, address))
                .toArray(CompletableFuture<?>[]::new)));
  }

  /**
   * As the leader, tells each broker that is fenced, or hears nothing from Raft, of its cluster.
   */
  void invite(Collection<BrokerInfo> brokers, List<Voter> voters) {
    for (BrokerInfo broker : brokers) {
      boolean votes = voters.stream().anyMatch(voter -> voter.id() == broker.id());
      if ((broker.fenced() || !votes) && broker.id() != config.nodeId()) {
        var _ =
            link.send(
                new Voter(broker.id(), broker.folderId(), broker.quorumAddress()),
                new PeerCall.Invite(
                    broker.id(), identity.clusterId(), voters, identity.generation()),
                config.patienceNs());
      }
    }
  }

  void onInvite(PeerCall.Invite invite) {
    if (invite.brokerId() == config.nodeId()) {
      invitation = invite;
    }
  }

  /** Notes that a member of some cluster expects another at this address. */
  void onCalledByCluster() {
    calledByCluster = true;
  }

  /** Fails if most of the configured voters are in another cluster than this folder. */
  void refuseIfForeign() {
    refuseIfForeign(greetVoters());
  }

  private void refuseIfForeign(List<PeerReply> replies) {
    List<PeerReply> others =
        replies.stream()
            .filter(reply -> hasCluster(reply) && !reply.clusterId().equals(identity.clusterId()))
            .toList();
    if (others.size() > config.seeds().size() / 2) {
      throw new InconsistentClusterIdException(
          "The data folder belongs to cluster "
              + identity.clusterId()
              + ", but the voters are in cluster "
              + others.getFirst().clusterId()
              + "; correct log.dirs or "
              + ClusterSettings.VOTERS
              + ", or empty the folder");
    }
  }

  /** A lone voter elects itself, so it must first see that its settings name no other cluster. */
  private boolean mayLeadAlone(List<PeerReply> replies) {
    refuseIfForeign(replies);
    if (identity.generation().number() > 0) {
      return true; // The settings still list the voters that are gone.
    }
    long agreeing =
        replies.stream()
            .filter(reply -> !hasCluster(reply) || reply.clusterId().equals(identity.clusterId()))
            .count();
    return config.standsAlone() || agreeing > config.seeds().size() / 2;
  }

  private boolean joinOrFound(List<PeerReply> replies, long waitedNs) {
    if (config.standsAlone()) {
      identity.join(Uuid.randomUuid(), Generation.FIRST, List.of(identity.self()));
      return true;
    }
    List<PeerReply> members = replies.stream().filter(Discovery::hasCluster).toList();
    PeerCall.Invite invite = invitation;
    if (!members.isEmpty()) {
      PeerReply member = members.getFirst();
      boolean undisputed =
          members.stream().allMatch(reply -> reply.groupId().equals(member.groupId()));
      // One lone broker's word is not enough: its folder may be the one that is out of place.
      boolean attested =
          member.voters().size() > 1
              || replies.size() == config.seeds().size()
              || member.leaderId() >= 0;
      if (undisputed && attested) {
        identity.join(member.clusterId(), member.generation(), member.voters());
      }
    } else if (invite != null) {
      LOG.warn(
          "Rejoining cluster {}, of which this broker was a member; bring {} up to date",
          invite.clusterId(),
          ClusterSettings.VOTERS);
      identity.join(invite.clusterId(), invite.generation(), invite.voters());
    } else if (replies.size() == config.seeds().size()
        && Collections.min(config.seeds().keySet()) == config.nodeId()
        && mayFound(waitedNs)) {
      // One founder, so one cluster id. The others see it here and join.
      identity.join(
          Uuid.randomUuid(), Generation.FIRST, replies.stream().map(PeerReply::sender).toList());
    }
    return identity.hasCluster();
  }

  /** Whether this broker has listened for a running cluster long enough, and heard of none. */
  private boolean mayFound(long waitedNs) {
    if (!calledByCluster) {
      // A list of one is what a cluster that has grown leaves behind, so it gets more time.
      return waitedNs
          >= (config.seeds().size() == 1 ? config.patienceNs() : config.electionTimeoutNs());
    }
    // A cluster that has a leader has sent its invitation by then.
    if (waitedNs > 2 * config.patienceNs()) {
      throw new InconsistentClusterIdException(
          ("This broker has no metadata, but a running cluster calls it at %s, so it will not found"
                  + " a second; list that cluster's voters in %s, or restore the data folder, or"
                  + " stop that cluster's brokers")
              .formatted(config.address(), ClusterSettings.VOTERS));
    }
    return false;
  }

  /** The answers of the configured voters that are running, this broker included. */
  private List<PeerReply> greetVoters() {
    Map<Integer, CompletableFuture<Optional<PeerReply>>> greetings = new TreeMap<>();
    config.seeds().forEach((id, address) -> greetings.put(id, greet(id, address)));
    List<PeerReply> replies = new ArrayList<>();
    greetings.forEach(
        (id, greeting) ->
            CallFailures.join(greeting)
                .ifPresent(
                    reply -> {
                      if (reply.sender().id() != id) {
                        throw new ConfigException(
                            ClusterSettings.VOTERS
                                + " puts broker "
                                + id
                                + " at "
                                + config.seeds().get(id)
                                + ", but that is broker "
                                + reply.sender().id());
                      }
                      replies.add(reply);
                    }));
    return replies;
  }

  private CompletableFuture<Optional<PeerReply>> greet(int id, HostPort address) {
    return link.send(
            new Voter(id, Uuid.ZERO_UUID, address), new PeerCall.Hello(), config.patienceNs())
        .thenApply(Optional::of)
        .exceptionally(_ -> Optional.empty());
  }

  private static boolean hasCluster(PeerReply reply) {
    return !reply.clusterId().equals(Uuid.ZERO_UUID);
  }
}
