package io.penstock.broker.controller;

import io.penstock.broker.metadata.ClusterImage;
import io.penstock.broker.metadata.Eligibility;
import io.penstock.broker.metadata.MetadataRecord;
import io.penstock.broker.metadata.PartitionInfo;
import io.penstock.broker.metadata.RecordDeletion;
import io.penstock.broker.metadata.TopicInfo;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.errors.UnknownTopicOrPartitionException;

/** A partition's next state while it is being worked out. {@link #record} sets the epochs. */
final class PartitionChange {
  final Uuid topicId;
  final PartitionInfo before;
  final List<Integer> replicas;
  final List<Integer> isr;
  final List<Integer> suspects;
  final Set<Integer> eligible;
  final Set<Integer> lastKnown;
  final Set<Integer> intact;
  final List<Integer> adding;
  final List<Integer> removing;
  int leader;
  int minLeaderEpoch;
  RecordDeletion deletion;

  PartitionChange(Uuid topicId, PartitionInfo before) {
    this.topicId = topicId;
    this.before = before;
    this.replicas = new ArrayList<>(before.replicas());
    this.isr = new ArrayList<>(before.isr());
    this.suspects = new ArrayList<>(before.suspects());
    this.eligible = new TreeSet<>(before.eligibility().eligible());
    this.lastKnown = new TreeSet<>(before.eligibility().lastKnown());
    this.intact = new TreeSet<>(before.eligibility().intact());
    this.adding = new ArrayList<>(before.adding());
    this.removing = new ArrayList<>(before.removing());
    this.leader = before.leader();
    this.deletion = before.deletion();
  }

  static PartitionChange of(ClusterImage image, TopicPartition name) {
    TopicInfo topic = Topics.named(image, name.topic());
    return of(image, topic.id(), name.partition());
  }

  static PartitionChange of(ClusterImage image, Uuid topicId, int index) {
    TopicInfo topic = Topics.withId(image, topicId);
    PartitionInfo partition = topic.partition(index);
    if (partition == null) {
      throw new UnknownTopicOrPartitionException(
          "Topic " + topic.name() + " has no partition " + index);
    }
    return new PartitionChange(topicId, partition);
  }

  /** Whether the replica is sure to have every acknowledged record, and is free to lead. */
  boolean isElectable(ClusterImage image, int replica) {
    return isr.contains(replica) && !suspects.contains(replica) && image.isActive(replica);
  }

  /** The most preferred electable replica, or none. */
  int firstElectable(ClusterImage image) {
    for (int replica : replicas) {
      if (isElectable(image, replica)) {
        return replica;
      }
    }
    return PartitionInfo.NO_LEADER;
  }

  /** As {@link PartitionInfo#candidates}. */
  List<Integer> candidates() {
    return current().candidates();
  }

  /** Sets the in-sync set, and remembers those who leave it. */
  void setIsr(Collection<Integer> members) {
    for (int replica : isr) {
      if (!members.contains(replica)) {
        (suspects.contains(replica) ? lastKnown : eligible).add(replica);
      }
    }
    isr.clear();
    replicas.stream().filter(members::contains).forEach(isr::add);
    suspects.retainAll(isr);
    eligible.removeAll(isr);
    lastKnown.removeAll(isr);
    if (!isr.contains(leader)) {
      leader = PartitionInfo.NO_LEADER;
    }
  }

  /** Makes these the in-sync set, free of suspicion, and the first of them the leader. */
  void restartWith(List<Integer> members) {
    setIsr(members);
    suspects.clear();
    leader = members.getFirst();
  }

  /** Notes that the replica's log may have lost its tail, unless {@code keptPageCache}. */
  void suspect(Integer replica, boolean keptPageCache) {
    boolean trusted = !suspects.contains(replica) && !lastKnown.contains(replica);
    if (trusted) {
      (eligible.remove(replica) ? lastKnown : suspects).add(replica);
    }
    if (!keptPageCache) {
      intact.remove(replica);
    } else if (trusted) {
      intact.add(replica);
    }
  }

  /** Stops counting on the replica's log in any way. */
  void forget(Integer replica) {
    List.<Collection<Integer>>of(isr, suspects, eligible, lastKnown, intact)
        .forEach(set -> set.remove(replica));
    if (leader == replica) {
      leader = PartitionInfo.NO_LEADER;
    }
  }

  /** The state so far. */
  PartitionInfo current() {
    return build(before.partitionEpoch());
  }

  /** The change, or nothing if there is none. */
  List<MetadataRecord> recordIfChanged() {
    return current().equals(before) ? List.of() : List.of(record());
  }

  MetadataRecord record() {
    return new MetadataRecord.PutPartition(topicId, build(before.partitionEpoch() + 1));
  }

  private PartitionInfo build(int partitionEpoch) {
    intact.removeIf(id -> !suspects.contains(id) && !lastKnown.contains(id));
    int leaderEpoch =
        Math.max(minLeaderEpoch, before.leaderEpoch() + (leader == before.leader() ? 0 : 1));
    return new PartitionInfo(
        before.index(),
        replicas,
        isr,
        suspects,
        leader,
        leaderEpoch,
        partitionEpoch,
        adding,
        removing,
        deletion,
        new Eligibility(List.copyOf(eligible), List.copyOf(lastKnown), List.copyOf(intact)));
  }
}
