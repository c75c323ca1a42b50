package io.penstock.broker.audit;

import static io.penstock.broker.audit.ClientText.list;
import static io.penstock.broker.audit.ClientText.quote;

import io.penstock.broker.metadata.TopicInfo;
import io.penstock.broker.network.Request;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.apache.kafka.common.ElectionType;
import org.apache.kafka.common.message.AlterPartitionReassignmentsRequestData;
import org.apache.kafka.common.message.AlterPartitionReassignmentsResponseData;
import org.apache.kafka.common.message.CreatePartitionsRequestData;
import org.apache.kafka.common.message.CreatePartitionsResponseData;
import org.apache.kafka.common.message.CreateTopicsRequestData;
import org.apache.kafka.common.message.CreateTopicsResponseData;
import org.apache.kafka.common.message.DeleteRecordsRequestData;
import org.apache.kafka.common.message.DeleteRecordsResponseData;
import org.apache.kafka.common.message.DeleteTopicsRequestData;
import org.apache.kafka.common.message.DeleteTopicsResponseData;
import org.apache.kafka.common.message.ElectLeadersRequestData;
import org.apache.kafka.common.message.ElectLeadersResponseData;
import org.apache.kafka.common.protocol.ApiKeys;

/** The lines for topics and their partitions. */
final class TopicChanges {
  private TopicChanges() {}

  static void addTo(ChangeLog log) {
    log.add(ApiKeys.CREATE_TOPICS, TopicChanges::onCreate);
    log.add(ApiKeys.DELETE_TOPICS, TopicChanges::onDelete);
    log.add(ApiKeys.CREATE_PARTITIONS, TopicChanges::onGrow);
    log.add(ApiKeys.DELETE_RECORDS, TopicChanges::onTrim);
    log.add(ApiKeys.ALTER_PARTITION_REASSIGNMENTS, TopicChanges::onMove);
    log.add(ApiKeys.ELECT_LEADERS, TopicChanges::onElect);
  }

  static String created(TopicInfo topic) {
    int replicas = topic.partitions().getFirst().replicas().size();
    return created(topic.name(), topic.partitions().size(), replicas, topic.configs());
  }

  static String partition(String topic, int index) {
    return quote(topic + "-" + index);
  }

  private static String created(
      String name, int partitions, int replicas, Map<String, String> configs) {
    return "Created topic %s with partitions=%s replicas=%s settings=%s"
        .formatted(
            quote(name),
            partitions > 0 ? partitions : "default",
            replicas > 0 ? replicas : "default",
            list(
                new TreeMap<>(configs).entrySet(),
                config -> quote(config.getKey() + "=" + config.getValue())));
  }

  private static void onCreate(
      Request<CreateTopicsRequestData> request, CreateTopicsResponseData response, Lines lines) {
    if (request.body().validateOnly()) {
      return;
    }
    for (var result : response.topics()) {
      var asked = request.body().topics().find(result.name());
      Map<String, String> configs = new HashMap<>();
      asked.configs().forEach(config -> configs.put(config.name(), config.value()));
      // The response has the numbers only for those who may describe the topic.
      int partitions = Math.max(result.numPartitions(), asked.numPartitions());
      int replicas = Math.max(result.replicationFactor(), asked.replicationFactor());
      if (!asked.assignments().isEmpty()) {
        partitions = asked.assignments().size();
        replicas = asked.assignments().iterator().next().brokerIds().size();
      }
      lines.add(result.errorCode(), created(result.name(), partitions, replicas, configs));
    }
  }

  private static void onDelete(
      Request<DeleteTopicsRequestData> request, DeleteTopicsResponseData response, Lines lines) {
    for (var result : response.responses()) {
      lines.add(result.errorCode(), "Deleted topic " + quote(result.name()));
    }
  }

  private static void onGrow(
      Request<CreatePartitionsRequestData> request,
      CreatePartitionsResponseData response,
      Lines lines) {
    if (request.body().validateOnly()) {
      return;
    }
    for (var result : response.results()) {
      int count = request.body().topics().find(result.name()).count();
      lines.add(
          result.errorCode(), "Grew topic " + quote(result.name()) + " to partitions=" + count);
    }
  }

  private static void onTrim(
      Request<DeleteRecordsRequestData> request, DeleteRecordsResponseData response, Lines lines) {
    for (var topic : response.topics()) {
      for (var result : topic.partitions()) {
        lines.add(
            result.errorCode(),
            "Deleted the records of %s before offset %d"
                .formatted(
                    partition(topic.name(), result.partitionIndex()), result.lowWatermark()));
      }
    }
  }

  private static void onMove(
      Request<AlterPartitionReassignmentsRequestData> request,
      AlterPartitionReassignmentsResponseData response,
      Lines lines) {
    // The response follows the request item by item.
    for (int t = 0; t < response.responses().size(); t++) {
      var topic = response.responses().get(t);
      for (int p = 0; p < topic.partitions().size(); p++) {
        var result = topic.partitions().get(p);
        List<Integer> replicas = request.body().topics().get(t).partitions().get(p).replicas();
        String name = partition(topic.name(), result.partitionIndex());
        lines.add(
            result.errorCode(),
            replicas == null
                ? "Cancelled the move of " + name
                : "Began to move " + name + " to brokers " + list(replicas));
      }
    }
  }

  private static void onElect(
      Request<ElectLeadersRequestData> request, ElectLeadersResponseData response, Lines lines) {
    boolean unclean = request.body().electionType() == ElectionType.UNCLEAN.value;
    for (var topic : response.replicaElectionResults()) {
      for (var result : topic.partitionResult()) {
        lines.add(
            result.errorCode(),
            (unclean ? "Elected an unclean leader of " : "Elected the preferred leader of ")
                + partition(topic.topic(), result.partitionId()));
      }
    }
  }
}
