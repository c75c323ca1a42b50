package io.penstock.broker.raft;

import io.penstock.broker.metadata.ClusterSettings;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.config.ConfigException;
import org.apache.kafka.common.errors.InconsistentClusterIdException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Settles, at start-up, which cluster a data folder belongs to. An empty folder joins the cluster
 * that any configured voter is in. Only if every one of them is empty is a cluster founded.
 */
final class Discovery {
  private static final Logger LOG = LoggerFactory.getLogger(Discovery.class);
  private static final long REPORT_INTERVAL_NS = TimeUnit.SECONDS.toNanos(10);

  private final QuorumConfig config;
  private final Identity identity;
  private final LeaderLink link;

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
    long reportNs = System.nanoTime() + REPORT_INTERVAL_NS;
    while (!(identity.hasCluster() ? mayLeadAlone(greetVoters()) : joinOrFound(greetVoters()))) {
      if (System.nanoTime() - reportNs > 0) {
        LOG.info(
            "Waiting for the voters {}; a new cluster needs all of them to be running",
            config.seeds());
        reportNs += REPORT_INTERVAL_NS;
      }
      Failures.pause(config.retryNs());
    }
  }

  /** Fails if most of the configured voters are in another cluster than this folder. */
  void refuseIfForeign() {
    refuseIfForeign(greetVoters());
  }

  private void refuseIfForeign(List<Reply> replies) {
    List<Reply> others =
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
  private boolean mayLeadAlone(List<Reply> replies) {
    refuseIfForeign(replies);
    long agreeing =
        replies.stream()
            .filter(reply -> !hasCluster(reply) || reply.clusterId().equals(identity.clusterId()))
            .count();
    return config.standsAlone() || agreeing > config.seeds().size() / 2;
  }

  private boolean joinOrFound(List<Reply> replies) {
    if (config.standsAlone()) {
      identity.join(Uuid.randomUuid(), List.of(identity.self()));
      return true;
    }
    List<Reply> members = replies.stream().filter(Discovery::hasCluster).toList();
    if (!members.isEmpty()) {
      Reply member = members.getFirst();
      boolean undisputed =
          members.stream().allMatch(reply -> reply.clusterId().equals(member.clusterId()));
      // One lone broker's word is not enough: its folder may be the one that is out of place.
      boolean attested =
          member.voters().size() > 1
              || replies.size() == config.seeds().size()
              || member.leaderId() >= 0;
      if (undisputed && attested) {
        identity.join(member.clusterId(), member.voters());
      }
    } else if (replies.size() == config.seeds().size()
        && Collections.min(config.seeds().keySet()) == config.nodeId()) {
      // One founder, so one cluster id. The others see it here and join.
      identity.join(Uuid.randomUuid(), replies.stream().map(Reply::sender).toList());
    }
    return identity.hasCluster();
  }

  /** The answers of the configured voters that are running, this broker included. */
  private List<Reply> greetVoters() {
    Map<Integer, CompletableFuture<Reply>> greetings = new TreeMap<>();
    config
        .seeds()
        .forEach(
            (id, address) ->
                greetings.put(
                    id,
                    link.send(
                        new Voter(id, Uuid.ZERO_UUID, address),
                        new Call.Hello(),
                        config.sessionTimeoutNs())));
    List<Reply> replies = new ArrayList<>();
    greetings.forEach(
        (id, greeting) ->
            Failures.join(greeting.thenApply(Optional::of).exceptionally(_ -> Optional.empty()))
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

  private static boolean hasCluster(Reply reply) {
    return !reply.clusterId().equals(Uuid.ZERO_UUID);
  }
}
