package io.penstock.broker.raft;

import io.penstock.broker.controller.Command;
import io.penstock.broker.controller.Heartbeat;
import io.penstock.broker.metadata.BrokerInfo;
import io.penstock.broker.metadata.ClusterImage;
import io.penstock.broker.metadata.LogEnd;
import io.penstock.broker.metadata.MetadataRecord;
import io.penstock.broker.metadata.PartitionInfo;
import io.penstock.protocol.codec.Codec;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.errors.DuplicateBrokerRegistrationException;
import org.apache.kafka.common.errors.StaleBrokerEpochException;
import org.apache.kafka.common.errors.TimeoutException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One run of this broker in the cluster's eyes: its registration, heartbeats and lease. */
final class BrokerSession {
  private static final Logger LOG = LoggerFactory.getLogger(BrokerSession.class);
  private static final long ENDLESS_NS = Long.MAX_VALUE / 4;

  private record PartitionKey(Uuid topicId, int partition) {}

  private final Quorum quorum;
  private final QuorumConfig config;
  private final BrokerInfo registration;
  private final Map<PartitionKey, LogEnd> logEnds = new ConcurrentHashMap<>();
  private final List<Runnable> leaseListeners = new CopyOnWriteArrayList<>();
  private final AtomicBoolean beatDue = new AtomicBoolean();
  private volatile BrokerInfo.State wanted = BrokerInfo.State.FENCED;
  private volatile long leaseEndNs;

  /** The time without a lease before {@link #leaseEndNs}. Both change under this object's lock. */
  private long earlierLapsesNs;

  // Used on the session thread only.
  private @Nullable Future<?> nextBeat;
  private boolean leaseHeld;

  private BrokerSession(Quorum quorum, BrokerInfo registration) {
    this.quorum = quorum;
    this.config = quorum.config;
    this.registration = registration;
    // No other broker could take over from one that stands alone.
    this.leaseHeld = config.standsAlone();
    this.leaseEndNs = System.nanoTime() + (leaseHeld ? ENDLESS_NS : 0);
  }

  /** Registers, waiting for a metadata leader as long as it takes, and starts the heartbeats. */
  static BrokerSession register(Quorum quorum, BrokerInfo request) {
    long epoch = awaitEpoch(quorum, request);
    CallFailures.join(CompletableFuture.anyOf(quorum.images.reach(epoch), quorum.failure));
    throwIfFailed(quorum);
    BrokerSession session = new BrokerSession(quorum, request.withEpoch(epoch));
    quorum.onNewLeader(session::beat);
    quorum.images.addListener(session::onImage);
    return session;
  }

  long epoch() {
    return registration.epoch();
  }

  long leaseRemainingNs(long nowNs) {
    return leaseEndNs - nowNs;
  }

  synchronized long lapsedNs() {
    return earlierLapsesNs + Math.max(0, System.nanoTime() - leaseEndNs);
  }

  void addLeaseListener(Runnable listener) {
    leaseListeners.add(listener);
  }

  void want(BrokerInfo.State state) {
    wanted = state;
    beatSoon();
  }

  void report(LogEnd end) {
    logEnds.put(new PartitionKey(end.topicId(), end.partition()), end);
    beatSoon();
  }

  private static long awaitEpoch(Quorum quorum, BrokerInfo request) {
    PeerCall call = new PeerCall.Submit(new Command.Register(request));
    long patienceNs = quorum.config.patienceNs();
    long refusedForNs = 0;
    for (int round = 1; ; round++) {
      throwIfFailed(quorum);
      try {
        quorum.pauseCleanupIfReplacing();
        var reply =
            CallFailures.join(quorum.link.call(call, patienceNs)).read(MetadataFormats.RECORDS);
        return ((MetadataRecord.PutBroker) reply.getFirst()).broker().epoch();
      } catch (DuplicateBrokerRegistrationException e) {
        // After a wipe, the last run looks alive until its session ends.
        refusedForNs += quorum.config.retryNs();
        if (refusedForNs > 2 * patienceNs) {
          throw e;
        }
        CallFailures.pause(quorum.config.retryNs());
      } catch (TimeoutException e) {
        quorum.discovery.refuseIfForeign();
        if (round % 4 == 1) {
          LOG.info(
              quorum.config.standsAlone()
                  ? "Waiting to write the metadata; the data folder needs some free space"
                  : "Waiting for a metadata leader; a majority of the voters must be running");
        }
      }
    }
  }

