package io.penstock.systemtest.contract;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.List;
import org.apache.kafka.common.TopicIdPartition;
import org.apache.kafka.common.message.DescribeGroupsRequestData;
import org.apache.kafka.common.message.DescribeGroupsResponseData;
import org.apache.kafka.common.message.DescribeGroupsResponseData.DescribedGroup;
import org.apache.kafka.common.message.HeartbeatRequestData;
import org.apache.kafka.common.message.HeartbeatResponseData;
import org.apache.kafka.common.message.JoinGroupRequestData;
import org.apache.kafka.common.message.JoinGroupRequestData.JoinGroupRequestProtocol;
import org.apache.kafka.common.message.JoinGroupResponseData;
import org.apache.kafka.common.message.LeaveGroupRequestData;
import org.apache.kafka.common.message.LeaveGroupResponseData;
import org.apache.kafka.common.message.OffsetCommitRequestData;
import org.apache.kafka.common.message.OffsetCommitRequestData.OffsetCommitRequestPartition;
import org.apache.kafka.common.message.OffsetCommitRequestData.OffsetCommitRequestTopic;
import org.apache.kafka.common.message.OffsetCommitResponseData;
import org.apache.kafka.common.message.OffsetFetchRequestData;
import org.apache.kafka.common.message.OffsetFetchRequestData.OffsetFetchRequestGroup;
import org.apache.kafka.common.message.OffsetFetchRequestData.OffsetFetchRequestTopics;
import org.apache.kafka.common.message.OffsetFetchResponseData;
import org.apache.kafka.common.message.OffsetFetchResponseData.OffsetFetchResponsePartitions;
import org.apache.kafka.common.message.SyncGroupRequestData;
import org.apache.kafka.common.message.SyncGroupRequestData.SyncGroupRequestAssignment;
import org.apache.kafka.common.message.SyncGroupResponseData;
import org.apache.kafka.common.protocol.ApiKeys;
import org.apache.kafka.common.protocol.ApiMessage;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.requests.LeaveGroupResponse;
import org.apache.kafka.common.requests.OffsetFetchRequest;
import org.apache.kafka.common.requests.OffsetFetchResponse;

/** A group member on a connection of its own. It speaks each API at the version nearest to one. */
final class RawMember {
  final RawClient raw;
  String id = "";
  String instanceId;
  int generation = -1;
  int sessionMs = 60_000;
  String protocol = "only";

  private final String group;
  private final int nearVersion;

  RawMember(RawClient raw, String group, int nearVersion) {
    this.raw = raw;
    this.group = group;
    this.nearVersion = nearVersion;
  }

  int version(ApiKeys api) {
    return Math.clamp(nearVersion, api.oldestVersion(), api.latestVersion(false));
  }

  <T extends ApiMessage> T call(ApiMessage request, Class<T> response) {
    return raw.call(request, version(ApiKeys.forId(request.apiKey())), response);
  }

  /** Joins, first fetching an id if the broker asks for that. */
  JoinGroupResponseData join() {
    JoinGroupResponseData response = joinOnce();
    return response.errorCode() == Errors.MEMBER_ID_REQUIRED.code() ? joinOnce() : response;
  }

  JoinGroupResponseData joinOnce() {
    JoinGroupRequestData request =
        new JoinGroupRequestData()
            .setGroupId(group)
            .setMemberId(id)
            .setGroupInstanceId(instanceId)
            .setProtocolType("raw")
            .setSessionTimeoutMs(sessionMs)
            .setRebalanceTimeoutMs(600_000);
    request
        .protocols()
        .add(
            new JoinGroupRequestProtocol()
                .setName(protocol)
                .setMetadata("subscription".getBytes(UTF_8)));
    JoinGroupResponseData response = call(request, JoinGroupResponseData.class);
    id = response.memberId();
    generation = response.generationId();
    return response;
  }

  SyncGroupResponseData sync() {
    return call(
        new SyncGroupRequestData()
            .setGroupId(group)
            .setMemberId(id)
            .setGroupInstanceId(instanceId)
            .setGenerationId(generation)
            .setProtocolType("raw")
            .setProtocolName(protocol)
            .setAssignments(
                List.of(
                    new SyncGroupRequestAssignment()
                        .setMemberId(id)
                        .setAssignment("assignment".getBytes(UTF_8)))),
        SyncGroupResponseData.class);
  }

  Errors heartbeat() {
    var request =
        new HeartbeatRequestData()
            .setGroupId(group)
            .setMemberId(id)
            .setGroupInstanceId(instanceId)
            .setGenerationId(generation);
    return Errors.forCode(call(request, HeartbeatResponseData.class).errorCode());
  }

  Errors leave() {
    LeaveGroupRequestData request = new LeaveGroupRequestData().setGroupId(group);
    if (version(ApiKeys.LEAVE_GROUP) < 3) {
      request.setMemberId(id);
    } else {
      request.members().add(new LeaveGroupRequestData.MemberIdentity().setMemberId(id));
    }
    return new LeaveGroupResponse(call(request, LeaveGroupResponseData.class)).error();
  }

  Errors commit(TopicIdPartition partition, long offset) {
    var topic =
        new OffsetCommitRequestTopic()
            .setName(partition.topic())
            .setTopicId(partition.topicId())
            .setPartitions(
                List.of(
                    new OffsetCommitRequestPartition()
                        .setPartitionIndex(partition.partition())
                        .setCommittedOffset(offset)
                        .setCommittedLeaderEpoch(7)
                        .setCommittedMetadata(null)));
    var request =
        new OffsetCommitRequestData()
            .setGroupId(group)
            .setMemberId(id)
            .setGenerationIdOrMemberEpoch(generation)
            .setTopics(List.of(topic));
    return Errors.forCode(
        call(request, OffsetCommitResponseData.class)
            .topics()
            .getFirst()
            .partitions()
            .getFirst()
            .errorCode());
  }

  OffsetFetchResponsePartitions committed(TopicIdPartition partition) {
    short version = (short) version(ApiKeys.OFFSET_FETCH);
    var topic =
        new OffsetFetchRequestTopics()
            .setName(partition.topic())
            .setTopicId(partition.topicId())
            .setPartitionIndexes(List.of(partition.partition()));
    var request =
        new OffsetFetchRequestData()
            .setGroups(
                List.of(new OffsetFetchRequestGroup().setGroupId(group).setTopics(List.of(topic))));
    var response =
        call(
            OffsetFetchRequest.Builder.forTopicIdsOrNames(request, false).build(version).data(),
            OffsetFetchResponseData.class);
    return new OffsetFetchResponse(response, version)
        .group(group)
        .topics()
        .getFirst()
        .partitions()
        .getFirst();
  }

  DescribedGroup describe() {
    return call(
            new DescribeGroupsRequestData().setGroups(List.of(group)),
            DescribeGroupsResponseData.class)
        .groups()
        .getFirst();
  }
}
