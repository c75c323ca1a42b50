package io.penstock.broker.group;

import io.penstock.broker.metadata.TopicInfo;
import io.penstock.broker.network.Apis;
import io.penstock.broker.network.Request;
import io.penstock.broker.security.Authorizer;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.acl.AclOperation;
import org.apache.kafka.common.message.OffsetCommitRequestData;
import org.apache.kafka.common.message.OffsetCommitResponseData;
import org.apache.kafka.common.message.OffsetDeleteRequestData;
import org.apache.kafka.common.message.OffsetDeleteResponseData;
import org.apache.kafka.common.message.TxnOffsetCommitRequestData;
import org.apache.kafka.common.message.TxnOffsetCommitResponseData;
import org.apache.kafka.common.protocol.ApiKeys;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.requests.OffsetCommitRequest;
import org.apache.kafka.common.requests.OffsetCommitResponse;
import org.apache.kafka.common.requests.OffsetDeleteResponse;
import org.apache.kafka.common.requests.TxnOffsetCommitResponse;
import org.apache.kafka.common.resource.ResourceType;
import org.apache.kafka.common.utils.internals.BufferSupplier;
import org.jspecify.annotations.Nullable;

/**
 * Serves OffsetCommit, TxnOffsetCommit and OffsetDelete. Topics are looked up on the coordinator's
 * thread, so no offset is stored behind the back of a topic's deletion.
 */
final class OffsetWriteApis {
  private static final int TOPIC_ID_VERSION = 10;

  /** Keeps the time of expiry from overflowing. */
  private static final long MAX_RETENTION_MS = Long.MAX_VALUE / 2;

  private final GroupRequests requests;
  private final Authorizer authorizer;

  OffsetWriteApis(GroupRequests requests, Authorizer authorizer) {
    this.requests = requests;
    this.authorizer = authorizer;
  }

  void register(Apis apis) {
    apis.register(ApiKeys.OFFSET_COMMIT, OffsetCommitRequestData.class, this::commit)
        .register(
            ApiKeys.TXN_OFFSET_COMMIT, TxnOffsetCommitRequestData.class, this::commitInTransaction)
        .register(ApiKeys.OFFSET_DELETE, OffsetDeleteRequestData.class, this::delete);
  }

  private CompletableFuture<OffsetCommitResponseData> commit(
      Request<OffsetCommitRequestData> request) {
    return requests.call(
        request, AclOperation.READ, request.body().groupId(), machine -> commit(machine, request));
  }

  private CompletableFuture<OffsetCommitResponseData> commit(
      GroupMachine machine, Request<OffsetCommitRequestData> request) {
    OffsetCommitRequestData body = request.body();
    boolean byId = request.version() >= TOPIC_ID_VERSION;
    var response = OffsetCommitResponse.newBuilder(byId);
    for (var asked : body.topics()) {
      Target target = resolve(machine, request, byId ? asked.topicId() : null, asked.name());
      asked.setName(target.name()).setTopicId(target.id());
      asked
          .partitions()
          .removeIf(
              partition ->
                  target.refuses(
                      partition.partitionIndex(),
                      error ->
                          response.addPartition(
                              target.id(), target.name(), partition.partitionIndex(), error)));
    }
    body.topics().removeIf(topic -> topic.partitions().isEmpty());
    if (body.topics().isEmpty()) {
      return CompletableFuture.completedFuture(response.build().data());
    }
    if (body.retentionTimeMs() != OffsetCommitRequest.DEFAULT_RETENTION_TIME) {
      body.setRetentionTimeMs(Math.clamp(body.retentionTimeMs(), 0, MAX_RETENTION_MS));
    }
    int epoch = body.generationIdOrMemberEpoch();
    if (epoch < 0) {
      machine.admission().admitGroup(body.groupId());
    }
    machine.supersedeSources(body.groupId(), body.memberId(), epoch);
    return machine
        .service()
        .commitOffsets(new Caller(request), body, BufferSupplier.NO_CACHING)
        .thenApply(stored -> response.merge(stored).build().data());
  }

  private CompletableFuture<TxnOffsetCommitResponseData> commitInTransaction(
      Request<TxnOffsetCommitRequestData> request) {
    TxnOffsetCommitRequestData body = request.body();
    if (!authorizer.authorize(
        request.connection(),
        AclOperation.WRITE,
        ResourceType.TRANSACTIONAL_ID,
        body.transactionalId())) {
      throw Errors.TRANSACTIONAL_ID_AUTHORIZATION_FAILED.exception();
    }
    return requests.call(
        request,
        AclOperation.READ,
        body.groupId(),
        machine -> commitInTransaction(machine, request));
  }

