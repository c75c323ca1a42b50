package io.penstock.broker.group;

import io.penstock.broker.config.Settings;
import io.penstock.broker.coordinator.FindCoordinatorApi;
import io.penstock.broker.coordinator.InternalTopic;
import io.penstock.broker.group.MemberCommits.Source;
import io.penstock.broker.metadata.MetadataService;
import io.penstock.broker.metadata.PartitionInfo;
import io.penstock.broker.network.Apis;
import io.penstock.broker.partition.Partitions;
import io.penstock.broker.security.Authorizer;
import io.penstock.broker.share.state.ShareCoordinator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.ApiException;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.requests.FindCoordinatorRequest.CoordinatorType;
import org.apache.kafka.common.requests.TransactionResult;
import org.apache.kafka.common.resource.ResourceType;
import org.apache.kafka.coordinator.common.runtime.CoordinatorRecord;
import org.apache.kafka.coordinator.common.runtime.CoordinatorResult;

/** Coordinates the groups whose partition of the offsets topic this broker leads. */
public final class GroupCoordinator implements MemberCommits, CommittedOffsets, AutoCloseable {
  /** A scrape does without the groups of a partition that is still loading. */
  private static final int SNAPSHOT_PATIENCE_MS = 1000;

  private final MetadataService metadata;
  private final Authorizer authorizer;
  private final ShareCoordinator shares;
  private final InternalTopic topic;
  private final GroupRequests requests;

  /** Close it before the partitions, so that its last writes land. */
  public GroupCoordinator(
      Settings settings,
      MetadataService metadata,
      Partitions partitions,
      Authorizer authorizer,
      ShareCoordinator shares) {
    GroupSettings.check(settings);
    this.metadata = metadata;
    this.authorizer = authorizer;
    this.shares = shares;
    topic = new InternalTopic(metadata, OffsetsTopic.spec(settings));
    requests = new GroupRequests(settings, topic, metadata, partitions, authorizer, shares);
  }

  /** Serves Kafka's group and offset APIs. */
  public void register(Apis apis, FindCoordinatorApi finder) {
    finder.add(CoordinatorType.GROUP, topic, ResourceType.GROUP, Errors.GROUP_AUTHORIZATION_FAILED);
    new ClassicApis(requests).register(apis);
    new HeartbeatApis(metadata, requests, authorizer).register(apis);
    new OffsetWriteApis(requests, authorizer).register(apis);
    new OffsetFetchApi(requests, authorizer).register(apis);
    new GroupAdminApis(requests, authorizer).register(apis);
    new ShareOffsetApis(metadata, requests, authorizer, shares).register(apis);
  }

  /** Where a group's offsets are stored. It creates the offsets topic if no group has yet. */
  public CompletableFuture<TopicPartition> offsetsPartitionOf(String groupId) {
    return topic
        .createIfAbsent()
        .thenApply(
            _ -> {
              PartitionInfo partition = topic.partitionOf(groupId, metadata.image());
              if (partition == null) {
                throw Errors.COORDINATOR_LOAD_IN_PROGRESS.exception();
              }
              return new TopicPartition(topic.name(), partition.index());
            });
  }

  /**
   * Writes a transaction's marker to a partition of the offsets topic, and keeps or drops the
   * offsets that it held. Nothing else may write a marker there. A repeat does no harm.
   *
   * @return completes once the marker is replicated, or fails as a write to a partition would
   */
  public CompletableFuture<Void> completeTransaction(
      int partition,
      long producerId,
      short producerEpoch,
      int coordinatorEpoch,
      TransactionResult result,
      short transactionVersion) {
    var id = new TopicPartition(topic.name(), partition);
    return requests
        .call(
            partition,
            machine ->
                machine
                    .service()
                    .completeTransaction(
                        id,
                        producerId,
                        producerEpoch,
                        coordinatorEpoch,
                        result,
                        transactionVersion))
        .exceptionallyCompose(
            failure ->
                CompletableFuture.failedFuture(
                    switch (Errors.forException(failure)) {
                      case NOT_COORDINATOR,
                          COORDINATOR_NOT_AVAILABLE,
                          COORDINATOR_LOAD_IN_PROGRESS ->
                          Errors.NOT_LEADER_OR_FOLLOWER.exception();
                      default -> failure;
                    }));
  }

  @Override
  public CompletableFuture<Void> attach(MemberIdentity member, Source source) {
    return withSources(member, sources -> sources.attach(member, source));
  }

  @Override
  public CompletableFuture<Void> commit(
      MemberIdentity member, Source source, List<PartitionOffset> offsets) {
    return withSources(member, sources -> sources.commit(member, source, offsets));
  }

  @Override
  public void detach(MemberIdentity member, Source source) {
    var _ =
        requests
            .call(
                member.groupId(),
                machine ->
                    machine.withSources(
                        member.groupId(), sources -> sources.detach(member, source)))
            .whenComplete(
                (_, failure) -> {
                  if (failure != null) {
                    requests.tell(machine -> machine.abandon(member, source, asRefusal(failure)));
                  }
                });
  }

  @Override
  public CompletableFuture<Map<String, Map<TopicPartition, Long>>> snapshot() {
    return GroupRequests.all(
            requests.callEach(GroupMachine::offsets).stream()
                .map(
                    shard ->
                        shard
                            .exceptionally(_ -> Map.of())
                            .completeOnTimeout(
                                Map.of(), SNAPSHOT_PATIENCE_MS, TimeUnit.MILLISECONDS))
                .toList())
        .thenApply(
            shards -> {
              Map<String, Map<TopicPartition, Long>> all = new HashMap<>();
              shards.forEach(all::putAll);
              return all;
            });
  }

  @Override
  public void close() {
    requests.close();
  }

  private CompletableFuture<Void> withSources(
      MemberIdentity member,
      Function<CommitSources, CoordinatorResult<Void, CoordinatorRecord>> operation) {
    return requests
        .call(
            member.groupId(),
            machine -> {
              if (member.generation() < 0) {
                machine.admission().admitGroup(member.groupId());
              }
              return machine.withSources(member.groupId(), operation);
            })
        .exceptionallyCompose(failure -> CompletableFuture.failedFuture(asRefusal(failure)));
  }

  private static ApiException asRefusal(Throwable failure) {
    return GroupRequests.errorOf(failure).exception();
  }
}
