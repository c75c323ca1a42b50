package io.penstock.broker.api;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.penstock.broker.network.ApiHandler;
import io.penstock.broker.network.Connection;
import io.penstock.broker.network.Request;
import io.penstock.storage.EpochEnd;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.common.acl.AclOperation;
import org.apache.kafka.common.errors.ApiException;
import org.apache.kafka.common.message.OffsetForLeaderEpochRequestData;
import org.apache.kafka.common.message.OffsetForLeaderEpochRequestData.OffsetForLeaderPartition;
import org.apache.kafka.common.message.OffsetForLeaderEpochRequestData.OffsetForLeaderTopic;
import org.apache.kafka.common.message.OffsetForLeaderEpochResponseData;
import org.apache.kafka.common.message.OffsetForLeaderEpochResponseData.EpochEndOffset;
import org.apache.kafka.common.message.OffsetForLeaderEpochResponseData.OffsetForLeaderTopicResult;
import org.apache.kafka.common.protocol.Errors;

/** Says where a leader epoch ends, so that a reader can tell whether its log has diverged. */
final class OffsetForLeaderEpochHandler implements ApiHandler<OffsetForLeaderEpochRequestData> {
  private final PartitionAccess access;

  OffsetForLeaderEpochHandler(PartitionAccess access) {
    this.access = access;
  }

  @Override
  public CompletableFuture<OffsetForLeaderEpochResponseData> handle(
      Request<OffsetForLeaderEpochRequestData> request) {
    Connection connection = request.connection();
    AclOperation right = access.describing(connection);
    var response = new OffsetForLeaderEpochResponseData();
    for (OffsetForLeaderTopic topic : request.body().topics()) {
      var results = new OffsetForLeaderTopicResult().setTopic(topic.topic());
      response.topics().add(results);
      for (OffsetForLeaderPartition wanted : topic.partitions()) {
        var result = new EpochEndOffset().setPartition(wanted.partition());
        results.partitions().add(result);
        try {
          EpochEnd end =
              access
                  .partition(connection, right, topic.topic(), wanted.partition())
                  .reads()
                  .endOfEpoch(wanted.currentLeaderEpoch(), wanted.leaderEpoch());
          result.setLeaderEpoch(end.leaderEpoch()).setEndOffset(end.endOffset());
        } catch (ApiException e) {
          result.setErrorCode(Errors.forException(e).code());
        }
      }
    }
    return completedFuture(response);
  }
}
