package io.penstock.broker.audit;

import static io.penstock.broker.audit.ClientText.list;
import static io.penstock.broker.audit.ClientText.quote;
import static io.penstock.broker.audit.TopicChanges.partition;

import io.penstock.broker.network.Request;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.message.AlterShareGroupOffsetsRequestData;
import org.apache.kafka.common.message.AlterShareGroupOffsetsResponseData;
import org.apache.kafka.common.message.ConsumerGroupHeartbeatRequestData;
import org.apache.kafka.common.message.ConsumerGroupHeartbeatResponseData;
import org.apache.kafka.common.message.DeleteGroupsRequestData;
import org.apache.kafka.common.message.DeleteGroupsResponseData;
import org.apache.kafka.common.message.DeleteShareGroupOffsetsRequestData;
import org.apache.kafka.common.message.DeleteShareGroupOffsetsResponseData;
import org.apache.kafka.common.message.JoinGroupRequestData;
import org.apache.kafka.common.message.JoinGroupResponseData;
import org.apache.kafka.common.message.LeaveGroupRequestData;
import org.apache.kafka.common.message.LeaveGroupResponseData;
import org.apache.kafka.common.message.OffsetCommitRequestData;
import org.apache.kafka.common.message.OffsetCommitResponseData;
import org.apache.kafka.common.message.OffsetDeleteRequestData;
import org.apache.kafka.common.message.OffsetDeleteResponseData;
import org.apache.kafka.common.message.ShareGroupHeartbeatRequestData;
import org.apache.kafka.common.message.ShareGroupHeartbeatResponseData;
import org.apache.kafka.common.message.StreamsGroupHeartbeatRequestData;
import org.apache.kafka.common.message.StreamsGroupHeartbeatResponseData;
import org.apache.kafka.common.protocol.ApiKeys;
import org.apache.kafka.common.protocol.Errors;

/** The lines for groups, their members and their offsets. A member's own commits get none. */
final class GroupChanges {
  private static final short OK = Errors.NONE.code();

  private final Resets resets = new Resets();

  void addTo(ChangeLog log) {
    log.add(ApiKeys.JOIN_GROUP, GroupChanges::onJoin);
    log.add(ApiKeys.LEAVE_GROUP, GroupChanges::onLeave);
    log.add(ApiKeys.CONSUMER_GROUP_HEARTBEAT, GroupChanges::onConsumerBeat);
    log.add(ApiKeys.SHARE_GROUP_HEARTBEAT, GroupChanges::onShareBeat);
    log.add(ApiKeys.STREAMS_GROUP_HEARTBEAT, GroupChanges::onStreamsBeat);
    log.add(ApiKeys.DELETE_GROUPS, GroupChanges::onDelete);
    log.add(ApiKeys.OFFSET_COMMIT, this::onCommit);
    log.add(ApiKeys.OFFSET_DELETE, GroupChanges::onDeleteOffsets);
    log.add(ApiKeys.ALTER_SHARE_GROUP_OFFSETS, GroupChanges::onResetShares);
    log.add(ApiKeys.DELETE_SHARE_GROUP_OFFSETS, GroupChanges::onDeleteShares);
  }

  /** Every member joins again in each rebalance, but only a new one comes without an id. */
  private static void onJoin(
      Request<JoinGroupRequestData> request, JoinGroupResponseData response, Lines lines) {
    if (request.body().memberId().isEmpty()
        && (response.errorCode() == OK
            || response.errorCode() == Errors.MEMBER_ID_REQUIRED.code())) {
      lines.add(OK, membership(response.memberId(), "joins", request.body().groupId()));
    }
  }

  private static void onLeave(
      Request<LeaveGroupRequestData> request, LeaveGroupResponseData response, Lines lines) {
    if (response.errorCode() != OK) {
      return;
    }
    for (var member : response.members()) {
      // An operator removes a static member by its instance id alone.
      String id = member.memberId().isEmpty() ? member.groupInstanceId() : member.memberId();
      lines.add(member.errorCode(), membership(id, "leaves", request.body().groupId()));
    }
  }

  private static void onConsumerBeat(
      Request<ConsumerGroupHeartbeatRequestData> request,
      ConsumerGroupHeartbeatResponseData response,
      Lines lines) {
    var beat = request.body();
    onBeat(beat.groupId(), response.memberId(), beat.memberEpoch(), response.errorCode(), lines);
  }

