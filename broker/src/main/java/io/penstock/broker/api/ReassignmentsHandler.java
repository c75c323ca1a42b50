package io.penstock.broker.api;

import io.penstock.broker.metadata.PartitionAdmin;
import io.penstock.broker.metadata.PartitionInfo;
import io.penstock.broker.metadata.TopicInfo;
import io.penstock.broker.network.Request;
import io.penstock.broker.security.Authorizer;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Predicate;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.acl.AclOperation;
import org.apache.kafka.common.errors.InvalidReplicationFactorException;
import org.apache.kafka.common.message.AlterPartitionReassignmentsRequestData;
import org.apache.kafka.common.message.AlterPartitionReassignmentsResponseData;
import org.apache.kafka.common.message.AlterPartitionReassignmentsResponseData.ReassignablePartitionResponse;
import org.apache.kafka.common.message.AlterPartitionReassignmentsResponseData.ReassignableTopicResponse;
import org.apache.kafka.common.message.ListPartitionReassignmentsRequestData;
import org.apache.kafka.common.message.ListPartitionReassignmentsResponseData;
import org.apache.kafka.common.message.ListPartitionReassignmentsResponseData.OngoingPartitionReassignment;
import org.apache.kafka.common.message.ListPartitionReassignmentsResponseData.OngoingTopicReassignment;
import org.jspecify.annotations.Nullable;

/** Starts, cancels and lists moves of partitions between brokers. */
final class ReassignmentsHandler {
  private final PartitionAdmin metadata;
  private final Authorizer authorizer;

  ReassignmentsHandler(PartitionAdmin metadata, Authorizer authorizer) {
    this.metadata = metadata;
    this.authorizer = authorizer;
  }

  CompletableFuture<AlterPartitionReassignmentsResponseData> alter(
      Request<AlterPartitionReassignmentsRequestData> request) {
    authorizer.requireCluster(request.connection(), AclOperation.ALTER);
    AlterPartitionReassignmentsRequestData body = request.body();
    Outcomes.checkChangeCount(
        body.topics().stream().mapToInt(topic -> topic.partitions().size()).sum());
    boolean mayResize = body.allowReplicationFactorChange();
    var response =
        new AlterPartitionReassignmentsResponseData()
            .setAllowReplicationFactorChange(mayResize)
            .setErrorMessage(null);
    List<CompletableFuture<?>> work = new ArrayList<>();
    for (var topic : body.topics()) {
      var results = new ReassignableTopicResponse().setName(topic.name());
      response.responses().add(results);
      for (var partition : topic.partitions()) {
        var name = new TopicPartition(topic.name(), partition.partitionIndex());
        var result = new ReassignablePartitionResponse().setPartitionIndex(name.partition());
        results.partitions().add(result);
        work.add(
            Outcomes.attempt(
                () -> move(name, partition.replicas(), mayResize),
                result::setErrorCode,
                result::setErrorMessage));
      }
    }
    return Outcomes.after(work, response);
  }

  CompletableFuture<ListPartitionReassignmentsResponseData> list(
      Request<ListPartitionReassignmentsRequestData> request) {
    authorizer.requireCluster(request.connection(), AclOperation.DESCRIBE);
    Predicate<TopicPartition> asked = filter(request.body());
    var response = new ListPartitionReassignmentsResponseData().setErrorMessage(null);
    for (TopicInfo topic : metadata.image().topics()) {
      List<OngoingPartitionReassignment> moves =
          topic.partitions().stream()
              .filter(
                  partition ->
                      partition.isReassigning()
                          && asked.test(new TopicPartition(topic.name(), partition.index())))
              .map(
                  partition ->
                      new OngoingPartitionReassignment()
                          .setPartitionIndex(partition.index())
                          .setReplicas(partition.replicas())
                          .setAddingReplicas(partition.adding())
                          .setRemovingReplicas(partition.removing()))
              .toList();
      if (!moves.isEmpty()) {
        response
            .topics()
            .add(new OngoingTopicReassignment().setName(topic.name()).setPartitions(moves));
      }
    }
    return CompletableFuture.completedFuture(response);
  }

  private CompletableFuture<Void> move(
      TopicPartition name, @Nullable List<Integer> replicas, boolean mayResize) {
    if (replicas == null) {
      return metadata.cancelReassignment(name);
    }
    PartitionInfo partition = metadata.image().partition(name);
    if (!mayResize && partition != null && partition.targetReplicas().size() != replicas.size()) {
      throw new InvalidReplicationFactorException(
          "The move would change the replication factor from "
              + partition.targetReplicas().size()
              + " to "
              + replicas.size());
    }
    return metadata.reassign(name, replicas);
  }

  private static Predicate<TopicPartition> filter(ListPartitionReassignmentsRequestData request) {
    if (request.topics() == null) {
      return _ -> true;
    }
    Set<TopicPartition> named = new HashSet<>();
    request
        .topics()
        .forEach(
            topic ->
                topic
                    .partitionIndexes()
                    .forEach(index -> named.add(new TopicPartition(topic.name(), index))));
    return named::contains;
  }
}
