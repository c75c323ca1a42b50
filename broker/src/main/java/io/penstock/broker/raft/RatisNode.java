package io.penstock.broker.raft;

import io.penstock.broker.config.HostPort;
import io.penstock.broker.metadata.QuorumStatus;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.errors.NotControllerException;
import org.apache.ratis.conf.Parameters;
import org.apache.ratis.conf.RaftProperties;
import org.apache.ratis.proto.RaftProtos.RaftGroupIdProto;
import org.apache.ratis.proto.RaftProtos.RaftRpcRequestProto;
import org.apache.ratis.proto.RaftProtos.ServerRpcProto;
import org.apache.ratis.proto.RaftProtos.StartLeaderElectionRequestProto;
import org.apache.ratis.protocol.ClientId;
import org.apache.ratis.protocol.GroupManagementRequest;
import org.apache.ratis.protocol.Message;
import org.apache.ratis.protocol.RaftClientReply;
import org.apache.ratis.protocol.RaftClientRequest;
import org.apache.ratis.protocol.RaftGroup;
import org.apache.ratis.protocol.RaftGroupId;
import org.apache.ratis.protocol.RaftPeer;
import org.apache.ratis.protocol.RaftPeerId;
import org.apache.ratis.protocol.SetConfigurationRequest;
import org.apache.ratis.protocol.TransferLeadershipRequest;
import org.apache.ratis.server.RaftServer;
import org.apache.ratis.server.protocol.TermIndex;
import org.apache.ratis.thirdparty.com.google.protobuf.ByteString;
import org.apache.ratis.util.ExitUtils;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** This broker's Ratis server. It holds a Raft log only once the broker has had a vote. */
final class RatisNode implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(RatisNode.class);

  /** Called on Ratis's threads, which may hold its locks. */
  interface Events {
    void onLeader(int nodeId);

    void onFatal(KafkaException failure);
  }

  static {
    // Ratis exits the JVM when a port is taken, and on loading this class makes every uncaught
    // exception in the process do the same. Neither is ours to do to an application.
    Thread.UncaughtExceptionHandler handler = Thread.getDefaultUncaughtExceptionHandler();
    ExitUtils.disableSystemExit();
    Thread.setDefaultUncaughtExceptionHandler(handler);
  }

  private final QuorumConfig config;
  private final Identity identity;
  private final Path dir;
  private final RaftServer server;
  private final ClientId clientId = ClientId.randomId();
  private final AtomicLong callIds = new AtomicLong();
  private final Confirmations confirmations;
  private final LeaderMessages messages = new LeaderMessages(System.nanoTime());
  private volatile RaftServer.@Nullable Division division;
  private boolean closed;

  RatisNode(
      QuorumConfig config,
      Identity identity,
      Path dir,
      Parameters parameters,
      Images images,
      Events events)
      throws IOException {
    this.config = config;
    this.identity = identity;
    this.dir = dir;
    confirmations = new Confirmations(parameters);
    RaftProperties properties = RatisProperties.create(config, dir);
    server =
        RaftServer.newBuilder()
            .setServerId(identity.self().peerId())
            .setProperties(properties)
            .setParameters(parameters)
            .setStateMachineRegistry(_ -> new MetadataStateMachine(images, events))
            .build();
  }

  void start() throws IOException {
    try {
      server.start();
    } catch (ExitUtils.ExitException e) {
      throw new IOException(
          "Can't listen on "
              + config.address()
              + " for the metadata quorum; is another broker using that port?",
          e);
    }
  }

  boolean hasStoredLog() {
    return Files.isDirectory(logFolder());
  }

  /** Opens the Raft log, creating it if need be, or opens it again after Ratis has closed it. */
  synchronized void openLog() throws IOException {
    if (closed || open() != null) {
      return;
    }
    RaftPeerId self = server.getId();
    if (division != null) {
      division = null;
      check(
          server.groupManagement(
              GroupManagementRequest.newRemove(
                  clientId,
                  self,
                  callIds.incrementAndGet(),
                  groupId(),
                  /* deleteDirectory= */ false,
                  /* renameDirectory= */ false)));
    }
    RatisProperties.beforeOpeningLog(server.getProperties(), config, dir, identity.isOnlyVoter());
    // Ratis keeps the first address that it sees for a peer, and an old entry may have none.
    List<RaftPeer> peers =
        identity.voters().stream().map(this::withConfiguredAddress).map(Voter::toPeer).toList();
    server.getServerRpc().addRaftPeers(peers);
    // This configuration counts only until the log has one.
    RaftGroup group = RaftGroup.valueOf(groupId(), identity.isVoter() ? peers : List.of());
    Path segments = logFolder().resolve("current");
    LogDamage.check(segments);
    try {
      check(
          server.groupManagement(
              GroupManagementRequest.newAdd(
                  clientId,
                  self,
                  callIds.incrementAndGet(),
                  group,
                  /* format= */ !hasStoredLog())));
    } catch (IOException | RuntimeException e) {
      throw LogDamage.explain(segments, e);
    }
    division = server.getDivision(groupId());
  }

  boolean isLogOpen() {
    return open() != null;
  }

  /** The voters in this broker's log, in order of id; none if it has no log open. */
  List<Voter> voters() {
    RaftServer.Division open = open();
    return open == null
        ? List.of()
        : open.getRaftConf().getCurrentPeers().stream()
            .map(Voter::of)
            .map(this::withConfiguredAddress)
            .sorted(Comparator.comparingInt(Voter::id))
            .toList();
  }

  /** The leader that this broker's log follows, or null. */
  @Nullable Voter leader() {
    RaftServer.Division open = open();
    RaftPeerId id = open == null ? null : open.getInfo().getLeaderId();
    return id == null
        ? null
        : voters().stream().filter(voter -> voter.peerId().equals(id)).findFirst().orElse(null);
  }

  /** The term in which this broker leads, having applied all earlier entries; otherwise -1. */
  long leaderTerm() {
    RaftServer.Division open = open();
    return open != null && open.getInfo().isLeaderReady() ? open.getInfo().getCurrentTerm() : -1;
  }

  /** Completes once the entry is applied here. A failure says nothing of whether it will be. */
  CompletableFuture<Void> commit(byte[] entry) throws IOException {
    RaftClientRequest request =
        RaftClientRequest.newBuilder()
            .setClientId(clientId)
            .setServerId(server.getId())
            .setGroupId(groupId())
            .setCallId(callIds.incrementAndGet())
            .setMessage(Message.valueOf(ByteString.copyFrom(entry)))
            .setType(RaftClientRequest.writeRequestType())
            .build();
    return server
        .submitClientRequestAsync(request)
        .thenAccept(
            reply -> {
              if (!reply.isSuccess()) {
                throw new CompletionException(reply.getException());
              }
              if (!reply.getMessage().getContent().isEmpty()) {
                throw new IllegalStateException(reply.getMessage().getContent().toStringUtf8());
              }
            });
  }

  /** Changes the voters, and waits. Ratis lets a new one catch up before its vote counts. */
  void setVoters(List<Voter> voters) throws IOException {
    List<RaftPeer> peers = voters.stream().map(Voter::toPeer).toList();
    check(
        server.setConfiguration(
            new SetConfigurationRequest(
                clientId, server.getId(), groupId(), callIds.incrementAndGet(), peers)));
  }

  /** The voters as this broker, their leader, sees them. */
  QuorumStatus status() {
    RaftServer.Division open = open();
    if (open == null || !open.getInfo().isLeader()) {
      throw CallFailures.notLeader();
    }
    // Ratis gives these two in the same order.
    List<ServerRpcProto> followers =
        open.getInfo().getRoleInfoProto().getLeaderInfo().getFollowerInfoList();
    long[] matches = open.getInfo().getFollowerMatchIndices();
    List<QuorumStatus.Member> members = new ArrayList<>();
    for (Voter voter : voters()) {
      boolean self = voter.isSame(identity.self());
      long match = self ? open.getRaftLog().getNextIndex() - 1 : -1;
      long silenceMs = self ? 0 : Integer.MAX_VALUE;
      for (int i = 0; i < followers.size(); i++) {
        if (followers.get(i).getId().getId().equals(voter.peerId().toByteString())) {
          silenceMs = followers.get(i).getLastRpcElapsedTimeMs();
          match = matches != null && i < matches.length ? matches[i] : -1;
        }
      }
      members.add(
          new QuorumStatus.Member(
              voter.id(), voter.folderId(), voter.address(), true, match, silenceMs));
    }
    return new QuorumStatus(
        config.nodeId(),
        open.getInfo().getCurrentTerm(),
        open.getRaftLog().getLastCommittedIndex(),
        members);
  }

  /** How long ago a majority last confirmed that this broker leads. */
  long quorumSilenceNs() {
    long[] silences =
        voters().stream()
            .mapToLong(voter -> voter.isSame(identity.self()) ? 0 : confirmations.ageMs(voter))
            .sorted()
            .toArray();
    if (silences.length == 0) {
      throw CallFailures.notLeader();
    }
    return TimeUnit.MILLISECONDS.toNanos(silences[silences.length / 2]);
  }

  /** If this broker leads, has it call every follower now. */
  void sendHeartbeats() {
    if (leaderTerm() >= 0) {
      confirmations.request();
    }
  }

  LeaderMessages messages() {
    return messages;
  }

  /** Null while the log is not open. */
  PeerReply.@Nullable Testimony testimony() {
    RaftServer.Division open = open();
    if (open == null) {
      return null;
    }
    // The term first: whatever was confirmed in an earlier one has been noted by then.
    long term = open.getInfo().getCurrentTerm();
    long nowNs = System.nanoTime();
    return new PeerReply.Testimony(
        term,
        open.getRaftLog().getNextIndex() - 1,
        nowNs - messages.lastNs(),
        Math.min(
            nowNs - messages.lastBeforeNs(term),
            TimeUnit.MILLISECONDS.toNanos(confirmations.newestAgeMs())));
  }

  /** Stands for election at once, as if the leader, which is gone or silent, had asked it to. */
  void replaceLeader(Voter gone) {
    RaftServer.Division open = open();
    TermIndex last = open == null ? null : lastEntry(open);
    if (open == null || last == null || !gone.peerId().equals(open.getInfo().getLeaderId())) {
      return;
    }
    RaftRpcRequestProto header =
        RaftRpcRequestProto.newBuilder()
            .setRequestorId(gone.peerId().toByteString())
            .setReplyId(server.getId().toByteString())
            .setRaftGroupId(RaftGroupIdProto.newBuilder().setId(groupId().toByteString()))
            .build();
    try {
      server.startLeaderElection(
          StartLeaderElectionRequestProto.newBuilder()
              .setServerRequest(header)
              .setLeaderLastEntry(last.toProto())
              .build());
    } catch (IOException e) {
      LOG.debug("The election timeout will have to do", e);
    }
  }

  /** Passes the lead to the voter best placed to take it. Returns whether one did. */
  boolean passLead() {
    long electionMs = TimeUnit.NANOSECONDS.toMillis(config.electionTimeoutNs());
    try {
      Optional<QuorumStatus.Member> best =
          status().members().stream()
              .filter(member -> member.id() != config.nodeId() && member.silenceMs() < electionMs)
              .max(Comparator.comparingLong(QuorumStatus.Member::matchIndex));
      if (best.isPresent()) {
        RaftPeerId successor = new Voter(best.get().id(), best.get().folderId(), null).peerId();
        check(
            server.transferLeadership(
                new TransferLeadershipRequest(
                    clientId,
                    server.getId(),
                    groupId(),
                    callIds.incrementAndGet(),
                    successor,
                    electionMs)));
      }
      return best.isPresent();
    } catch (IOException | NotControllerException e) {
      LOG.debug("Did not pass the lead", e);
      return false;
    }
  }

  @Override
  public synchronized void close() throws IOException {
    closed = true;
    division = null;
    server.close();
  }

  private Path logFolder() {
    return StoredLog.folder(dir, identity.groupId());
  }

  private RaftServer.@Nullable Division open() {
    RaftServer.Division current = division;
    return current != null && current.getInfo().isAlive() ? current : null;
  }

  /** The settings win over the log, so that a lone broker can gain an address, and a voter move. */
  private Voter withConfiguredAddress(Voter voter) {
    if (voter.isSame(identity.self())) {
      return identity.self();
    }
    HostPort configured = config.seeds().get(voter.id());
    return configured == null ? voter : new Voter(voter.id(), voter.folderId(), configured);
  }

  /** By this id Ratis itself refuses messages from another cluster, or another generation. */
  private RaftGroupId groupId() {
    return RaftGroupId.valueOf(StoredLog.nameOf(identity.groupId()));
  }

  private static @Nullable TermIndex lastEntry(RaftServer.Division division) {
    TermIndex last = division.getRaftLog().getLastEntryTermIndex();
    return last != null ? last : division.getStateMachine().getLastAppliedTermIndex();
  }

  private static void check(RaftClientReply reply) throws IOException {
    if (!reply.isSuccess()) {
      throw reply.getException();
    }
  }
}