  private static void onShareBeat(
      Request<ShareGroupHeartbeatRequestData> request,
      ShareGroupHeartbeatResponseData response,
      Lines lines) {
    var beat = request.body();
    onBeat(beat.groupId(), beat.memberId(), beat.memberEpoch(), response.errorCode(), lines);
  }

  private static void onStreamsBeat(
      Request<StreamsGroupHeartbeatRequestData> request,
      StreamsGroupHeartbeatResponseData response,
      Lines lines) {
    var beat = request.body();
    onBeat(beat.groupId(), beat.memberId(), beat.memberEpoch(), response.errorCode(), lines);
  }

  private static void onBeat(
      String groupId, String memberId, int epoch, short errorCode, Lines lines) {
    if (epoch <= 0) {
      lines.add(errorCode, membership(memberId, epoch == 0 ? "joins" : "leaves", groupId));
    }
  }

  private static String membership(String memberId, String verb, String groupId) {
    return "Member " + quote(memberId) + " " + verb + " group " + quote(groupId);
  }

  private static void onDelete(
      Request<DeleteGroupsRequestData> request, DeleteGroupsResponseData response, Lines lines) {
    for (var result : response.results()) {
      lines.add(result.errorCode(), "Deleted group " + quote(result.groupId()));
    }
  }

  private void onCommit(
      Request<OffsetCommitRequestData> request, OffsetCommitResponseData response, Lines lines) {
    var commit = request.body();
    if (commit.generationIdOrMemberEpoch() >= 0
        || !resets.isReset(request.connection(), commit.groupId(), System.nanoTime())) {
      return;
    }
    // The handler has given the request's topics both their names and their ids.
    Map<Uuid, String> names = new HashMap<>();
    Map<TopicPartition, Long> asked = new HashMap<>();
    for (var topic : commit.topics()) {
      names.put(topic.topicId(), topic.name());
      for (var each : topic.partitions()) {
        asked.put(new TopicPartition(topic.name(), each.partitionIndex()), each.committedOffset());
      }
    }
    List<String> stored = new ArrayList<>();
    for (var topic : response.topics()) {
      String name = topic.name().isEmpty() ? names.getOrDefault(topic.topicId(), "") : topic.name();
      for (var each : topic.partitions()) {
        if (each.errorCode() == OK) {
          var partition = new TopicPartition(name, each.partitionIndex());
          stored.add(quote(partition + "=" + asked.get(partition)));
        }
      }
    }
    addOffsets("Set", commit.groupId(), stored, lines);
  }

  private static void onDeleteOffsets(
      Request<OffsetDeleteRequestData> request, OffsetDeleteResponseData response, Lines lines) {
    List<String> deleted = new ArrayList<>();
    for (var topic : response.topics()) {
      for (var each : topic.partitions()) {
        if (response.errorCode() == OK && each.errorCode() == OK) {
          deleted.add(partition(topic.name(), each.partitionIndex()));
        }
      }
    }
    addOffsets("Deleted", request.body().groupId(), deleted, lines);
  }

  private static void onResetShares(
      Request<AlterShareGroupOffsetsRequestData> request,
      AlterShareGroupOffsetsResponseData response,
      Lines lines) {
    Map<TopicPartition, Long> asked = new HashMap<>();
    for (var topic : request.body().topics()) {
      for (var each : topic.partitions()) {
        asked.put(new TopicPartition(topic.topicName(), each.partitionIndex()), each.startOffset());
      }
    }
    List<String> stored = new ArrayList<>();
    for (var topic : response.responses()) {
      for (var each : topic.partitions()) {
        if (response.errorCode() == OK && each.errorCode() == OK) {
          var partition = new TopicPartition(topic.topicName(), each.partitionIndex());
          stored.add(quote(partition + "=" + asked.get(partition)));
        }
      }
    }
    addOffsets("Set", request.body().groupId(), stored, lines);
  }

  private static void onDeleteShares(
      Request<DeleteShareGroupOffsetsRequestData> request,
      DeleteShareGroupOffsetsResponseData response,
      Lines lines) {
    List<String> deleted =
        response.responses().stream()
            .filter(topic -> response.errorCode() == OK && topic.errorCode() == OK)
            .map(topic -> quote(topic.topicName()))
            .toList();
    addOffsets("Deleted", request.body().groupId(), deleted, lines);
  }

  private static void addOffsets(String verb, String groupId, List<String> items, Lines lines) {
    if (!items.isEmpty()) {
      lines.add(
          OK,
          verb + " offsets of group " + quote(groupId) + ": " + list(items, Function.identity()));
    }
  }
}
