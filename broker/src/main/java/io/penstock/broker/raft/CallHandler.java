package io.penstock.broker.raft;

import io.penstock.broker.controller.Command;
import io.penstock.broker.controller.Heartbeat;
import io.penstock.broker.metadata.BrokerInfo;
import io.penstock.broker.metadata.ClusterImage;
import io.penstock.broker.metadata.QuorumStatus;
import io.penstock.protocol.codec.Codec;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.errors.ApiException;
import org.apache.kafka.common.errors.InconsistentClusterIdException;
import org.apache.kafka.common.errors.InvalidRequestException;

/** Answers {@link PeerCall}s, from other brokers and from this one. */
final class CallHandler {
  private record Sighting(long imageVersion, long atNs) {}

  private final QuorumConfig config;
  private final Identity identity;
  private final RatisNode node;
  private final Images images;
  private final ControllerLoop controller;
  private final VoterChanges voterChanges;
  private final Discovery discovery;
  private final Map<Integer, Sighting> sightings = new ConcurrentHashMap<>();

  CallHandler(
      QuorumConfig config,
      Identity identity,
      RatisNode node,
      Images images,
      ControllerLoop controller,
      VoterChanges voterChanges,
      Discovery discovery) {
    this.config = config;
    this.identity = identity;
    this.node = node;
    this.images = images;
    this.controller = controller;
    this.voterChanges = voterChanges;
    this.discovery = discovery;
  }

  /** Never fails: an error goes into the reply. */
  CompletableFuture<PeerReply> handle(byte[] request) {
    try {
      return handle(PeerCall.decode(identity.groupId(), request));
    } catch (IllegalArgumentException e) {
      return CompletableFuture.completedFuture(
          reply(PeerReply.Outcome.failure(new InvalidRequestException(e.getMessage(), e))));
    } catch (ApiException e) {
      if (e instanceof InconsistentClusterIdException) {
        discovery.onCalledByCluster();
      }
      return CompletableFuture.completedFuture(reply(PeerReply.Outcome.failure(e)));
    }
  }

  /** Never fails: an error goes into the reply. */
  CompletableFuture<PeerReply> handle(PeerCall call) {
    return CompletableFuture.completedFuture(call)
        .thenCompose(this::dispatch)
        .exceptionally(PeerReply.Outcome::failure)
        .thenApply(this::reply);
  }

  private CompletableFuture<PeerReply.Outcome> dispatch(PeerCall call) {
    boolean forAnyBroker =
        call instanceof PeerCall.Hello
            || call instanceof PeerCall.OpenLog
            || call instanceof PeerCall.Invite;
    if (!forAnyBroker && node.leaderTerm() < 0) {
      throw CallFailures.notLeader();
    }
    return switch (call) {
      case PeerCall.Hello _ -> CompletableFuture.completedFuture(testify());
      case PeerCall.Submit(Command command) -> submit(command);
      case PeerCall.Beat beat -> CompletableFuture.completedFuture(heartbeat(beat));
      case PeerCall.Fetch(long version) ->
          images
              .reach(version + 1)
              .completeOnTimeout(null, config.patienceNs(), TimeUnit.NANOSECONDS)
              .thenApply(_ -> since(version));
      case PeerCall.Describe _ ->
          CompletableFuture.completedFuture(PeerReply.Outcome.of(CallFormats.STATUS, status()));
      case PeerCall.SetVote(int brokerId, boolean vote) ->
          voterChanges.setVote(brokerId, vote).thenApply(_ -> PeerReply.Outcome.EMPTY);
      case PeerCall.OpenLog open -> CompletableFuture.completedFuture(openLog(open));
      case PeerCall.Invite invite -> {
        discovery.onInvite(invite);
        yield CompletableFuture.completedFuture(PeerReply.Outcome.EMPTY);
      }
    };
  }

  private PeerReply.Outcome testify() {
    PeerReply.Testimony testimony = node.testimony();
    return testimony == null
        ? PeerReply.Outcome.EMPTY
        : PeerReply.Outcome.of(CallFormats.TESTIMONY, testimony);
  }

  private CompletableFuture<PeerReply.Outcome> submit(Command command) {
    if (command instanceof Command.Unregister(int id)
        && node.voters().stream().anyMatch(voter -> voter.id() == id)) {
      throw new InvalidRequestException("Broker " + id + " is a voter; remove its vote first");
    }
    return controller.submit(command);
  }

  private PeerReply.Outcome heartbeat(PeerCall.Beat beat) {
    Heartbeat heartbeat = beat.heartbeat();
    long leaseNs = controller.heartbeat(heartbeat);
    sightings.put(heartbeat.brokerId(), new Sighting(heartbeat.imageVersion(), System.nanoTime()));
    voterChanges.onHeartbeat(heartbeat.brokerId(), beat.wantsVote());
    return PeerReply.Outcome.of(Codec.INT64, leaseNs);
  }

  private PeerReply.Outcome since(long version) {
    List<Change> changes = images.changesSince(version);
    byte[] content =
        changes == null
            ? MetadataFormats.SNAPSHOT.encode(images.latest())
            : MetadataFormats.LOG_ENTRY.encode(changes);
    return PeerReply.Outcome.of(CallFormats.UPDATE, new PeerReply.Update(changes == null, content));
  }

  private QuorumStatus status() {
    QuorumStatus voters = node.status();
    ClusterImage image = images.latest();
    List<QuorumStatus.Member> members = new ArrayList<>(voters.members());
    for (BrokerInfo broker : image.brokers()) {
      Sighting seen = sightings.get(broker.id());
      if (seen != null
          && voters.members().stream()
              .noneMatch(member -> member.folderId().equals(broker.folderId()))) {
        // It has no log. An entry holds at least one version, so it is no further behind than this.
        long match =
            Math.max(-1, voters.commitIndex() - Math.max(0, image.version() - seen.imageVersion()));
        members.add(
            new QuorumStatus.Member(
                broker.id(),
                broker.folderId(),
                broker.quorumAddress(),
                false,
                match,
                TimeUnit.NANOSECONDS.toMillis(System.nanoTime() - seen.atNs())));
      }
    }
    return new QuorumStatus(voters.leaderId(), voters.term(), voters.commitIndex(), members);
  }

  private PeerReply.Outcome openLog(PeerCall.OpenLog call) {
    if (!call.folderId().equals(identity.self().folderId())) {
      throw new InvalidRequestException("Another data folder is now at " + config.address());
    }
    try {
      identity.setVoters(call.voters());
      node.openLog();
      return PeerReply.Outcome.EMPTY;
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private PeerReply reply(PeerReply.Outcome outcome) {
    // The cluster id first: once it is set, so are the voters that it was founded with.
    Uuid clusterId = identity.clusterId();
    Voter leader = node.leader();
    List<Voter> voters = leader == null ? identity.voters() : node.voters();
    return new PeerReply(
        identity.self(),
        clusterId,
        leader == null ? -1 : leader.id(),
        voters,
        outcome,
        identity.generation());
  }
}
