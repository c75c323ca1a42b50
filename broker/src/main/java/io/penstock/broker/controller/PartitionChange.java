package io.penstock.broker.controller;

import io.penstock.broker.metadata.ClusterImage;
import io.penstock.broker.metadata.MetadataRecord;
import io.penstock.broker.metadata.PartitionInfo;
import io.penstock.broker.metadata.RecordDeletion;
import io.penstock.broker.metadata.TopicInfo;
import java.util.ArrayList;
import java.util.List;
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
  final List<Integer> adding;
  final List<Integer> removing;
  int leader;
  RecordDeletion deletion;

  PartitionChange(Uuid topicId, PartitionInfo before) {
    this.topicId = topicId;
    this.before = before;
    this.replicas = new ArrayList<>(before.replicas());
    this.isr = new ArrayList<>(before.isr());
    this.suspects = new ArrayList<>(before.suspects());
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

  void leaveIsr(int replica) {
    isr.remove(Integer.valueOf(replica));
    if (leader == replica) {
      leader = PartitionInfo.NO_LEADER;
    }
  }

  /** The change, or nothing if there is none. */
  List<MetadataRecord> recordIfChanged() {
    return build(before.partitionEpoch()).equals(before) ? List.of() : List.of(record());
  }

  MetadataRecord record() {
    return new MetadataRecord.PutPartition(topicId, build(before.partitionEpoch() + 1));
  }

  private PartitionInfo build(int partitionEpoch) {
    suspects.retainAll(isr);
    int leaderEpoch = before.leaderEpoch() + (leader == before.leader() ? 0 : 1);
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
        deletion);
  }
}
