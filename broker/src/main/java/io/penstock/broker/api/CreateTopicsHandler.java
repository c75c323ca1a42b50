package io.penstock.broker.api;

import io.penstock.broker.metadata.TopicAdmin;
import io.penstock.broker.metadata.TopicConfig;
import io.penstock.broker.metadata.TopicInfo;
import io.penstock.broker.metadata.TopicSpec;
import io.penstock.broker.network.ApiHandler;
import io.penstock.broker.network.Connection;
import io.penstock.broker.network.Request;
import io.penstock.broker.security.Authorizer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.acl.AclOperation;
import org.apache.kafka.common.errors.InvalidReplicaAssignmentException;
import org.apache.kafka.common.errors.InvalidRequestException;
import org.apache.kafka.common.message.CreateTopicsRequestData;
import org.apache.kafka.common.message.CreateTopicsRequestData.CreatableTopic;
import org.apache.kafka.common.message.CreateTopicsResponseData;
import org.apache.kafka.common.message.CreateTopicsResponseData.CreatableTopicConfigs;
import org.apache.kafka.common.message.CreateTopicsResponseData.CreatableTopicResult;
import org.apache.kafka.common.protocol.Errors;

/** Creates topics. */
final class CreateTopicsHandler implements ApiHandler<CreateTopicsRequestData> {
  private final TopicAdmin metadata;
  private final Authorizer authorizer;

  CreateTopicsHandler(TopicAdmin metadata, Authorizer authorizer) {
    this.metadata = metadata;
    this.authorizer = authorizer;
  }

  @Override
  public CompletableFuture<CreateTopicsResponseData> handle(
      Request<CreateTopicsRequestData> request) {
    Outcomes.checkChangeCount(request.body().topics().size());
    var response = new CreateTopicsResponseData();
    Set<String> repeated = Outcomes.repeated(request.body().topics(), CreatableTopic::name);
    List<CompletableFuture<?>> work = new ArrayList<>();
    for (CreatableTopic topic : request.body().topics()) {
      if (response.topics().find(topic.name()) != null) {
        continue;
      }
      var result = new CreatableTopicResult().setName(topic.name());
      response.topics().add(result);
      work.add(
          Outcomes.attempt(
              () -> create(request, topic, repeated, result),
              result::setErrorCode,
              result::setErrorMessage));
    }
    return Outcomes.after(work, response);
  }

  private CompletableFuture<?> create(
      Request<CreateTopicsRequestData> request,
      CreatableTopic topic,
      Set<String> repeated,
      CreatableTopicResult result) {
    Connection connection = request.connection();
    if (repeated.contains(topic.name())) {
      throw new InvalidRequestException("The request names this topic more than once");
    }
    if (!authorizer.authorizeCluster(connection, AclOperation.CREATE)
        && !authorizer.authorizeTopic(connection, AclOperation.CREATE, topic.name())) {
      throw Errors.TOPIC_AUTHORIZATION_FAILED.exception();
    }
    if (TopicInfo.isInternal(topic.name())) {
      throw new InvalidRequestException("The broker creates " + topic.name() + " itself");
    }
    if (TopicInfo.RESERVED_NAMES.contains(topic.name())) {
      throw new InvalidRequestException("The name " + topic.name() + " is reserved");
    }
    boolean validateOnly = request.body().validateOnly();
    return metadata
        .createTopic(specOf(topic), validateOnly)
        .thenAccept(
            created -> {
              result.setTopicId(validateOnly ? Uuid.ZERO_UUID : created.id());
              describe(connection, created, result);
            });
  }

  private static TopicSpec specOf(CreatableTopic topic) {
    Map<Integer, List<Integer>> assignments = new HashMap<>();
    for (var assignment : topic.assignments()) {
      if (assignments.put(assignment.partitionIndex(), assignment.brokerIds()) != null) {
        throw new InvalidReplicaAssignmentException(
            "Partition " + assignment.partitionIndex() + " is assigned more than once");
      }
    }
    Map<String, String> configs = new HashMap<>();
    topic.configs().forEach(config -> configs.put(config.name(), config.value()));
    TopicConfig.validate(configs);
    return new TopicSpec(
        topic.name(), topic.numPartitions(), topic.replicationFactor(), assignments, configs);
  }

  private void describe(Connection connection, TopicInfo topic, CreatableTopicResult result) {
    if (!authorizer.authorizeTopic(connection, AclOperation.DESCRIBE_CONFIGS, topic.name())) {
      result.setTopicConfigErrorCode(Errors.TOPIC_AUTHORIZATION_FAILED.code());
      return;
    }
    result
        .setNumPartitions(topic.partitions().size())
        .setReplicationFactor((short) topic.partitions().getFirst().replicas().size());
    for (var config : ConfigDescriptions.ofTopic(topic, metadata.topicDefaults())) {
      result
          .configs()
          .add(
              new CreatableTopicConfigs()
                  .setName(config.name())
                  .setValue(config.value())
                  .setConfigSource(config.configSource()));
    }
  }
}
