package io.penstock.broker.api;

import io.penstock.broker.network.Request;
import io.penstock.storage.Excerpt;
import org.apache.kafka.common.acl.AclOperation;
import org.apache.kafka.common.message.FetchRequestData;
import org.apache.kafka.common.message.FetchRequestData.FetchPartition;
import org.apache.kafka.common.message.FetchRequestData.FetchTopic;
import org.apache.kafka.common.message.FetchResponseData;
import org.apache.kafka.common.message.FetchResponseData.FetchableTopicResponse;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.record.internal.MemoryRecords;

/**
 * Answers another broker's Fetch for a repair: one partition's intact batches, whatever this
 * replica's role, with the log's end in place of the watermark. It waits for the disk.
 */
final class RepairFetch {
  private RepairFetch() {}

  static FetchResponseData answer(Request<FetchRequestData> request, PartitionAccess access) {
    var topics = request.body().topics();
    FetchResponseData response = new FetchResponseData();
    if (topics.size() != 1 || topics.getFirst().partitions().size() != 1) {
      return response.setErrorCode(Errors.INVALID_REQUEST.code());
    }
    FetchTopic topic = topics.getFirst();
    FetchPartition wanted = topic.partitions().getFirst();
    var result = new FetchResponseData.PartitionData().setPartitionIndex(wanted.partition());
    Excerpt excerpt = Excerpt.NONE;
    try {
      access.require(request.connection(), AclOperation.CLUSTER_ACTION, topic.topic());
      excerpt =
          access.partitions().excerpt(topic.topicId(), wanted.partition(), wanted.fetchOffset());
    } catch (RuntimeException e) {
      result.setErrorCode(Outcomes.errorOf(e).error().code());
    }
    result
        .setLogStartOffset(excerpt.startOffset())
        .setHighWatermark(excerpt.endOffset())
        .setRecords(MemoryRecords.readableRecords(excerpt.batches()));
    var ofTopic = new FetchableTopicResponse().setTopic(topic.topic()).setTopicId(topic.topicId());
    ofTopic.partitions().add(result);
    response.responses().add(ofTopic);
    return response;
  }
}