  private CompletableFuture<TxnOffsetCommitResponseData> commitInTransaction(
      GroupMachine machine, Request<TxnOffsetCommitRequestData> request) {
    TxnOffsetCommitRequestData body = request.body();
    GroupRequests.requireSecondLevel(machine.image(), "Transactions");
    boolean byId = TxnOffsetCommitResponse.useTopicIds(request.version());
    var response = TxnOffsetCommitResponse.newBuilder(byId);
    for (var asked : body.topics()) {
      Target target = resolve(machine, request, byId ? asked.topicId() : null, asked.name());
      asked.setName(target.name()).setTopicId(target.id());
      asked
          .partitions()
          .removeIf(
              partition ->
                  target.refuses(
                      partition.partitionIndex(),
                      error ->
                          response.addPartition(
                              target.id(), target.name(), partition.partitionIndex(), error)));
    }
    body.topics().removeIf(topic -> topic.partitions().isEmpty());
    if (body.topics().isEmpty()) {
      return CompletableFuture.completedFuture(response.build().data());
    }
    machine.admission().admitGroup(body.groupId());
    // The member does not hear of this commit, so the slots of its present epoch end too. A late
    // sweep would undo it, and a commit that repeats a slot's offset would count as stored.
    // A commit that names no member may be for any.
    String memberId = body.memberId().isEmpty() ? null : body.memberId();
    machine.supersedeSources(
        body.groupId(),
        memberId,
        memberId == null ? Integer.MAX_VALUE : body.generationIdOrMemberEpoch() + 1);
    return machine
        .service()
        .commitTransactionalOffsets(new Caller(request), body, BufferSupplier.NO_CACHING)
        .thenApply(stored -> response.merge(stored).build().data());
  }

  private CompletableFuture<OffsetDeleteResponseData> delete(
      Request<OffsetDeleteRequestData> request) {
    String groupId = request.body().groupId();
    return (groupId.isEmpty()
            ? CompletableFuture.<OffsetDeleteResponseData>failedFuture(
                Errors.INVALID_GROUP_ID.exception())
            : requests.call(
                request, AclOperation.DELETE, groupId, machine -> delete(machine, request)))
        .exceptionally(
            failure ->
                new OffsetDeleteResponseData().setErrorCode(Errors.forException(failure).code()));
  }

  private CompletableFuture<OffsetDeleteResponseData> delete(
      GroupMachine machine, Request<OffsetDeleteRequestData> request) {
    var response = new OffsetDeleteResponse.Builder();
    for (var asked : request.body().topics()) {
      Target target = resolve(machine, request, null, asked.name());
      asked
          .partitions()
          .removeIf(
              partition ->
                  target.refuses(
                      partition.partitionIndex(),
                      error ->
                          response.addPartition(target.name(), partition.partitionIndex(), error)));
    }
    return machine
        .service()
        .deleteOffsets(new Caller(request), request.body(), BufferSupplier.NO_CACHING)
        .thenApply(deleted -> response.merge(deleted).build().data());
  }

  /** A topic that a request names, or why the client may have none of its partitions. */
  private record Target(Uuid id, String name, int partitionCount, Errors error) {
    boolean refuses(int index, Consumer<Errors> why) {
      boolean refused = index < 0 || index >= partitionCount;
      if (refused) {
        why.accept(error);
      }
      return refused;
    }
  }

  /** Authorization comes first, so that the answer does not reveal which topics exist. */
  private Target resolve(GroupMachine machine, Request<?> request, @Nullable Uuid id, String name) {
    TopicInfo topic = id == null ? machine.image().topic(name) : machine.image().topic(id);
    if (id != null && topic == null) {
      return new Target(id, name, 0, Errors.UNKNOWN_TOPIC_ID);
    }
    Uuid knownId = topic == null ? Uuid.ZERO_UUID : topic.id();
    String knownName = topic == null ? name : topic.name();
    return authorizer.authorizeTopic(request.connection(), AclOperation.READ, knownName)
        ? new Target(
            knownId,
            knownName,
            topic == null ? 0 : topic.partitions().size(),
            Errors.UNKNOWN_TOPIC_OR_PARTITION)
        : new Target(knownId, knownName, 0, Errors.TOPIC_AUTHORIZATION_FAILED);
  }
}
