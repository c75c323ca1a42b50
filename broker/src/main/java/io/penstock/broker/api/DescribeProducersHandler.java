package io.penstock.broker.api;

import io.penstock.broker.network.ApiHandler;
import io.penstock.broker.network.Connection;
import io.penstock.broker.network.Request;
import io.penstock.broker.partition.Partition;
import io.penstock.storage.ProducerState;
import java.util.HashSet;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.acl.AclOperation;
import org.apache.kafka.common.message.DescribeProducersRequestData;
import org.apache.kafka.common.message.DescribeProducersRequestData.TopicRequest;
import org.apache.kafka.common.message.DescribeProducersResponseData;
import org.apache.kafka.common.message.DescribeProducersResponseData.PartitionResponse;
import org.apache.kafka.common.message.DescribeProducersResponseData.TopicResponse;
import org.apache.kafka.common.requests.ApiError;

/** Lists the producers that a partition's leader knows, with their open transactions. */
final class DescribeProducersHandler implements ApiHandler<DescribeProducersRequestData> {
  private final PartitionAccess access;
  private final Workers workers;

  DescribeProducersHandler(PartitionAccess access, Workers workers) {
    this.access = access;
    this.workers = workers;
  }

  @Override
  public CompletableFuture<DescribeProducersResponseData> handle(
      Request<DescribeProducersRequestData> request) {
    // A partition may know tens of thousands.
    return workers.submit(request.connection(), () -> describe(request));
  }

  private DescribeProducersResponseData describe(Request<DescribeProducersRequestData> request) {
    var response = new DescribeProducersResponseData();
    Set<TopicPartition> seen = new HashSet<>();
    for (TopicRequest topic : request.body().topics()) {
      var results = new TopicResponse().setName(topic.name());
      response.topics().add(results);
      for (int index : topic.partitionIndexes()) {
        // Or a small request could ask for a reply of any size.
        if (seen.add(new TopicPartition(topic.name(), index))) {
          results.partitions().add(describe(request.connection(), topic.name(), index));
        }
      }
    }
    return response;
  }

  private PartitionResponse describe(Connection connection, String topic, int index) {
    var result = new PartitionResponse().setPartitionIndex(index);
    try {
      Partition partition = access.partition(connection, AclOperation.READ, topic, index);
      partition.requireLeader(Partition.ANY_EPOCH);
      for (ProducerState producer : partition.log().producers()) {
        result
            .activeProducers()
            .add(
                new DescribeProducersResponseData.ProducerState()
                    .setProducerId(producer.producerId())
                    .setProducerEpoch(producer.epoch())
                    .setLastSequence(producer.lastSequence())
                    .setLastTimestamp(producer.lastTimestampMs())
                    .setCoordinatorEpoch(producer.coordinatorEpoch())
                    .setCurrentTxnStartOffset(producer.transactionStartOffset()));
      }
      return result;
    } catch (RuntimeException e) {
      ApiError error = Outcomes.errorOf(e);
      return result.setErrorCode(error.error().code()).setErrorMessage(error.message());
    }
  }
}
