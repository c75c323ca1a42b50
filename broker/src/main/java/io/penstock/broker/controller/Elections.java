package io.penstock.broker.controller;

import io.penstock.broker.metadata.BrokerInfo;
import io.penstock.broker.metadata.ClusterImage;
import io.penstock.broker.metadata.IsrChange;
import io.penstock.broker.metadata.LogEnd;
import io.penstock.broker.metadata.PartitionInfo;
import java.util.Collections;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.kafka.common.ElectionType;
import org.apache.kafka.common.errors.ElectionNotNeededException;
import org.apache.kafka.common.errors.EligibleLeadersNotAvailableException;
import org.apache.kafka.common.errors.FencedLeaderEpochException;
import org.apache.kafka.common.errors.IneligibleReplicaException;
import org.apache.kafka.common.errors.InvalidRequestException;
import org.apache.kafka.common.errors.InvalidUpdateVersionException;
import org.apache.kafka.common.errors.PreferredLeaderNotAvailableException;

/**
 * Who leads a partition, and who is in sync. All of it guards one invariant: every member of the
 * in-sync set has received every acknowledged record, and still has it unless it is a suspect.
 */
final class Elections {
  private static final Comparator<LogEnd> BY_COMPLETENESS =
      Comparator.comparingInt(LogEnd::lastEpoch).thenComparingLong(LogEnd::endOffset);

  private final Sessions sessions;

  Elections(Sessions sessions) {
    this.sessions = sessions;
  }

  /** Whether {@link #repair} would have nothing to do. */
  static boolean isHealthy(ClusterImage image, PartitionInfo partition) {
    return partition.hasLeader()
        && partition.suspects().isEmpty()
        && partition.isr().stream().allMatch(image::isActive);
  }

  /** Brings the leader and the in-sync set into line with the state of the brokers. */
  void repair(ClusterImage image, PartitionChange change) {
    if (!change.isElectable(image, change.leader)) {
      int successor = change.firstElectable(image);
      if (successor != PartitionInfo.NO_LEADER || !isStopping(image, change.leader)) {
        change.leader = successor;
      }
    }
    if (change.leader == PartitionInfo.NO_LEADER) {
      recover(image, change);
    } else if (image.isActive(change.leader) && sessions.hasOutlivedFailures(change.leader)) {
      // Sooner, brokers that lose power together would leave one by one, and the last one standing
      // need not be the one whose disk kept the most.
      change.isr.retainAll(
          change.isr.stream().filter(id -> change.isElectable(image, id)).toList());
    }
  }

  /** Once the whole in-sync set is back from unclean restarts, elects its most complete log. */
  private void recover(ClusterImage image, PartitionChange change) {
    if (change.isr.isEmpty() || !change.isr.stream().allMatch(image::isActive)) {
      return;
    }
    if (change.isr.size() == 1) {
      change.leader = change.isr.getFirst();
      change.suspects.clear();
      return;
    }
    Map<Integer, LogEnd> ends = logEnds(image, change);
    if (ends.keySet().containsAll(change.isr)) {
      ends.keySet().retainAll(change.isr);
      electMostComplete(change, ends);
    }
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
      Map<Integer, LogEnd> ends = logEnds(image, change);
      if (ends.isEmpty()
          || ends.size() < change.replicas.stream().filter(image::isActive).count()) {
        throw new EligibleLeadersNotAvailableException(
            "No replica is running, or one has yet to say where its log ends");
      }
      electMostComplete(change, ends);
    }
    return Decision.commit(change.record());
  }

  Decision leaveIsr(ClusterImage image, Command.LeaveIsr command) {
    PartitionChange change = PartitionChange.of(image, command.topicId(), command.partition());
    if (change.isr.equals(List.of(command.brokerId()))) {
      throw new EligibleLeadersNotAvailableException(
          "Broker " + command.brokerId() + " has the only copy that is in sync");
    }
    change.leaveIsr(command.brokerId());
    repair(image, change);
    // Even with no change: the leader may be about to add this replica for what it had before.
    return Decision.commit(change.record());
  }

  static Decision alterIsr(ClusterImage image, Command.AlterIsr command) {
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
    change.isr.clear();
    current.replicas().stream().filter(members::contains).forEach(change.isr::add);
    return Decision.commit(change.record());
  }

  /** What the active replicas have reported, in order of preference. */
  private Map<Integer, LogEnd> logEnds(ClusterImage image, PartitionChange change) {
    Map<Integer, LogEnd> ends = new LinkedHashMap<>();
    for (int replica : change.replicas) {
      LogEnd end =
          image.isActive(replica) ? sessions.logEnd(replica, change.topicId, change.before) : null;
      if (end != null) {
        ends.put(replica, end);
      }
    }
    return ends;
  }

  /** Logs that end at the same epoch and offset are the same log, so all of those stay in sync. */
  private static void electMostComplete(PartitionChange change, Map<Integer, LogEnd> ends) {
    LogEnd best = Collections.max(ends.values(), BY_COMPLETENESS);
    change.isr.clear();
    change.suspects.clear();
    ends.forEach(
        (replica, end) -> {
          if (BY_COMPLETENESS.compare(end, best) == 0) {
            change.isr.add(replica);
          }
        });
    change.leader = change.isr.getFirst();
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
