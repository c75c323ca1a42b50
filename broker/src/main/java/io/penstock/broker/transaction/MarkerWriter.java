package io.penstock.broker.transaction;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.penstock.broker.coordinator.OtherBrokers;
import io.penstock.broker.group.GroupCoordinator;
import io.penstock.broker.metadata.MetadataView;
import io.penstock.broker.metadata.PartitionInfo;
import io.penstock.broker.metadata.TopicInfo;
import io.penstock.broker.network.Request;
import io.penstock.broker.partition.Acks;
import io.penstock.broker.partition.Partition;
import io.penstock.broker.partition.Partitions;
import io.penstock.broker.security.Authorizer;
import io.penstock.link.wire.Call;
import io.penstock.protocol.record.Marker;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.acl.AclOperation;
import org.apache.kafka.common.message.WriteTxnMarkersRequestData;
import org.apache.kafka.common.message.WriteTxnMarkersRequestData.WritableTxnMarker;
import org.apache.kafka.common.message.WriteTxnMarkersRequestData.WritableTxnMarkerTopic;
import org.apache.kafka.common.message.WriteTxnMarkersResponseData;
import org.apache.kafka.common.message.WriteTxnMarkersResponseData.WritableTxnMarkerPartitionResult;
import org.apache.kafka.common.message.WriteTxnMarkersResponseData.WritableTxnMarkerResult;
import org.apache.kafka.common.message.WriteTxnMarkersResponseData.WritableTxnMarkerTopicResult;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.requests.TransactionResult;

/** Takes a marker to its partition: straight to the log, or by WriteTxnMarkers to its leader. */
final class MarkerWriter implements Transactions.Markers {
  private static final int TIMEOUT_MS = 5000;

  private record Due(Marker marker, boolean epochBumped, TopicPartition partition) {}

  private final MetadataView metadata;
  private final Partitions partitions;
  private final GroupCoordinator groups;
  private final Authorizer authorizer;
  private final OtherBrokers.Outbox<Due, Errors> outbox;

  MarkerWriter(
      MetadataView metadata,
      Partitions partitions,
      GroupCoordinator groups,
      Authorizer authorizer,
      OtherBrokers brokers) {
    this.metadata = metadata;
    this.partitions = partitions;
    this.groups = groups;
    this.authorizer = authorizer;
    outbox = brokers.new Outbox<>(MarkerWriter::call);
  }

  @Override
  public CompletableFuture<Errors> write(Marker marker, boolean bumped, TopicPartition partition) {
    // A coordinator adds only the partitions that it knows, and its successor knows no less.
    PartitionInfo info = metadata.image().partition(partition);
    if (info == null) {
      return completedFuture(Errors.NONE); // The topic was deleted.
    }
    return info.leader() == metadata.brokerId()
        ? writeHere(marker, bumped, partition)
        : outbox
            .ask(info.leader(), new Due(marker, bumped, partition))
            .exceptionally(OtherBrokers::errorOf);
  }

  /** Serves another broker's coordinator, or an operator who aborts a transaction by force. */
  CompletableFuture<WriteTxnMarkersResponseData> serve(
      Request<WriteTxnMarkersRequestData> request) {
    if (!authorizer.authorizeCluster(request.connection(), AclOperation.CLUSTER_ACTION)) {
      authorizer.requireCluster(request.connection(), AclOperation.ALTER);
    }
    var response = new WriteTxnMarkersResponseData();
    List<CompletableFuture<?>> writes = new ArrayList<>();
    for (WritableTxnMarker asked : request.body().markers()) {
      var marker =
          new Marker(
              asked.producerId(),
              asked.producerEpoch(),
              asked.coordinatorEpoch(),
              asked.transactionResult());
      boolean bumped = asked.transactionVersion() >= TransactionFormat.BUMPING_VERSION;
      var result = new WritableTxnMarkerResult().setProducerId(asked.producerId());
      response.markers().add(result);
      for (WritableTxnMarkerTopic topic : asked.topics()) {
        var ofTopic = new WritableTxnMarkerTopicResult().setName(topic.name());
        result.topics().add(ofTopic);
        for (int index : topic.partitionIndexes()) {
          var ofPartition = new WritableTxnMarkerPartitionResult().setPartitionIndex(index);
          ofTopic.partitions().add(ofPartition);
          writes.add(
              writeHere(marker, bumped, new TopicPartition(topic.name(), index))
                  .thenAccept(error -> ofPartition.setErrorCode(error.code())));
        }
      }
    }
    return CompletableFuture.allOf(writes.toArray(CompletableFuture<?>[]::new))
        .thenApply(_ -> response);
  }

