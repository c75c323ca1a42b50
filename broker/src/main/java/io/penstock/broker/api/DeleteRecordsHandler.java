package io.penstock.broker.api;

import io.penstock.broker.metadata.TopicInfo;
import io.penstock.broker.network.ApiHandler;
import io.penstock.broker.network.Connection;
import io.penstock.broker.network.Request;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.common.acl.AclOperation;
import org.apache.kafka.common.errors.InvalidTopicException;
import org.apache.kafka.common.message.DeleteRecordsRequestData;
import org.apache.kafka.common.message.DeleteRecordsRequestData.DeleteRecordsPartition;
import org.apache.kafka.common.message.DeleteRecordsRequestData.DeleteRecordsTopic;
import org.apache.kafka.common.message.DeleteRecordsResponseData;
import org.apache.kafka.common.message.DeleteRecordsResponseData.DeleteRecordsPartitionResult;
import org.apache.kafka.common.message.DeleteRecordsResponseData.DeleteRecordsTopicResult;
import org.apache.kafka.common.requests.DeleteRecordsResponse;

/** Moves the start of partitions forward. */
final class DeleteRecordsHandler implements ApiHandler<DeleteRecordsRequestData> {
  private final PartitionAccess access;

  DeleteRecordsHandler(PartitionAccess access) {
    this.access = access;
  }

  @Override
  public CompletableFuture<DeleteRecordsResponseData> handle(
      Request<DeleteRecordsRequestData> request) {
    var response = new DeleteRecordsResponseData();
    List<CompletableFuture<?>> work = new ArrayList<>();
    for (DeleteRecordsTopic topic : request.body().topics()) {
      var results = new DeleteRecordsTopicResult().setName(topic.name());
      response.topics().add(results);
      for (DeleteRecordsPartition wanted : topic.partitions()) {
        if (results.partitions().find(wanted.partitionIndex()) != null) {
          continue;
        }
        var result =
            new DeleteRecordsPartitionResult()
                .setPartitionIndex(wanted.partitionIndex())
                .setLowWatermark(DeleteRecordsResponse.INVALID_LOW_WATERMARK);
        results.partitions().add(result);
        work.add(
            Outcomes.attempt(
                    () ->
                        delete(request.connection(), topic.name(), wanted)
                            .thenAccept(result::setLowWatermark))
                .thenAccept(error -> result.setErrorCode(error.error().code())));
      }
    }
    return Outcomes.after(work, response);
  }

  private CompletableFuture<Long> delete(
      Connection connection, String name, DeleteRecordsPartition wanted) {
    TopicInfo topic = access.topic(connection, AclOperation.DELETE, name);
    if (topic.isInternal()) {
      throw new InvalidTopicException("Only the broker deletes from " + name);
    }
    return access.partition(topic, wanted.partitionIndex()).deleteRecords(wanted.offset());
  }
}
