package io.penstock.broker.controller;

import static java.util.Objects.requireNonNull;

import io.penstock.broker.metadata.BrokerInfo;
import io.penstock.broker.metadata.ClusterImage;
import io.penstock.broker.metadata.LogEnd;
import io.penstock.broker.metadata.MetadataLevel;
import io.penstock.broker.metadata.PartitionInfo;
import java.util.HashMap;
import java.util.Map;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.errors.StaleBrokerEpochException;
import org.jspecify.annotations.Nullable;

/** What one metadata leader has heard from each broker. None of it is replicated. */
final class Liveness {
  private static final class Session {
    final long epoch;

    /** The broker must have seen this version, or it may still think that it leads. */
    long fencedVersion;

    int level = MetadataLevel.FIRST;
    long heardNs;
    boolean gone;
    @Nullable Heartbeat last;
    Map<PartitionKey, LogEnd> logEnds = Map.of();

    Session(long epoch, long fencedVersion, long heardNs) {
      this.epoch = epoch;
      this.fencedVersion = fencedVersion;
      this.heardNs = heardNs;
    }
  }

  private record PartitionKey(Uuid topicId, int partition) {}

  private final ControllerConfig config;
  private final Map<Integer, Session> sessions = new HashMap<>();
  private long brokersChangedVersion;
  private long awakeNs;
  private long earlierLeasesEndNs;
  private boolean news = true;

  Liveness(ControllerConfig config, ClusterImage image, long nowNs) {
    this.config = config;
    this.brokersChangedVersion = image.version();
    this.awakeNs = nowNs;
    this.earlierLeasesEndNs = nowNs;
    for (BrokerInfo broker : image.brokers()) {
      sessions.put(broker.id(), new Session(broker.epoch(), image.version(), nowNs));
    }
  }

  /** Notes a registration or change of state that takes effect at the given version. */
  void onChange(BrokerInfo broker, long version, long nowNs) {
    brokersChangedVersion = version;
    Session session = sessions.get(broker.id());
    if (session == null || session.epoch != broker.epoch()) {
      sessions.put(broker.id(), new Session(broker.epoch(), version, nowNs));
    } else if (broker.fenced()) {
      session.fencedVersion = version;
    }
  }

  void setLevel(int brokerId, int level) {
    session(brokerId).level = level;
  }

  /** The highest level that the broker has told this controller it reads. */
  int level(int brokerId) {
    Session session = sessions.get(brokerId);
    return session == null ? MetadataLevel.FIRST : session.level;
  }

  void remove(int brokerId) {
    sessions.remove(brokerId);
  }

  /** Returns whether the broker may renew its lease. */
  boolean onHeartbeat(Heartbeat heartbeat, long nowNs) {
    discountPause(nowNs);
    Session session = sessions.get(heartbeat.brokerId());
    if (session == null || session.epoch != heartbeat.brokerEpoch()) {
      throw staleEpoch(heartbeat.brokerId(), heartbeat.brokerEpoch());
    }
    Heartbeat last = session.last;
    session.heardNs = nowNs;
    session.gone = false;
    session.level = heartbeat.level();
    if (!heartbeat.equals(last)
        && (last == null || last.imageVersion() <= heartbeat.imageVersion())) {
      news = true;
      session.last = heartbeat;
      session.logEnds = new HashMap<>();
      for (LogEnd end : heartbeat.logEnds()) {
        session.logEnds.put(new PartitionKey(end.topicId(), end.partition()), end);
      }
    }
    return heartbeat.imageVersion() >= session.fencedVersion;
  }

  void onGone(BrokerInfo broker, long probedNs) {
    Session session = sessions.get(broker.id());
    if (session != null && session.epoch == broker.epoch() && session.heardNs - probedNs <= 0) {
      session.gone = true;
    }
  }

  /** A broker that is alive is left a heartbeat's time in which to say so. */
  void backdate(int brokerId, long silenceNs) {
    Session session = sessions.get(brokerId);
    if (session != null && session.last == null) {
      session.heardNs -=
          Math.clamp(silenceNs, 0, config.sessionTimeoutNs() - config.heartbeatIntervalNs());
    }
  }

  void honourLeasesUntil(long endNs) {
    earlierLeasesEndNs = endNs;
  }

  boolean mayHoldEarlierLease(long nowNs) {
    return nowNs - earlierLeasesEndNs < 0;
  }

  /** Time in which the controller itself did not run says nothing about the brokers. */
  void discountPause(long nowNs) {
    long pauseNs = nowNs - awakeNs - 2 * config.tickIntervalNs();
    awakeNs = nowNs;
    if (pauseNs > 0) {
      sessions.values().forEach(session -> session.heardNs += pauseNs);
    }
  }

  BrokerInfo.State nextState(BrokerInfo broker, long nowNs) {
    Session session = session(broker.id());
    boolean silent = nowNs - session.heardNs >= config.sessionTimeoutNs();
    if (session.gone || (silent && !mayHoldEarlierLease(nowNs))) {
      return BrokerInfo.State.FENCED;
    }
    Heartbeat last = session.last;
    if (last == null) {
      return broker.state();
    }
    if (broker.fenced()) {
      boolean ready =
          last.wanted() == BrokerInfo.State.ACTIVE && last.imageVersion() >= session.fencedVersion;
      return ready ? BrokerInfo.State.ACTIVE : BrokerInfo.State.FENCED;
    }
    // A late heartbeat must not undo a shutdown.
    return last.wanted() == BrokerInfo.State.ACTIVE ? broker.state() : last.wanted();
  }

  boolean isOverdue(int brokerId, long nowNs) {
    Session session = session(brokerId);
    return session.last == null
        || nowNs - session.heardNs > config.heartbeatIntervalNs() + config.tickIntervalNs();
  }

  /** Whether the broker is known to have been alive since any broker last changed state. */
  boolean hasOutlivedFailures(int brokerId) {
    Heartbeat last = session(brokerId).last;
    return last != null && last.imageVersion() >= brokersChangedVersion;
  }

  /** Where this run of the broker says its log ends in the partition's current epoch, or null. */
  @Nullable LogEnd logEnd(int brokerId, Uuid topicId, PartitionInfo partition) {
    LogEnd end = session(brokerId).logEnds.get(new PartitionKey(topicId, partition.index()));
    return end != null && end.leaderEpoch() == partition.leaderEpoch() ? end : null;
  }

  boolean hasNews() {
    return news;
  }

  void clearNews() {
    news = false;
  }

  static StaleBrokerEpochException staleEpoch(int brokerId, long epoch) {
    return new StaleBrokerEpochException(
        "Broker " + brokerId + " is no longer registered with epoch " + epoch);
  }

  private Session session(int brokerId) {
    return requireNonNull(sessions.get(brokerId), "every registered broker has a session");
  }
}
