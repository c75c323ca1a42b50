package io.penstock.broker.api;

import io.penstock.broker.metadata.PartitionAdmin;
import io.penstock.broker.metadata.PartitionInfo;
import io.penstock.broker.metadata.TopicInfo;
import io.penstock.broker.network.ApiHandler;
import io.penstock.broker.network.Request;
import io.penstock.broker.security.Authorizer;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.common.ElectionType;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.acl.AclOperation;
import org.apache.kafka.common.errors.InvalidRequestException;
import org.apache.kafka.common.message.ElectLeadersRequestData;
import org.apache.kafka.common.message.ElectLeadersResponseData;
import org.apache.kafka.common.message.ElectLeadersResponseData.PartitionResult;
import org.apache.kafka.common.message.ElectLeadersResponseData.ReplicaElectionResult;

/** Elects preferred leaders, or on an operator's word, unclean ones. */
final class ElectLeadersHandler implements ApiHandler<ElectLeadersRequestData> {
  private final PartitionAdmin metadata;
  private final Authorizer authorizer;

  ElectLeadersHandler(PartitionAdmin metadata, Authorizer authorizer) {
    this.metadata = metadata;
    this.authorizer = authorizer;
  }

  @Override
  public CompletableFuture<ElectLeadersResponseData> handle(
      Request<ElectLeadersRequestData> request) {
    authorizer.requireCluster(request.connection(), AclOperation.ALTER);
    ElectionType type = typeOf(request.body().electionType());
    Map<String, List<Integer>> asked =
        request.body().topicPartitions() == null ? needing(type) : named(request.body());
    var response = new ElectLeadersResponseData();
    List<CompletableFuture<?>> work = new ArrayList<>();
    asked.forEach(
        (topic, indexes) -> {
          var results = new ReplicaElectionResult().setTopic(topic);
          response.replicaElectionResults().add(results);
          for (int index : indexes) {
            var result = new PartitionResult().setPartitionId(index);
            results.partitionResult().add(result);
            work.add(
                Outcomes.attempt(
                    () -> metadata.electLeader(new TopicPartition(topic, index), type),
                    result::setErrorCode,
                    result::setErrorMessage));
          }
        });
    return Outcomes.after(work, response);
  }

  /** Asked about every partition, Kafka leaves out those that need no election. */
  private Map<String, List<Integer>> needing(ElectionType type) {
    Map<String, List<Integer>> needing = new LinkedHashMap<>();
    for (TopicInfo topic : metadata.image().topics()) {
      for (PartitionInfo partition : topic.partitions()) {
        if (type == ElectionType.PREFERRED
            ? partition.leader() != partition.replicas().getFirst()
            : !partition.hasLeader()) {
          needing.computeIfAbsent(topic.name(), _ -> new ArrayList<>()).add(partition.index());
        }
      }
    }
    return needing;
  }

  private static Map<String, List<Integer>> named(ElectLeadersRequestData request) {
    Outcomes.checkChangeCount(
        request.topicPartitions().stream().mapToInt(topic -> topic.partitions().size()).sum());
    Map<String, List<Integer>> named = new LinkedHashMap<>();
    request
        .topicPartitions()
        .forEach(
            topic ->
                named
                    .computeIfAbsent(topic.topic(), _ -> new ArrayList<>())
                    .addAll(topic.partitions()));
    return named;
  }

  private static ElectionType typeOf(byte code) {
    try {
      return ElectionType.valueOf(code);
    } catch (IllegalArgumentException e) {
      throw new InvalidRequestException("Unknown election type " + code, e);
    }
  }
}
