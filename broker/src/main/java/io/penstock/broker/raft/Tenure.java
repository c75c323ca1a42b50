package io.penstock.broker.raft;

import io.penstock.broker.controller.Command;
import io.penstock.broker.metadata.BrokerInfo;
import io.penstock.broker.metadata.ClusterImage;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Predicate;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.Uuid;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** This broker's stay in its cluster: it joins, begins to serve, hands over and leaves. */
final class Tenure {
  private static final Logger LOG = LoggerFactory.getLogger(Tenure.class);
  private static final long REPORT_INTERVAL_NS = TimeUnit.SECONDS.toNanos(30);

  final Quorum quorum;
  final BrokerSession session;
  private final int brokerId;
  private final AtomicBoolean closed = new AtomicBoolean();

  private Tenure(Quorum quorum, BrokerSession session) {
    this.quorum = quorum;
    this.session = session;
    brokerId = quorum.config.nodeId();
  }

  /** Joins or founds the cluster, follows it through any recovery, and registers, fenced. */
  static Tenure begin(
      QuorumConfig config, @Nullable String rack, LocalBroker local, @Nullable QuorumTls tls) {
    Quorum quorum = null;
    try {
      quorum = new Quorum(config, local, tls);
      // Having the epoch too covers a crash followed by a run that stopped before it registered.
      long cleanEpoch =
          local.cleanShutdown() ? quorum.identity.cleanEpoch() : Command.Register.UNCLEAN;
      quorum.identity.setCleanEpoch(cleanEpoch);
      boolean killed = !local.cleanShutdown() && !local.machineRestarted();
      quorum.start();
      BrokerInfo request =
          new BrokerInfo(
              config.nodeId(),
              killed ? Command.Register.KILLED : cleanEpoch,
              quorum.identity.self().folderId(),
              Uuid.randomUuid(),
              local.endpoints(),
              rack,
              config.address(),
              BrokerInfo.State.FENCED);
      Tenure tenure = new Tenure(quorum, BrokerSession.register(quorum, request));
      quorum = null;
      return tenure;
    } catch (SupersededException news) {
      if (quorum == null || !news.mayRejoin()) {
        throw news;
      }
      Quorum former = quorum;
      quorum = null;
      former.close();
      former.rejoin(news);
      return begin(config, rack, local, tls); // Each time in a later generation.
    } catch (IOException e) {
      throw new KafkaException(e.getMessage(), e);
    } finally {
      if (quorum != null) {
        quorum.close();
      }
    }
  }

  void activate() {
    session.want(BrokerInfo.State.ACTIVE);
    while (!awaitImage(image -> image.isActive(brokerId), REPORT_INTERVAL_NS)) {
      if (quorum.failure.isDone()) {
        throw quorum.failure.join();
      }
      LOG.info("Waiting for the metadata leader to let this broker serve");
    }
    quorum.reserve.take();
  }

  void handOver() {
    session.want(BrokerInfo.State.STOPPING);
    if (holdsLease() && !awaitImage(this::isHandedOver, quorum.config.patienceNs())) {
      LOG.warn("Stopping without a hand-over: the metadata leader did not answer in time");
    }
  }

  void close() {
    if (!closed.compareAndSet(false, true)) {
      return;
    }
    try {
      session.want(BrokerInfo.State.FENCED);
      if (holdsLease()) {
        awaitImage(this::isFenced, quorum.config.electionTimeoutNs());
      }
      quorum.passLead();
      quorum.identity.setCleanEpoch(session.epoch());
    } catch (UncheckedIOException e) {
      LOG.warn("The next start will count as unclean", e);
    } finally {
      quorum.close();
    }
  }

  void halt() {
    if (closed.compareAndSet(false, true)) {
      quorum.close();
    }
  }

  /** Completes when the listeners have the version, or when the time is up. */
  CompletableFuture<Void> reach(long version, long timeoutNs) {
    return quorum.images.reach(version).completeOnTimeout(null, timeoutNs, TimeUnit.NANOSECONDS);
  }

  private boolean awaitImage(Predicate<ClusterImage> condition, long timeoutNs) {
    long deadlineNs = System.nanoTime() + timeoutNs;
    for (long leftNs = timeoutNs;
        leftNs > 0 && !quorum.failure.isDone();
        leftNs = deadlineNs - System.nanoTime()) {
      ClusterImage image = quorum.images.current();
      boolean met = condition.test(image);
      CallFailures.join(reach(image.version() + (met ? 0 : 1), leftNs));
      if (met) {
        return true;
      }
    }
    return false;
  }

  private boolean isHandedOver(ClusterImage image) {
    return !image.isActive(brokerId)
        && image.topics().stream()
            .flatMap(topic -> topic.partitions().stream())
            .noneMatch(
                partition ->
                    partition.isr().contains(brokerId) && image.isActive(partition.leader()));
  }

  private boolean isFenced(ClusterImage image) {
    BrokerInfo self = image.broker(brokerId);
    return self == null || self.fenced();
  }

  private boolean holdsLease() {
    return session.leaseRemainingNs(System.nanoTime()) > 0;
  }
}
