package io.penstock.broker.raft;

import io.penstock.broker.config.HostPort;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.IntConsumer;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.errors.InconsistentClusterIdException;
import org.apache.kafka.common.errors.NotControllerException;
import org.apache.kafka.common.errors.TimeoutException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Finds the metadata leader, here or elsewhere, and gets calls to it. */
final class LeaderLink implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(LeaderLink.class);

  private record Attempt(Voter target, CompletableFuture<PeerReply> reply) {}

  private final QuorumConfig config;
  private final Identity identity;
  private final RatisNode node;
  private final @Nullable PeerPort port;
  private final Function<PeerCall, CompletableFuture<PeerReply>> local;
  private final Consumer<PeerReply> onSuperseded;
  private final IntConsumer onDoubt;
  private final Set<Attempt> inFlight = ConcurrentHashMap.newKeySet();
  private final AtomicInteger nextGuess = new AtomicInteger();
  private volatile @Nullable Voter guess;
  private volatile int leaderId = -1;
  private volatile boolean closed;

  LeaderLink(
      QuorumConfig config,
      Identity identity,
      RatisNode node,
      @Nullable PeerPort port,
      Function<PeerCall, CompletableFuture<PeerReply>> local,
      Consumer<PeerReply> onSuperseded,
      IntConsumer onDoubt) {
    this.config = config;
    this.identity = identity;
    this.node = node;
    this.port = port;
    this.local = local;
    this.onSuperseded = onSuperseded;
    this.onDoubt = onDoubt;
  }

  /** The last leader heard of, or -1. */
  int leaderId() {
    return leaderId;
  }

  /** Gives up on calls to any other broker, which may be frozen and never answer. */
  void onLeader(int nodeId) {
    leaderId = nodeId;
    for (Attempt attempt : inFlight) {
      if (attempt.target().id() != nodeId) {
        attempt.reply().completeExceptionally(CallFailures.notLeader());
      }
    }
  }

  /** Sends a call to one broker. */
  CompletableFuture<PeerReply> send(Voter target, PeerCall call, long timeoutNs) {
    HostPort address = target.address();
    if (port == null || address == null || address.equals(config.address())) {
      return local.apply(call).orTimeout(timeoutNs, TimeUnit.NANOSECONDS);
    }
    return port.call(address, PeerCall.encode(identity.groupId(), call), timeoutNs)
        .thenApply(this::checkGeneration);
  }

  /** Tries the likeliest leader once. Fails unless that broker does lead. */
  CompletableFuture<PeerReply.Outcome> attempt(PeerCall call, long timeoutNs) {
    Voter target = target();
    Attempt attempt = new Attempt(target, new CompletableFuture<>());
    inFlight.add(attempt);
    var _ =
        send(target, call, timeoutNs)
            .whenComplete(
                (reply, failure) -> {
                  if (failure == null) {
                    attempt.reply().complete(reply);
                  } else if (attempt.reply().completeExceptionally(failure)) {
                    onNoAnswer(target);
                  }
                });
    return attempt.reply().whenComplete((_, _) -> inFlight.remove(attempt)).thenApply(this::accept);
  }

  /** Tries until a leader answers, or fails with {@link TimeoutException}. */
  CompletableFuture<PeerReply.Outcome> call(PeerCall call, long timeoutNs) {
    CompletableFuture<PeerReply.Outcome> result = new CompletableFuture<>();
    retry(call, System.nanoTime() + timeoutNs, config.retryNs() / 8, result);
    return result;
  }

  @Override
  public void close() {
    closed = true;
    inFlight.forEach(attempt -> attempt.reply().completeExceptionally(CallFailures.stopping()));
  }

  private void retry(
      PeerCall call, long deadlineNs, long backoffNs, CompletableFuture<PeerReply.Outcome> result) {
    if (closed) {
      result.completeExceptionally(CallFailures.stopping());
      return;
    }
    var _ =
        attempt(call, Math.max(1, deadlineNs - System.nanoTime()))
            .whenComplete(
                (outcome, failure) -> {
                  if (failure == null) {
                    result.complete(outcome);
                  } else if (deadlineNs - System.nanoTime() <= backoffNs) {
                    result.completeExceptionally(
                        new TimeoutException(
                            "No metadata leader answered; check that a majority of the voters is running",
                            CallFailures.unwrap(failure)));
                  } else {
                    // Not on the scheduler, which drops its tasks at shutdown: this future must
                    // complete.
                    CompletableFuture.delayedExecutor(
                            backoffNs, TimeUnit.NANOSECONDS, Runnable::run)
                        .execute(
                            () ->
                                retry(
                                    call,
                                    deadlineNs,
                                    Math.min(2 * backoffNs, config.retryNs()),
                                    result));
                  }
                });
  }

  /**
   * Only replies count, so a copy that is restored elsewhere can't stop the cluster that it calls.
   */
  private PeerReply checkGeneration(PeerReply reply) {
    if (reply.clusterId().equals(identity.clusterId())
        && reply.generation().supersedes(identity.generation())) {
      onSuperseded.accept(reply);
    }
    return reply;
  }

  private PeerReply.Outcome accept(PeerReply reply) {
    // A starting broker may join this cluster between its refusal and its reply.
    if (!reply.groupId().equals(identity.groupId())
        || reply.outcome().error() instanceof InconsistentClusterIdException) {
      guess = null;
      throw CallFailures.notLeader();
    }
    if (reply.outcome().error() instanceof NotControllerException refusal) {
      guess =
          reply.voters().stream()
              .filter(voter -> voter.id() == reply.leaderId())
              .findFirst()
              .orElse(null);
      throw refusal;
    }
    guess = reply.sender();
    if (leaderId != reply.sender().id()) {
      onLeader(reply.sender().id());
    }
    try {
      identity.setVoters(reply.voters());
    } catch (UncheckedIOException e) {
      LOG.warn("Could not note the new voters", e);
    }
    return reply.outcome();
  }

  private Voter target() {
    Voter known = identity.isVoter() ? node.leader() : null;
    known = known == null ? guess : known;
    if (known != null) {
      return known;
    }
    List<Voter> candidates = new ArrayList<>(identity.voters());
    config
        .seeds()
        .forEach(
            (id, address) -> {
              if (candidates.stream().noneMatch(voter -> address.equals(voter.address()))) {
                candidates.add(new Voter(id, Uuid.ZERO_UUID, address));
              }
            });
    return candidates.get(Math.floorMod(nextGuess.getAndIncrement(), candidates.size()));
  }

  private void onNoAnswer(Voter target) {
    guess = null;
    if (!closed) {
      onDoubt.accept(target.id());
    }
  }
}
