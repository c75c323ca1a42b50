package io.penstock.broker.group;

import io.penstock.broker.config.HostPort;
import io.penstock.broker.metadata.BrokerInfo;
import io.penstock.broker.metadata.ClusterImage;
import io.penstock.broker.metadata.PartitionInfo;
import io.penstock.broker.metadata.TopicAdmin;
import io.penstock.broker.metadata.TopicSpec;
import io.penstock.broker.network.Apis;
import io.penstock.broker.network.Request;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.common.acl.AclOperation;
import org.apache.kafka.common.message.FindCoordinatorRequestData;
import org.apache.kafka.common.message.FindCoordinatorResponseData;
import org.apache.kafka.common.message.FindCoordinatorResponseData.Coordinator;
import org.apache.kafka.common.protocol.ApiKeys;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.requests.FindCoordinatorRequest.CoordinatorType;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Serves FindCoordinator, and creates the offsets topic for the first group that asks. */
final class FindCoordinatorApi {
  private static final Logger LOG = LoggerFactory.getLogger(FindCoordinatorApi.class);
  private static final int BATCHED_VERSION = 4;

  private final TopicAdmin metadata;
  private final GroupRequests requests;
  private final TopicSpec offsetsTopic;

  private CompletableFuture<?> creation = CompletableFuture.completedFuture(null);

  FindCoordinatorApi(TopicAdmin metadata, GroupRequests requests, TopicSpec offsetsTopic) {
    this.metadata = metadata;
    this.requests = requests;
    this.offsetsTopic = offsetsTopic;
  }

  void register(Apis apis) {
    apis.register(ApiKeys.FIND_COORDINATOR, FindCoordinatorRequestData.class, this::find);
  }

  private CompletableFuture<FindCoordinatorResponseData> find(
      Request<FindCoordinatorRequestData> request) {
    boolean batched = request.version() >= BATCHED_VERSION;
    List<String> keys = batched ? request.body().coordinatorKeys() : List.of(request.body().key());
    boolean needsTopic =
        metadata.image().topic(OffsetsTopic.NAME) == null
            && request.body().keyType() == CoordinatorType.GROUP.id()
            && keys.stream().anyMatch(key -> requests.allows(request, AclOperation.DESCRIBE, key));
    return (needsTopic ? createTopic() : CompletableFuture.completedFuture(null))
        .thenApply(_ -> keys.stream().map(key -> locate(request, key)).toList())
        .thenApply(
            found ->
                batched
                    ? new FindCoordinatorResponseData().setCoordinators(found)
                    : single(found.getFirst()));
  }

  /** Shares one attempt among all who ask meanwhile. If it fails they find no topic, and retry. */
  private synchronized CompletableFuture<?> createTopic() {
    if (creation.isDone()) {
      creation =
          metadata
              .createTopic(offsetsTopic, false)
              .whenComplete(
                  (_, failure) -> {
                    if (failure != null
                        && Errors.forException(failure) != Errors.TOPIC_ALREADY_EXISTS) {
                      LOG.warn(
                          "Could not create {}, so no group can start: {}",
                          OffsetsTopic.NAME,
                          failure.toString());
                    }
                  })
              .handle((_, _) -> true);
    }
    return creation;
  }

  private Coordinator locate(Request<FindCoordinatorRequestData> request, String key) {
    byte type = request.body().keyType();
    if (type == CoordinatorType.TRANSACTION.id()) {
      return refuse(
          key,
          Errors.UNSUPPORTED_VERSION,
          "Penstock does not support transactions. Remove transactional.id.");
    }
    if (type != CoordinatorType.GROUP.id()) {
      return refuse(key, Errors.UNSUPPORTED_VERSION, "Penstock coordinates only consumer groups.");
    }
    if (!requests.allows(request, AclOperation.DESCRIBE, key)) {
      return refuse(
          key, Errors.GROUP_AUTHORIZATION_FAILED, Errors.GROUP_AUTHORIZATION_FAILED.message());
    }
    ClusterImage image = metadata.image();
    PartitionInfo partition = OffsetsTopic.partitionOf(key, image);
    BrokerInfo leader = partition == null ? null : image.broker(partition.leader());
    HostPort address =
        leader == null ? null : leader.endpoints().get(request.connection().listenerName());
    if (leader == null || address == null) {
      return refuse(
          key, Errors.COORDINATOR_NOT_AVAILABLE, Errors.COORDINATOR_NOT_AVAILABLE.message());
    }
    return new Coordinator()
        .setKey(key)
        .setNodeId(leader.id())
        .setHost(address.host())
        .setPort(address.port());
  }

  private static Coordinator refuse(String key, Errors error, String message) {
    return new Coordinator()
        .setKey(key)
        .setNodeId(-1)
        .setPort(-1)
        .setErrorCode(error.code())
        .setErrorMessage(message);
  }

  private static FindCoordinatorResponseData single(Coordinator found) {
    return new FindCoordinatorResponseData()
        .setErrorCode(found.errorCode())
        .setErrorMessage(found.errorMessage())
        .setNodeId(found.nodeId())
        .setHost(found.host())
        .setPort(found.port());
  }
}
