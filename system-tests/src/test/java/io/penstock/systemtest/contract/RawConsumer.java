package io.penstock.systemtest.contract;

import java.util.List;
import org.apache.kafka.common.TopicIdPartition;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.message.ConsumerGroupHeartbeatRequestData;
import org.apache.kafka.common.message.ConsumerGroupHeartbeatRequestData.TopicPartitions;
import org.apache.kafka.common.message.ConsumerGroupHeartbeatResponseData;
import org.apache.kafka.common.protocol.Errors;

/** A member of a consumer group that sends each heartbeat by hand, and subscribes to one topic. */
final class RawConsumer {
  final String id = Uuid.randomUuid().toString();
  int epoch;

  /** What the coordinator last assigned. */
  List<Integer> assigned = List.of();

  private final Fixture fixture;
  private final String topic;
  private final Uuid topicId;
  private RawClient raw;

  RawConsumer(Fixture fixture, TopicPartition ofTopic) {
    this.fixture = fixture;
    topic = ofTopic.topic();
    topicId = fixture.topicId(ofTopic);
    reconnect();
  }

  void reconnect() {
    raw = fixture.raw();
  }

  /** Says that it owns these partitions, and takes up the reply. */
  Errors heartbeat(List<Integer> owned) {
    ConsumerGroupHeartbeatResponseData reply = heartbeatAndForget(owned);
    if (reply.errorCode() == 0) {
      epoch = reply.memberEpoch();
      if (reply.assignment() != null) {
        assigned =
            reply.assignment().topicPartitions().stream()
                .flatMap(each -> each.partitions().stream())
                .sorted()
                .toList();
      }
    }
    return Errors.forCode(reply.errorCode());
  }

  /** The same, as if the reply were lost. */
  ConsumerGroupHeartbeatResponseData heartbeatAndForget(List<Integer> owned) {
    var request =
        new ConsumerGroupHeartbeatRequestData()
            .setGroupId(fixture.group())
            .setMemberId(id)
            .setMemberEpoch(epoch)
            .setRebalanceTimeoutMs(600_000)
            .setSubscribedTopicNames(List.of(topic))
            .setTopicPartitions(
                owned.isEmpty()
                    ? List.of()
                    : List.of(new TopicPartitions().setTopicId(topicId).setPartitions(owned)));
    return raw.call(request, 1, ConsumerGroupHeartbeatResponseData.class);
  }

  /** Sends heartbeats until it is assigned so many partitions. It lets go of none meanwhile. */
  RawConsumer awaitAssigned(int count) {
    List<Integer> owned = assigned;
    Fixture.eventually().until(() -> heartbeat(owned) == Errors.NONE && assigned.size() == count);
    return this;
  }

  /** Says that it owns just what it was assigned. */
  Errors acknowledge() {
    return heartbeat(assigned);
  }

  Errors leave() {
    epoch = -1;
    return heartbeat(List.of());
  }

  Errors commit(int partition, int inEpoch) {
    RawMember member = new RawMember(raw, fixture.group(), GroupWireContract.LATEST);
    member.id = id;
    member.generation = inEpoch;
    return member.commit(new TopicIdPartition(topicId, partition, topic), 1);
  }
}
