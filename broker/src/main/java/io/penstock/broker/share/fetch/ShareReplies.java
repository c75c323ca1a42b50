package io.penstock.broker.share.fetch;

import io.penstock.broker.api.PartitionAccess;
import io.penstock.broker.api.PartitionAccess.LeaderHint;
import io.penstock.broker.network.Connection;
import io.penstock.broker.network.FileSlice;
import io.penstock.broker.share.Deal;
import io.penstock.broker.share.fetch.Round.Outcome;
import io.penstock.storage.log.Log;
import io.penstock.storage.segment.LogSlice;
import io.penstock.storage.segment.Segment;
import java.util.Map;
import java.util.Optional;
import org.apache.kafka.common.Node;
import org.apache.kafka.common.errors.ApiException;
import org.apache.kafka.common.message.ShareAcknowledgeResponseData;
import org.apache.kafka.common.message.ShareAcknowledgeResponseData.ShareAcknowledgeTopicResponse;
import org.apache.kafka.common.message.ShareFetchResponseData;
import org.apache.kafka.common.message.ShareFetchResponseData.AcquiredRecords;
import org.apache.kafka.common.message.ShareFetchResponseData.ShareFetchableTopicResponse;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.record.internal.MemoryRecords;
import org.jspecify.annotations.Nullable;

/** Turns the outcomes of a round into Kafka's responses. */
record ShareReplies(PartitionAccess access, Connection connection) {

  ShareFetchResponseData fetched(Map<SeatKey, Outcome> outcomes) {
    var response = new ShareFetchResponseData();
    outcomes.forEach(
        (key, outcome) -> {
          ShareFetchableTopicResponse topic = response.responses().find(key.topicId());
          if (topic == null) {
            topic = new ShareFetchableTopicResponse().setTopicId(key.topicId());
            response.responses().add(topic);
          }
          topic.partitions().add(fetched(key, outcome, response));
        });
    return response;
  }

  ShareAcknowledgeResponseData acknowledged(Map<SeatKey, Outcome> outcomes) {
    var response = new ShareAcknowledgeResponseData();
    outcomes.forEach(
        (key, outcome) -> {
          ShareAcknowledgeTopicResponse topic = response.responses().find(key.topicId());
          if (topic == null) {
            topic = new ShareAcknowledgeTopicResponse().setTopicId(key.topicId());
            response.responses().add(topic);
          }
          topic.partitions().add(acknowledged(key, outcome.answerError, response));
        });
    return response;
  }

  private ShareFetchResponseData.PartitionData fetched(
      SeatKey key, Outcome outcome, ShareFetchResponseData response) {
    var data =
        new ShareFetchResponseData.PartitionData()
            .setPartitionIndex(key.partition())
            .setAcknowledgeErrorCode(errorOf(outcome.answerError).code())
            .setAcknowledgeErrorMessage(messageOf(outcome.answerError))
            .setRecords(MemoryRecords.EMPTY);
    data.currentLeader().setLeaderId(-1).setLeaderEpoch(-1);
    ApiException failure = outcome.fetchError;
    if (failure == null && outcome.seat != null && outcome.deal != null) {
      try {
        addRecords(data, outcome.seat, outcome.deal);
      } catch (ApiException e) {
        failure = e;
      }
    }
    data.setErrorCode(errorOf(failure).code()).setErrorMessage(messageOf(failure));
    hint(key, failure)
        .ifPresent(
            hint -> {
              Node node = hint.node();
              data.currentLeader().setLeaderId(node.id()).setLeaderEpoch(hint.leaderEpoch());
              if (response.nodeEndpoints().find(node.id()) == null) {
                var endpoint = new ShareFetchResponseData.NodeEndpoint().setNodeId(node.id());
                endpoint.setHost(node.host()).setPort(node.port()).setRack(node.rack());
                response.nodeEndpoints().add(endpoint);
              }
            });
    return data;
  }

  private ShareAcknowledgeResponseData.PartitionData acknowledged(
      SeatKey key, @Nullable ApiException failure, ShareAcknowledgeResponseData response) {
    var data =
        new ShareAcknowledgeResponseData.PartitionData()
            .setPartitionIndex(key.partition())
            .setErrorCode(errorOf(failure).code())
            .setErrorMessage(messageOf(failure));
    data.currentLeader().setLeaderId(-1).setLeaderEpoch(-1);
    hint(key, failure)
        .ifPresent(
            hint -> {
              Node node = hint.node();
              data.currentLeader().setLeaderId(node.id()).setLeaderEpoch(hint.leaderEpoch());
              if (response.nodeEndpoints().find(node.id()) == null) {
                var endpoint = new ShareAcknowledgeResponseData.NodeEndpoint().setNodeId(node.id());
                endpoint.setHost(node.host()).setPort(node.port()).setRack(node.rack());
                response.nodeEndpoints().add(endpoint);
              }
            });
    return data;
  }

  /** A client calls an offset without a record a gap, so it gets all of a deal's bytes or none. */
  private static void addRecords(
      ShareFetchResponseData.PartitionData data, SessionSeat seat, Deal deal) {
    FileSlice records = null;
    try {
      records = open(seat.partition.log(), deal);
    } finally {
      if (records == null) {
        seat.partition.agent().post(() -> seat.giveBack(deal));
      }
    }
    if (records != null) {
      data.setRecords(records);
      for (int i = 0; i < deal.runCount(); i++) {
        Deal.Run run = deal.run(i);
        data.acquiredRecords()
            .add(
                new AcquiredRecords()
                    .setFirstOffset(run.firstOffset())
                    .setLastOffset(run.lastOffset())
                    .setDeliveryCount((short) run.deliveryCount()));
      }
    }
  }

  /** The bytes of a deal, unless its segment has been replaced or deleted since. */
  private static @Nullable FileSlice open(Log log, Deal deal) {
    Segment segment = log.retainSegment(deal.segmentBaseOffset());
    if (segment == null) {
      return null;
    }
    var slice = new LogSlice(segment, deal.run(0).position(), deal.spanBytes(), -1);
    FileSlice records = null;
    try {
      if (segment.baseOffset() == deal.segmentBaseOffset()
          && log.generation() == deal.generation()) {
        records = new FileSlice(slice.channel(), slice.position(), slice.sizeBytes(), slice::close);
      }
      return records;
    } finally {
      if (records == null) {
        slice.close();
      }
    }
  }

  private Optional<LeaderHint> hint(SeatKey key, @Nullable ApiException failure) {
    return access.hint(connection, errorOf(failure), key.topicId(), key.partition());
  }

  /** Clients know nothing of the epochs of stored state, and try again where the leader is. */
  private static Errors errorOf(@Nullable ApiException failure) {
    Errors error = failure == null ? Errors.NONE : Errors.forException(failure);
    return error == Errors.FENCED_STATE_EPOCH || error == Errors.FENCED_LEADER_EPOCH
        ? Errors.NOT_LEADER_OR_FOLLOWER
        : error;
  }

  private static @Nullable String messageOf(@Nullable ApiException failure) {
    return failure == null ? null : failure.getMessage();
  }
}
