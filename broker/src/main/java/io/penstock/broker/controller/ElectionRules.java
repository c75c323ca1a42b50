package io.penstock.broker.controller;

import io.penstock.broker.metadata.BrokerInfo;
import io.penstock.broker.metadata.ClusterImage;
import io.penstock.broker.metadata.IsrChange;
import io.penstock.broker.metadata.LogEnd;
import io.penstock.broker.metadata.MetadataLevel;
import io.penstock.broker.metadata.PartitionInfo;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.apache.kafka.common.ElectionType;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.errors.ElectionNotNeededException;
import org.apache.kafka.common.errors.EligibleLeadersNotAvailableException;
import org.apache.kafka.common.errors.FencedLeaderEpochException;
import org.apache.kafka.common.errors.IneligibleReplicaException;
import org.apache.kafka.common.errors.InvalidRequestException;
import org.apache.kafka.common.errors.InvalidUpdateVersionException;
import org.apache.kafka.common.errors.PreferredLeaderNotAvailableException;

/**
 * Who leads a partition, and who is in sync. All of it guards one invariant: every candidate has
 * received every committed record, and still has it unless it is a suspect or only last known.
 */
final class ElectionRules {
  private final Liveness sessions;
  private final Replication replication;
  private final Recovery recovery;

  ElectionRules(Liveness sessions, Replication replication) {
    this.sessions = sessions;
    this.replication = replication;
    this.recovery = new Recovery(sessions);
  }

  /** Whether {@link #repair} would have nothing to do. */
  boolean isHealthy(ClusterImage image, Uuid topicId, PartitionInfo partition) {
    return partition.hasLeader()
        && partition.suspects().isEmpty()
        && !partition.eligibility().holdsWatermark()
        && partition.isr().stream().allMatch(image::isActive)
        && !hasLeaderWithoutLog(topicId, partition);
  }

  /** Brings the leader and the in-sync set into line with the state of the brokers. */
  void repair(ClusterImage image, PartitionChange change) {
    if (image.level() >= MetadataLevel.SECOND
        && hasLeaderWithoutLog(change.topicId, change.before)) {
      // It stays the last known replica, so that it leads again if its folder is put back.
      int loser = change.before.leader();
      if (change.isr.contains(loser)) {
        change.suspect(loser, false);
        change.setIsr(change.isr.stream().filter(id -> id != loser).toList());
      }
    }
    if (!change.isElectable(image, change.leader)) {
      replaceLeader(image, change);
    }
    if (change.leader == PartitionInfo.NO_LEADER) {
      recovery.attempt(image, change);
    } else if (image.isActive(change.leader) && sessions.hasOutlivedFailures(change.leader)) {
      // Sooner, brokers that lose power together would leave one by one, and the last one standing
      // need not be the one whose disk kept the most.
      change.setIsr(change.isr.stream().filter(id -> change.isElectable(image, id)).toList());
    }
    settleEligibility(image, change);
  }

  Decision elect(ClusterImage image, Command.ElectLeader command) {
    PartitionChange change = PartitionChange.of(image, command.partition());
    if (command.type() == ElectionType.PREFERRED) {
      int preferred = change.replicas.getFirst();
      if (change.leader == preferred) {
        throw new ElectionNotNeededException("The preferred replica already leads");
      }
      if (!change.isElectable(image, preferred)) {
        throw new PreferredLeaderNotAvailableException(
            "Broker " + preferred + " is down or not in sync");
      }
      change.leader = preferred;
    } else {
      if (change.before.hasLeader()) {
        throw new ElectionNotNeededException("The partition has a leader");
      }
      recovery.force(image, change);
    }
    return Decision.commit(change.record());
  }

  /** Metadata that is older than a log can't say who is in sync, so every log is compared. */
  static Decision raiseLeaderEpoch(ClusterImage image, Command.RaiseLeaderEpoch command) {
    PartitionChange change = PartitionChange.of(image, command.topicId(), command.partition());
    change.setIsr(change.replicas);
    change.replicas.forEach(replica -> change.suspect(replica, /* keptPageCache= */ false));
    change.leader = PartitionInfo.NO_LEADER;
    change.minLeaderEpoch = Math.max(change.before.leaderEpoch(), command.logEpoch()) + 1;
    return Decision.commit(change.record());
  }

