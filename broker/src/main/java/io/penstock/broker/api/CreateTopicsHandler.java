package io.penstock.broker.api;

import io.penstock.broker.metadata.TopicAdmin;
import io.penstock.broker.metadata.TopicConfig;
import io.penstock.broker.metadata.TopicInfo;
import io.penstock.broker.metadata.TopicSpec;
import io.penstock.broker.network.ApiHandler;
import io.penstock.broker.network.Connection;
import io.penstock.broker.network.Request;
import io.penstock.broker.quota.ClientQuotas;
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
  private static final short FIRST_VERSION_WITH_QUOTA_ERROR = 6;

  private final TopicAdmin metadata;
  private final Authorizer authorizer;
  private final ClientQuotas quotas;
  private final int defaultPartitions;

  CreateTopicsHandler(
      TopicAdmin metadata, Authorizer authorizer, ClientQuotas quotas, int defaultPartitions) {
    this.metadata = metadata;
    this.authorizer = authorizer;
    this.quotas = quotas;
    this.defaultPartitions = defaultPartitions;
  }

  @Override
  public CompletableFuture<CreateTopicsResponseData> handle(
      Request<CreateTopicsRequestData> request) {
    Outcomes.checkChangeCount(request.body().topics().size());
    var response = new CreateTopicsResponseData();
    Set<String> repeated = Outcomes.repeated(request.body().topics(), CreatableTopic::name);
    var budget = new MutationBudget(quotas, request, FIRST_VERSION_WITH_QUOTA_ERROR);
    List<CompletableFuture<?>> work = new ArrayList<>();
    for (CreatableTopic topic : request.body().topics()) {
      if (response.topics().find(topic.name()) != null) {
        continue;
      }
      var result = new CreatableTopicResult().setName(topic.name());
      response.topics().add(result);
      work.add(
          Outcomes.attempt(
              () -> create(request, topic, repeated, budget, result),
              result::setErrorCode,
              result::setErrorMessage));
    }
    return Outcomes.after(work, response)
        .thenApply(done -> done.setThrottleTimeMs(budget.throttleMs()));
  }

  private CompletableFuture<?> create(
      Request<CreateTopicsRequestData> request,
      CreatableTopic topic,
      Set<String> repeated,
      MutationBudget budget,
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
    TopicSpec spec = specOf(topic);
    boolean free = validateOnly || metadata.image().topic(topic.name()) != null;
    return budget
        .charge(free ? 0 : partitionsOf(spec), () -> metadata.createTopic(spec, validateOnly))
        .thenAccept(
            created -> {
              result.setTopicId(validateOnly ? Uuid.ZERO_UUID : created.id());
              describe(connection, created, result);
            });
  }

  private int partitionsOf(TopicSpec spec) {
    if (!spec.assignments().isEmpty()) {
      return spec.assignments().size();
    }
    return spec.partitions() == TopicSpec.DEFAULT ? defaultPartitions : spec.partitions();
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
