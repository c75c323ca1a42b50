package io.penstock.broker.api;

import io.penstock.broker.metadata.TopicAdmin;
import io.penstock.broker.metadata.TopicInfo;
import io.penstock.broker.network.ApiHandler;
import io.penstock.broker.network.Request;
import io.penstock.broker.security.Authorizer;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.common.acl.AclOperation;
import org.apache.kafka.common.errors.InvalidRequestException;
import org.apache.kafka.common.message.CreatePartitionsRequestData;
import org.apache.kafka.common.message.CreatePartitionsRequestData.CreatePartitionsAssignment;
import org.apache.kafka.common.message.CreatePartitionsRequestData.CreatePartitionsTopic;
import org.apache.kafka.common.message.CreatePartitionsResponseData;
import org.apache.kafka.common.message.CreatePartitionsResponseData.CreatePartitionsTopicResult;
import org.apache.kafka.common.protocol.Errors;

/** Adds partitions to topics. */
final class CreatePartitionsHandler implements ApiHandler<CreatePartitionsRequestData> {
  private final TopicAdmin metadata;
  private final Authorizer authorizer;

  CreatePartitionsHandler(TopicAdmin metadata, Authorizer authorizer) {
    this.metadata = metadata;
    this.authorizer = authorizer;
  }

  @Override
  public CompletableFuture<CreatePartitionsResponseData> handle(
      Request<CreatePartitionsRequestData> request) {
    Outcomes.checkChangeCount(request.body().topics().size());
    var response = new CreatePartitionsResponseData();
    Set<String> repeated = Outcomes.repeated(request.body().topics(), CreatePartitionsTopic::name);
    List<CompletableFuture<?>> work = new ArrayList<>();
    for (CreatePartitionsTopic topic : request.body().topics()) {
      var result = new CreatePartitionsTopicResult().setName(topic.name());
      response.results().add(result);
      work.add(
          Outcomes.attempt(
              () -> grow(request, topic, repeated), result::setErrorCode, result::setErrorMessage));
    }
    return Outcomes.after(work, response);
  }

  private CompletableFuture<?> grow(
      Request<CreatePartitionsRequestData> request,
      CreatePartitionsTopic topic,
      Set<String> repeated) {
    if (repeated.contains(topic.name())) {
      throw new InvalidRequestException("The request names this topic more than once");
    }
    if (!authorizer.authorizeTopic(request.connection(), AclOperation.ALTER, topic.name())) {
      throw Errors.TOPIC_AUTHORIZATION_FAILED.exception();
    }
    if (TopicInfo.isInternal(topic.name())) {
      throw new InvalidRequestException(
          "More partitions in " + topic.name() + " would part its keys from their state");
    }
    List<List<Integer>> assignments =
        topic.assignments() == null
            ? List.of()
            : topic.assignments().stream().map(CreatePartitionsAssignment::brokerIds).toList();
    return metadata.addPartitions(
        topic.name(), topic.count(), assignments, request.body().validateOnly());
  }
}