  Decision leaveIsr(ClusterImage image, Command.LeaveIsr command) {
    PartitionChange change = PartitionChange.of(image, command.topicId(), command.partition());
    if (!canSpare(image, change, command.brokerId())) {
      throw new EligibleLeadersNotAvailableException(
          "Broker " + command.brokerId() + " has the only copy that is in sync");
    }
    change.forget(command.brokerId());
    repair(image, change);
    // Even with no change: the leader may be about to add this replica for what it had before.
    return Decision.commit(change.record());
  }

  /** The replica stays eligible, and goes only if a live one is left to serve the reads. */
  Decision stepAside(ClusterImage image, Command.StepAside command) {
    PartitionChange change = PartitionChange.of(image, command.topicId(), command.partition());
    change.setIsr(change.isr.stream().filter(id -> id != command.brokerId()).toList());
    if (change.firstElectable(image) == PartitionInfo.NO_LEADER) {
      throw new EligibleLeadersNotAvailableException("No other replica is running and in sync");
    }
    repair(image, change);
    return Decision.commit(change.record());
  }

  Decision alterIsr(ClusterImage image, Command.AlterIsr command) {
    IsrChange proposal = command.change();
    PartitionChange change = PartitionChange.of(image, proposal.topicId(), proposal.partition());
    PartitionInfo current = change.before;
    if (proposal.leaderEpoch() != current.leaderEpoch() || command.brokerId() != current.leader()) {
      throw new FencedLeaderEpochException(
          "Broker " + current.leader() + " leads in epoch " + current.leaderEpoch());
    }
    if (proposal.partitionEpoch() != current.partitionEpoch()) {
      throw new InvalidUpdateVersionException("The partition epoch is " + current.partitionEpoch());
    }
    Set<Integer> members = proposal.isr().keySet();
    if (!members.contains(current.leader()) || !current.replicas().containsAll(members)) {
      throw new InvalidRequestException("An in-sync set holds the leader and only replicas");
    }
    for (Map.Entry<Integer, Long> member : proposal.isr().entrySet()) {
      if (!current.isr().contains(member.getKey())
          && !mayJoin(image, member.getKey(), member.getValue())) {
        // The epoch moves on, or a delayed copy could be accepted after the leader was told no.
        return new Decision(
            List.of(change.record()),
            List.of(),
            new IneligibleReplicaException(
                "Broker " + member.getKey() + " is fenced, stopping or has restarted"));
      }
    }
    change.setIsr(members);
    settleEligibility(image, change);
    return Decision.commit(change.record());
  }

  private static void replaceLeader(ClusterImage image, PartitionChange change) {
    int successor = change.firstElectable(image);
    Optional<Integer> eligible =
        change.replicas.stream()
            .filter(change.eligible::contains)
            .filter(image::isActive)
            .findFirst();
    if (successor == PartitionInfo.NO_LEADER && eligible.isPresent()) {
      change.restartWith(List.of(eligible.get()));
    } else if (successor != PartitionInfo.NO_LEADER || !isStopping(image, change.leader)) {
      change.leader = successor;
    }
  }

  /**
   * Lets the watermark move once enough replicas are in sync, which ends every claim from outside
   * the set. The leader obeys the record, so the two can't disagree while a minimum is changing.
   */
  private void settleEligibility(ClusterImage image, PartitionChange change) {
    int configured = replication.minInSync(image, Topics.withId(image, change.topicId));
    if (image.level() < MetadataLevel.SECOND
        || (change.leader != PartitionInfo.NO_LEADER
            && change.isr.size() >= change.current().minInSync(configured))) {
      change.eligible.clear();
      change.lastKnown.clear();
    }
  }

  /** Whether another can take a failed replica's place. Until then its fault may yet be mended. */
  private static boolean canSpare(ClusterImage image, PartitionChange change, int replica) {
    if (change.isr.equals(List.of(replica))) {
      return change.eligible.stream().anyMatch(image::isActive);
    }
    return !change.candidates().equals(List.of(replica));
  }

  private boolean hasLeaderWithoutLog(Uuid topicId, PartitionInfo partition) {
    LogEnd end =
        partition.hasLeader() ? sessions.logEnd(partition.leader(), topicId, partition) : null;
    return end != null && end.isLost();
  }

  private static boolean mayJoin(ClusterImage image, int brokerId, long epoch) {
    BrokerInfo broker = image.broker(brokerId);
    return broker != null && broker.epoch() == epoch && image.isActive(brokerId);
  }

  private static boolean isStopping(ClusterImage image, int brokerId) {
    BrokerInfo broker = image.broker(brokerId);
    return broker != null && broker.state() == BrokerInfo.State.STOPPING;
  }
}
