package io.penstock.broker.coordinator;

import io.penstock.broker.config.HostPort;
import io.penstock.broker.metadata.BrokerInfo;
import io.penstock.broker.metadata.ClusterImage;
import io.penstock.broker.metadata.MetadataView;
import io.penstock.broker.metadata.PartitionInfo;
import io.penstock.broker.network.Apis;
import io.penstock.broker.network.Connection;
import io.penstock.broker.network.Request;
import io.penstock.broker.security.Authorizer;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiPredicate;
import org.apache.kafka.common.acl.AclOperation;
import org.apache.kafka.common.message.FindCoordinatorRequestData;
import org.apache.kafka.common.message.FindCoordinatorResponseData;
import org.apache.kafka.common.protocol.ApiKeys;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.requests.FindCoordinatorRequest.CoordinatorType;
import org.apache.kafka.common.resource.ResourceType;
import org.jspecify.annotations.Nullable;

/** Serves FindCoordinator, and creates a coordinator's topic for the first client that asks. */
public final class FindCoordinatorApi {
  private static final int BATCHED_VERSION = 4;

  private record Kind(InternalTopic topic, BiPredicate<Connection, String> allows, Errors denied) {}

  private final MetadataView metadata;
  private final Authorizer authorizer;
  private final Map<Byte, Kind> kinds = new HashMap<>();

  /** Registers the API. Every kind is added before the broker serves. */
  public FindCoordinatorApi(Apis apis, MetadataView metadata, Authorizer authorizer) {
    this.metadata = metadata;
    this.authorizer = authorizer;
    apis.register(ApiKeys.FIND_COORDINATOR, FindCoordinatorRequestData.class, this::find);
  }

  /** Finds keys of a type for those who may describe them, and tells the others {@code denied}. */
  public void add(CoordinatorType type, InternalTopic topic, ResourceType resource, Errors denied) {
    kinds.put(
        type.id(),
        new Kind(
            topic,
            (connection, key) ->
                authorizer.authorize(connection, AclOperation.DESCRIBE, resource, key),
            denied));
  }

  /** Finds keys of a type only for those who may act as brokers. */
  public void addForBrokers(CoordinatorType type, InternalTopic topic) {
    kinds.put(
        type.id(),
        new Kind(
            topic,
            (connection, _) -> authorizer.authorizeCluster(connection, AclOperation.CLUSTER_ACTION),
            Errors.CLUSTER_AUTHORIZATION_FAILED));
  }

  private CompletableFuture<FindCoordinatorResponseData> find(
      Request<FindCoordinatorRequestData> request) {
    if (!metadata.holdsLease(System.nanoTime())) {
      // The answer may be stale, and a client asks again where it is connected, whatever the error.
      request.connection().closeQuietly();
      return CompletableFuture.failedFuture(Errors.COORDINATOR_NOT_AVAILABLE.exception());
    }
    boolean batched = request.version() >= BATCHED_VERSION;
    List<String> keys = batched ? request.body().coordinatorKeys() : List.of(request.body().key());
    Kind kind = kinds.get(request.body().keyType());
    CompletableFuture<?> topicExists =
        kind != null && keys.stream().anyMatch(key -> allows(request, kind, key))
            ? kind.topic().createIfAbsent()
            : CompletableFuture.completedFuture(null);
    return topicExists
        .thenApply(_ -> keys.stream().map(key -> locate(request, kind, key)).toList())
        .thenApply(
            found ->
                batched
                    ? new FindCoordinatorResponseData().setCoordinators(found)
                    : single(found.getFirst()));
  }

  private static boolean allows(Request<?> request, Kind kind, String key) {
    return kind.allows().test(request.connection(), key);
  }

  private FindCoordinatorResponseData.Coordinator locate(
      Request<FindCoordinatorRequestData> request, @Nullable Kind kind, String key) {
    if (kind == null) {
      return refuse(key, Errors.UNSUPPORTED_VERSION)
          .setErrorMessage("Penstock has no coordinator of this kind.");
    }
    if (!allows(request, kind, key)) {
      return refuse(key, kind.denied());
    }
    ClusterImage image = metadata.image();
    PartitionInfo partition = kind.topic().partitionOf(key, image);
    BrokerInfo leader = partition == null ? null : image.broker(partition.leader());
    HostPort address =
        leader == null ? null : leader.endpoints().get(request.connection().listenerName());
    if (leader == null || address == null) {
      return refuse(key, Errors.COORDINATOR_NOT_AVAILABLE);
    }
    return new FindCoordinatorResponseData.Coordinator()
        .setKey(key)
        .setNodeId(leader.id())
        .setHost(address.host())
        .setPort(address.port());
  }

  private static FindCoordinatorResponseData.Coordinator refuse(String key, Errors error) {
    return new FindCoordinatorResponseData.Coordinator()
        .setKey(key)
        .setNodeId(-1)
        .setPort(-1)
        .setErrorCode(error.code())
        .setErrorMessage(error.message());
  }

  private static FindCoordinatorResponseData single(FindCoordinatorResponseData.Coordinator found) {
    return new FindCoordinatorResponseData()
        .setErrorCode(found.errorCode())
        .setErrorMessage(found.errorMessage())
        .setNodeId(found.nodeId())
        .setHost(found.host())
        .setPort(found.port());
  }
}
