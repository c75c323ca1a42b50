package io.penstock.broker.raft;

import io.penstock.broker.config.HostPort;
import io.penstock.broker.raft.Canvass.Witness;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;

/**
 * Replaces a metadata leader as soon as it is gone, or most voters have not heard it for an
 * election timeout. Ratis looks at the silence only once per timeout, so it takes up to twice as
 * long, and is left as the fallback. The voters first ask each other, so that one that is cut off
 * disturbs nobody and only the best placed stands.
 */
final class LeaderWatch {
  private final QuorumConfig config;
  private final RatisNode node;
  private final LeaderLink link;
  private final Lifelines lifelines;
  private final ScheduledExecutorService scheduler;
  private final AtomicBoolean probing = new AtomicBoolean();
  private final AtomicBoolean canvassing = new AtomicBoolean();

  // Used on the session thread only.
  private long lookedNs = System.nanoTime();
  private long awakeSilenceNs;

  LeaderWatch(
      QuorumConfig config,
      RatisNode node,
      LeaderLink link,
      Lifelines lifelines,
      ScheduledExecutorService scheduler) {
    this.config = config;
    this.node = node;
    this.link = link;
    this.lifelines = lifelines;
    this.scheduler = scheduler;
  }

  /** Runs until the scheduler stops. */
  void start() {
    lookAfter(0);
  }

  /** A broker failed a call or closed its lifeline. If it led and is gone, no timeout is needed. */
  void onDoubt(int brokerId) {
    Voter leader = node.leader();
    HostPort address = leader == null ? null : leader.address();
    if (leader == null
        || address == null
        || leader.id() != brokerId
        || brokerId == config.nodeId()
        || !probing.compareAndSet(false, true)) {
      return;
    }
    var _ =
        lifelines
            .isGone(brokerId, address, config.probeTimeoutNs())
            .whenCompleteAsync(
                (gone, failure) -> {
                  probing.set(false);
                  if (failure == null && gone) {
                    canvass(leader, /* gone= */ true);
                  }
                },
                scheduler);
  }

  /** For the leader of a new term: see {@link Canvass#lastLeaseStartNs}. */
  CompletableFuture<OptionalLong> lastLeaseStartNs(long term, int formerLeader) {
    return ask(node.voters(), formerLeader)
        .thenApply(canvass -> canvass.lastLeaseStartNs(term, node.messages().lastBeforeNs(term)));
  }

  private void lookAfter(long delayNs) {
    var _ = scheduler.schedule(() -> look(delayNs), delayNs, TimeUnit.NANOSECONDS);
  }

  private void look(long delayNs) {
    long timeoutNs = config.electionTimeoutNs();
    long slackNs = timeoutNs / 16;
    long nowNs = System.nanoTime();
    // Time in which this process did not run says nothing about the leader.
    awakeSilenceNs =
        Math.min(
            nowNs - node.messages().lastNs(),
            awakeSilenceNs + Math.min(nowNs - lookedNs, delayNs + slackNs));
    lookedNs = nowNs;
    Voter leader = node.leader();
    boolean follows = leader != null && leader.id() != config.nodeId();
    lookAfter(
        follows ? Math.clamp(timeoutNs - awakeSilenceNs, slackNs, timeoutNs / 4) : timeoutNs / 4);
    if (!follows) {
      awakeSilenceNs = 0;
      // Twice as often as Ratis would, which leaves more of the timeout, and of a lease, to spare.
      node.sendHeartbeats();
    } else if (leader != null && awakeSilenceNs >= timeoutNs) {
      canvass(leader, /* gone= */ false);
    }
  }

  private void canvass(Voter leader, boolean gone) {
    List<Voter> voters = node.voters();
    if (voters.stream().noneMatch(voter -> voter.id() == config.nodeId())
        || !canvassing.compareAndSet(false, true)) {
      return;
    }
    var _ =
        ask(voters, leader.id())
            .thenAcceptAsync(
                canvass -> {
                  PeerReply.Testimony own = node.testimony();
                  if (own != null && shouldStand(canvass, own, gone)) {
                    node.replaceLeader(leader);
                  }
                },
                scheduler)
            .whenComplete((_, _) -> canvassing.set(false));
  }

  private boolean shouldStand(Canvass canvass, PeerReply.Testimony own, boolean gone) {
    // A heartbeat's time less, as the last one may have reached only some of the voters.
    return gone
        ? canvass.succeedsTheGone(own)
        : canvass.succeedsTheSilent(own, config.electionTimeoutNs() * 3 / 4);
  }

  /** Completes with the answers of the other voters, but for the one in doubt. */
  private CompletableFuture<Canvass> ask(List<Voter> voters, int exceptId) {
    List<CompletableFuture<Optional<Witness>>> answers =
        voters.stream()
            .filter(voter -> voter.id() != exceptId && voter.id() != config.nodeId())
            .map(this::ask)
            .toList();
    return CompletableFuture.allOf(answers.toArray(CompletableFuture<?>[]::new))
        .thenApply(_ -> answers.stream().flatMap(answer -> answer.join().stream()).toList())
        .thenApply(witnesses -> new Canvass(config.nodeId(), voters.size(), witnesses));
  }

  private CompletableFuture<Optional<Witness>> ask(Voter voter) {
    return link.send(voter, new PeerCall.Hello(), config.electionTimeoutNs() / 2)
        .thenApply(
            reply -> {
              PeerReply.Outcome outcome = reply.outcome();
              PeerReply.Testimony testimony =
                  outcome.body().length == 0 ? null : outcome.read(CallFormats.TESTIMONY);
              return Optional.of(new Witness(voter.id(), testimony, System.nanoTime()))
                  .filter(_ -> reply.sender().isSame(voter));
            })
        .exceptionally(_ -> Optional.empty());
  }
}
