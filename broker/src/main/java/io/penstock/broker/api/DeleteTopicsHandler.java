package io.penstock.broker.api;

import io.penstock.broker.metadata.ClusterImage;
import io.penstock.broker.metadata.TopicAdmin;
import io.penstock.broker.metadata.TopicInfo;
import io.penstock.broker.network.ApiHandler;
import io.penstock.broker.network.Connection;
import io.penstock.broker.network.Request;
import io.penstock.broker.quota.ClientQuotas;
import io.penstock.broker.security.Authorizer;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.acl.AclOperation;
import org.apache.kafka.common.errors.InvalidRequestException;
import org.apache.kafka.common.errors.TopicDeletionDisabledException;
import org.apache.kafka.common.message.DeleteTopicsRequestData;
import org.apache.kafka.common.message.DeleteTopicsRequestData.DeleteTopicState;
import org.apache.kafka.common.message.DeleteTopicsResponseData;
import org.apache.kafka.common.message.DeleteTopicsResponseData.DeletableTopicResult;
import org.apache.kafka.common.protocol.Errors;

/** Deletes topics, given by name or by id. */
final class DeleteTopicsHandler implements ApiHandler<DeleteTopicsRequestData> {
  private static final short FIRST_VERSION_WITH_QUOTA_ERROR = 5;
  private static final short FIRST_VERSION_WITH_DISABLED_ERROR = 3;

  private final TopicAdmin metadata;
  private final Authorizer authorizer;
  private final ClientQuotas quotas;
  private final boolean enabled;

  DeleteTopicsHandler(
      TopicAdmin metadata, Authorizer authorizer, ClientQuotas quotas, boolean enabled) {
    this.metadata = metadata;
    this.authorizer = authorizer;
    this.quotas = quotas;
    this.enabled = enabled;
  }

  @Override
  public CompletableFuture<DeleteTopicsResponseData> handle(
      Request<DeleteTopicsRequestData> request) {
    if (!enabled) {
      String reason = ApiSettings.DELETE_TOPICS + " is false";
      throw request.version() < FIRST_VERSION_WITH_DISABLED_ERROR
          ? new InvalidRequestException(reason)
          : new TopicDeletionDisabledException(reason);
    }
    List<DeleteTopicState> topics = new ArrayList<>(request.body().topics());
    request.body().topicNames().forEach(name -> topics.add(new DeleteTopicState().setName(name)));
    Outcomes.checkChangeCount(topics.size());
    Set<DeleteTopicState> repeated = Outcomes.repeated(topics, topic -> topic);
    List<DeletableTopicResult> results = new ArrayList<>();
    var budget = new MutationBudget(quotas, request, FIRST_VERSION_WITH_QUOTA_ERROR);
    List<CompletableFuture<?>> work = new ArrayList<>();
    for (DeleteTopicState topic : new LinkedHashSet<>(topics)) {
      var result = new DeletableTopicResult().setName(topic.name()).setTopicId(topic.topicId());
      results.add(result);
      work.add(
          Outcomes.attempt(
              () -> delete(request.connection(), repeated.contains(topic), budget, result),
              result::setErrorCode,
              result::setErrorMessage));
    }
    var response = new DeleteTopicsResponseData();
    response.responses().addAll(results);
    return Outcomes.after(work, response)
        .thenApply(done -> done.setThrottleTimeMs(budget.throttleMs()));
  }

  private CompletableFuture<?> delete(
      Connection connection, boolean repeated, MutationBudget budget, DeletableTopicResult result) {
    boolean byId = result.name() == null;
    if (repeated || byId == result.topicId().equals(Uuid.ZERO_UUID)) {
      throw new InvalidRequestException("Give each topic once, by its name or by its id");
    }
    ClusterImage image = metadata.image();
    TopicInfo topic = byId ? image.topic(result.topicId()) : image.topic(result.name());
    if (topic == null) {
      if (byId) {
        throw Errors.UNKNOWN_TOPIC_ID.exception();
      }
      boolean mayKnow =
          authorizer.authorizeTopic(connection, AclOperation.DESCRIBE, result.name())
              || authorizer.authorizeCluster(connection, AclOperation.DELETE);
      throw (mayKnow ? Errors.UNKNOWN_TOPIC_OR_PARTITION : Errors.TOPIC_AUTHORIZATION_FAILED)
          .exception();
    }
    if (!authorizer.authorizeCluster(connection, AclOperation.DELETE)
        && !authorizer.authorizeTopic(connection, AclOperation.DELETE, topic.name())) {
      throw Errors.TOPIC_AUTHORIZATION_FAILED.exception();
    }
    result.setName(topic.name()).setTopicId(topic.id());
    if (topic.isInternal()) {
      throw new InvalidRequestException(
          topic.name()
              + (topic.name().equals(TopicInfo.OFFSETS_TOPIC)
                  ? " holds every group's offsets; delete groups instead"
                  : " holds the state of every transaction"));
    }
    return budget.charge(topic.partitions().size(), () -> metadata.deleteTopic(topic.id()));
  }
}