  private CompletableFuture<Errors> writeHere(Marker marker, boolean bumped, TopicPartition id) {
    if (marker.producerId() < 0 || marker.producerEpoch() < 0) {
      return completedFuture(Errors.INVALID_REQUEST);
    }
    try {
      CompletableFuture<?> written =
          switch (id.topic()) {
            case TopicInfo.TRANSACTIONS_TOPIC, TopicInfo.SHARE_STATE_TOPIC ->
                throw Errors.INVALID_TOPIC_EXCEPTION.exception();
            case TopicInfo.OFFSETS_TOPIC ->
                groups.completeTransaction(
                    id.partition(),
                    marker.producerId(),
                    marker.producerEpoch(),
                    marker.coordinatorEpoch(),
                    TransactionResult.forId(marker.commit()),
                    TransactionFormat.version(bumped));
            default ->
                partitions
                    .get(id)
                    .appendMarker(marker, bumped, Partition.ANY_EPOCH, Acks.ALL, TIMEOUT_MS);
          };
      return written.handle(
          (_, failure) -> failure == null ? Errors.NONE : Errors.forException(failure));
    } catch (RuntimeException e) {
      return completedFuture(Errors.forException(e));
    }
  }

  private static Call<Function<Due, Errors>> call(List<Due> items) {
    record Kind(Marker marker, boolean epochBumped) {}
    Map<Kind, List<TopicPartition>> kinds = new LinkedHashMap<>();
    for (Due due : items) {
      kinds
          .computeIfAbsent(new Kind(due.marker(), due.epochBumped()), _ -> new ArrayList<>())
          .add(due.partition());
    }
    var request = new WriteTxnMarkersRequestData();
    kinds.forEach(
        (kind, targets) -> request.markers().add(encode(kind.marker, kind.epochBumped, targets)));
    var response = new WriteTxnMarkersResponseData();
    return OtherBrokers.call(
        request,
        response,
        _ -> {
          // Results name only a producer, which may have two markers. They come in order.
          Map<Due, Errors> errors = new HashMap<>();
          var results = response.markers().iterator();
          for (Kind kind : kinds.keySet()) {
            for (WritableTxnMarkerTopicResult topic : results.next().topics()) {
              for (WritableTxnMarkerPartitionResult each : topic.partitions()) {
                var partition = new TopicPartition(topic.name(), each.partitionIndex());
                errors.put(
                    new Due(kind.marker, kind.epochBumped, partition),
                    Errors.forCode(each.errorCode()));
              }
            }
          }
          return due -> errors.getOrDefault(due, Errors.NETWORK_EXCEPTION);
        });
  }

  private static WritableTxnMarker encode(
      Marker marker, boolean bumped, List<TopicPartition> targets) {
    var encoded =
        new WritableTxnMarker()
            .setProducerId(marker.producerId())
            .setProducerEpoch(marker.producerEpoch())
            .setCoordinatorEpoch(marker.coordinatorEpoch())
            .setTransactionResult(marker.commit())
            .setTransactionVersion((byte) TransactionFormat.version(bumped));
    TransactionFormat.byTopic(targets)
        .forEach(
            (topic, indexes) ->
                encoded
                    .topics()
                    .add(new WritableTxnMarkerTopic().setName(topic).setPartitionIndexes(indexes)));
    return encoded;
  }
}
