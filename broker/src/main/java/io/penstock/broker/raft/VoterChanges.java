package io.penstock.broker.raft;

import io.penstock.broker.config.HostPort;
import io.penstock.broker.metadata.BrokerInfo;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import org.apache.kafka.common.errors.BrokerIdNotRegisteredException;
import org.apache.kafka.common.errors.DuplicateVoterException;
import org.apache.kafka.common.errors.InvalidRequestException;
import org.apache.kafka.common.errors.TimeoutException;
import org.apache.kafka.common.errors.VoterNotFoundException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Changes the voters while this broker leads, one at a time. */
final class VoterChanges implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(VoterChanges.class);
  private static final int MAX_QUEUED = 32;

  private final QuorumConfig config;
  private final RatisNode node;
  private final Images images;
  private final LeaderLink link;
  private final ExecutorService thread;
  private final Set<Integer> promoting = ConcurrentHashMap.newKeySet();

  VoterChanges(QuorumConfig config, RatisNode node, Images images, LeaderLink link) {
    this.config = config;
    this.node = node;
    this.images = images;
    this.link = link;
    this.thread =
        new ThreadPoolExecutor(
            0,
            1,
            1,
            TimeUnit.MINUTES,
            new ArrayBlockingQueue<>(MAX_QUEUED),
            Thread.ofPlatform().name("penstock-voters-" + config.nodeId()).daemon().factory());
  }

  /**
   * Promotes a running broker that asks for its first vote, or that has replaced a voter's disk.
   */
  void onHeartbeat(int brokerId, boolean wantsVote) {
    BrokerInfo broker = images.latest().broker(brokerId);
    if (broker == null || broker.state() != BrokerInfo.State.ACTIVE) {
      return;
    }
    Voter voter = find(node.voters(), brokerId);
    boolean due = voter == null ? wantsVote : !voter.folderId().equals(broker.folderId());
    if (due && promoting.add(brokerId)) {
      var _ =
          setVote(brokerId, true)
              .whenComplete(
                  (_, failure) -> {
                    promoting.remove(brokerId);
                    if (failure != null) {
                      LOG.info(
                          "Broker {} has no vote yet: {}",
                          brokerId,
                          CallFailures.unwrap(failure).getMessage());
                    }
                  });
    }
  }

  CompletableFuture<Void> setVote(int brokerId, boolean vote) {
    try {
      return CompletableFuture.runAsync(() -> change(brokerId, vote), thread);
    } catch (RejectedExecutionException e) {
      return CompletableFuture.failedFuture(
          new TimeoutException("Other changes of voters are waiting; try again later", e));
    }
  }

  @Override
  public void close() {
    thread.shutdownNow();
  }

  private void change(int brokerId, boolean vote) {
    if (node.leaderTerm() < 0) {
      throw CallFailures.notLeader();
    }
    try {
      if (vote) {
        add(brokerId);
      } else {
        remove(brokerId);
      }
    } catch (IOException e) {
      throw node.leaderTerm() < 0
          ? CallFailures.notLeader()
          : new TimeoutException("The voters did not change: " + e.getMessage(), e);
    }
  }

  private void add(int brokerId) throws IOException {
    BrokerInfo broker = images.latest().broker(brokerId);
    Voter old = find(node.voters(), brokerId);
    if (old != null && (broker == null || old.folderId().equals(broker.folderId()))) {
      throw new DuplicateVoterException("Broker " + brokerId + " is already a voter");
    }
    HostPort address = broker == null ? null : broker.quorumAddress();
    if (broker == null || broker.fenced() || address == null) {
      throw new BrokerIdNotRegisteredException(
          "Broker "
              + brokerId
              + " is not running; start it with controller.quorum.voters and controller.listener set");
    }
    if (old != null) {
      // First, or Ratis would send to both names at the one address.
      remove(brokerId);
    }
    List<Voter> voters = new ArrayList<>(node.voters());
    Voter voter = new Voter(brokerId, broker.folderId(), address);
    CallFailures.join(
            link.send(
                voter, new PeerCall.OpenLog(broker.folderId(), voters), 3 * config.patienceNs()))
        .outcome()
        .orThrow();
    voters.add(voter);
    node.setVoters(voters);
    LOG.info("Broker {} is now a voter", brokerId);
  }

  private void remove(int brokerId) throws IOException {
    List<Voter> remaining = new ArrayList<>(node.voters());
    if (!remaining.removeIf(voter -> voter.id() == brokerId)) {
      throw new VoterNotFoundException("Broker " + brokerId + " is not a voter");
    }
    long silenceLimitMs = TimeUnit.NANOSECONDS.toMillis(config.sessionTimeoutNs());
    long running =
        node.status().members().stream()
            .filter(member -> member.id() != brokerId && member.silenceMs() < silenceLimitMs)
            .count();
    if (running <= remaining.size() / 2) {
      throw new InvalidRequestException(
          "Without broker "
              + brokerId
              + " no majority of voters would be running; remove the stopped ones or add one first");
    }
    if (brokerId == config.nodeId()) {
      // The caller tries again, and finds the successor.
      node.passLead();
      throw CallFailures.notLeader();
    }
    node.setVoters(remaining);
    LOG.info("Broker {} is no longer a voter", brokerId);
  }

  private static @Nullable Voter find(List<Voter> voters, int brokerId) {
    return voters.stream().filter(voter -> voter.id() == brokerId).findFirst().orElse(null);
  }
}
