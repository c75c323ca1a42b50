package io.penstock.broker.api;

import io.penstock.broker.metadata.TopicAdmin;
import io.penstock.broker.metadata.TopicInfo;
import io.penstock.broker.network.ApiHandler;
import io.penstock.broker.network.Request;
import io.penstock.broker.quota.ClientQuotas;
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
  private static final short FIRST_VERSION_WITH_QUOTA_ERROR = 3;

  private final TopicAdmin metadata;
  private final Authorizer authorizer;
  private final ClientQuotas quotas;

  CreatePartitionsHandler(TopicAdmin metadata, Authorizer authorizer, ClientQuotas quotas) {
    this.metadata = metadata;
    this.authorizer = authorizer;
    this.quotas = quotas;
  }

  @Override
  public CompletableFuture<CreatePartitionsResponseData> handle(
      Request<CreatePartitionsRequestData> request) {
    Outcomes.checkChangeCount(request.body().topics().size());
    var response = new CreatePartitionsResponseData();
    Set<String> repeated = Outcomes.repeated(request.body().topics(), CreatePartitionsTopic::name);
    var budget = new MutationBudget(quotas, request, FIRST_VERSION_WITH_QUOTA_ERROR);
    List<CompletableFuture<?>> work = new ArrayList<>();
    for (CreatePartitionsTopic topic : request.body().topics()) {
      var result = new CreatePartitionsTopicResult().setName(topic.name());
      response.results().add(result);
      work.add(
          Outcomes.attempt(
              () -> grow(request, topic, repeated, budget),
              result::setErrorCode,
              result::setErrorMessage));
    }
    return Outcomes.after(work, response)
        .thenApply(done -> done.setThrottleTimeMs(budget.throttleMs()));
  }

  private CompletableFuture<?> grow(
      Request<CreatePartitionsRequestData> request,
      CreatePartitionsTopic topic,
      Set<String> repeated,
      MutationBudget budget) {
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
    boolean validateOnly = request.body().validateOnly();
    TopicInfo known = metadata.image().topic(topic.name());
    long added =
        validateOnly || known == null ? 0 : (long) topic.count() - known.partitions().size();
    return budget.charge(
        added,
        () -> metadata.addPartitions(topic.name(), topic.count(), assignments, validateOnly));
  }
}
