package io.penstock.broker.api;

import io.penstock.broker.network.ApiHandler;
import io.penstock.broker.network.Connection;
import io.penstock.broker.network.Request;
import io.penstock.broker.partition.Partition;
import io.penstock.broker.partition.ReadLimit;
import io.penstock.protocol.record.Batch;
import io.penstock.storage.TimedOffset;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.apache.kafka.common.acl.AclOperation;
import org.apache.kafka.common.message.ListOffsetsRequestData;
import org.apache.kafka.common.message.ListOffsetsRequestData.ListOffsetsPartition;
import org.apache.kafka.common.message.ListOffsetsRequestData.ListOffsetsTopic;
import org.apache.kafka.common.message.ListOffsetsResponseData;
import org.apache.kafka.common.message.ListOffsetsResponseData.ListOffsetsPartitionResponse;
import org.apache.kafka.common.message.ListOffsetsResponseData.ListOffsetsTopicResponse;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.requests.ListOffsetsRequest;

/** Finds a partition's first or last offset, or the offset at a time. */
final class ListOffsetsHandler implements ApiHandler<ListOffsetsRequestData> {
  private static final short FIRST_VERSION_WITH_EPOCHS = 4;
  private static final short FIRST_VERSION_WITH_OFFSET_NOT_AVAILABLE = 5;
  private static final Map<Long, Integer> FIRST_VERSION_OF_CODE =
      Map.of(
          ListOffsetsRequest.LATEST_TIMESTAMP, 1,
          ListOffsetsRequest.EARLIEST_TIMESTAMP, 1,
          ListOffsetsRequest.MAX_TIMESTAMP, 7,
          ListOffsetsRequest.EARLIEST_LOCAL_TIMESTAMP, 8,
          ListOffsetsRequest.LATEST_TIERED_TIMESTAMP, 9,
          ListOffsetsRequest.EARLIEST_PENDING_UPLOAD_TIMESTAMP, 11);

  private final PartitionAccess access;
  private final Workers workers;

  ListOffsetsHandler(PartitionAccess access, Workers workers) {
    this.access = access;
    this.workers = workers;
  }

  @Override
  public CompletableFuture<ListOffsetsResponseData> handle(
      Request<ListOffsetsRequestData> request) {
    var response = new ListOffsetsResponseData();
    List<CompletableFuture<?>> work = new ArrayList<>();
    for (ListOffsetsTopic topic : request.body().topics()) {
      var results = new ListOffsetsTopicResponse().setName(topic.name());
      response.topics().add(results);
      Set<Integer> repeated =
          Outcomes.repeated(topic.partitions(), ListOffsetsPartition::partitionIndex);
      for (ListOffsetsPartition wanted : topic.partitions()) {
        var result = new ListOffsetsPartitionResponse().setPartitionIndex(wanted.partitionIndex());
        results.partitions().add(result);
        Supplier<?> lookUp = () -> lookUp(request, topic.name(), wanted, result);
        if (repeated.contains(wanted.partitionIndex())) {
          result.setErrorCode(Errors.INVALID_REQUEST.code());
        } else if (wanted.timestamp() >= 0
            || wanted.timestamp() == ListOffsetsRequest.MAX_TIMESTAMP) {
          // A search by time reads and decompresses batches.
          work.add(workers.submit(request.connection(), lookUp));
        } else {
          lookUp(request, topic.name(), wanted, result);
        }
      }
    }
    return Outcomes.after(work, response);
  }

  private ListOffsetsPartitionResponse lookUp(
      Request<ListOffsetsRequestData> request,
      String topic,
      ListOffsetsPartition wanted,
      ListOffsetsPartitionResponse result) {
    try {
      find(request, topic, wanted)
          .ifPresent(
              found ->
                  result
                      .setOffset(found.offset())
                      .setTimestamp(found.timestamp())
                      .setLeaderEpoch(
                          request.version() < FIRST_VERSION_WITH_EPOCHS
                              ? Batch.NO_LEADER_EPOCH
                              : found.leaderEpoch()));
      return result;
    } catch (RuntimeException e) {
      Errors error = Outcomes.errorOf(e).error();
      boolean tooOld =
          error == Errors.OFFSET_NOT_AVAILABLE
              && request.version() < FIRST_VERSION_WITH_OFFSET_NOT_AVAILABLE;
      return result.setErrorCode((tooOld ? Errors.LEADER_NOT_AVAILABLE : error).code());
    }
  }

  private Optional<TimedOffset> find(
      Request<ListOffsetsRequestData> request, String topic, ListOffsetsPartition wanted) {
    Connection connection = request.connection();
    boolean follower = request.body().replicaId() >= 0;
    AclOperation right = follower ? access.describing(connection) : AclOperation.DESCRIBE;
    Partition partition = access.partition(connection, right, topic, wanted.partitionIndex());
    long timestamp = wanted.timestamp();
    if (timestamp < 0
        && request.version() < FIRST_VERSION_OF_CODE.getOrDefault(timestamp, Integer.MAX_VALUE)) {
      throw Errors.UNSUPPORTED_VERSION.exception();
    }
    return partition
        .reads()
        .listOffset(
            wanted.currentLeaderEpoch(),
            timestamp,
            ReadLimit.of(request.body().replicaId(), request.body().isolationLevel()));
  }
}