  private static void throwIfFailed(Quorum quorum) {
    if (quorum.failure.isDone()) {
      throw quorum.failure.join();
    }
  }

  private void onImage(ClusterImage previous, ClusterImage image) {
    BrokerInfo self = image.broker(registration.id());
    if (self == null || self.epoch() != epoch()) {
      quorum.onFatal(
          new StaleBrokerEpochException(
              "Broker "
                  + registration.id()
                  + " was unregistered, or another process has registered with its node.id"));
    } else if (!List.copyOf(previous.brokers()).equals(List.copyOf(image.brokers()))) {
      // The controller waits to hear that leaders have outlived a failure, so don't keep it.
      var _ = quorum.images.reach(image.version()).thenRun(this::beatSoon);
    }
  }

  private void beatSoon() {
    if (beatDue.compareAndSet(false, true)) {
      quorum.scheduler.execute(
          () -> {
            beatDue.set(false);
            beat();
          });
    }
  }

  private void beat() {
    beatAfter(config.heartbeatIntervalNs());
    checkLease();
    ClusterImage image = quorum.images.current();
    logEnds
        .values()
        .removeIf(
            end -> {
              PartitionInfo partition = image.partition(end.topicId(), end.partition());
              return partition == null || partition.leaderEpoch() > end.leaderEpoch();
            });
    Heartbeat heartbeat =
        new Heartbeat(
            registration.id(),
            epoch(),
            quorum.images.deliveredVersion(),
            wanted,
            List.copyOf(logEnds.values()));
    boolean wantsVote =
        config.seeds().containsKey(config.nodeId())
            && !quorum.identity.hasVoted()
            && !quorum.identity.isVoter();
    long sentNs = System.nanoTime();
    var _ =
        quorum
            .link
            .attempt(new PeerCall.Beat(wantsVote, heartbeat), config.patienceNs() / 2)
            .thenApply(outcome -> outcome.read(Codec.INT64))
            .whenCompleteAsync(
                (leaseNs, failure) -> {
                  if (failure != null) {
                    beatAfter(config.retryNs());
                  } else if (sentNs + leaseNs - leaseEndNs > 0) {
                    renewLease(sentNs + leaseNs);
                    checkLease();
                  }
                },
                quorum.scheduler);
  }

  private synchronized void renewLease(long endNs) {
    earlierLapsesNs += Math.clamp(System.nanoTime() - leaseEndNs, 0, endNs - leaseEndNs);
    leaseEndNs = endNs;
  }

  private void beatAfter(long delayNs) {
    if (nextBeat != null) {
      nextBeat.cancel(false);
    }
    nextBeat = quorum.scheduler.schedule(this::beat, delayNs, TimeUnit.NANOSECONDS);
  }

  private void checkLease() {
    long remainingNs = leaseRemainingNs(System.nanoTime());
    if (remainingNs > 0 && remainingNs < config.heartbeatIntervalNs()) {
      var _ = quorum.scheduler.schedule(this::checkLease, remainingNs, TimeUnit.NANOSECONDS);
    }
    if (leaseHeld != remainingNs > 0) {
      leaseHeld = !leaseHeld;
      if (!leaseHeld && wanted == BrokerInfo.State.ACTIVE) {
        LOG.warn("Out of touch with the metadata leader; not acting as a leader until that mends");
      }
      leaseListeners.forEach(Runnable::run);
    }
  }
}
