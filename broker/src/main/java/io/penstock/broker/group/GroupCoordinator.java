package io.penstock.broker.group;

import io.penstock.broker.config.Settings;
import io.penstock.broker.coordinator.FindCoordinatorApi;
import io.penstock.broker.coordinator.InternalTopic;
import io.penstock.broker.metadata.MetadataService;
import io.penstock.broker.metadata.TopicSpec;
import io.penstock.broker.network.Apis;
import io.penstock.broker.partition.Partitions;
import io.penstock.broker.security.Authorizer;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.requests.FindCoordinatorRequest.CoordinatorType;
import org.apache.kafka.common.resource.ResourceType;

/** Coordinates the groups whose partition of the offsets topic this broker leads. */
public final class GroupCoordinator implements MemberCommits, CommittedOffsets, AutoCloseable {
  private final MetadataService metadata;
  private final CoordinatorThread thread;
  private final TopicSpec offsetsTopic;

  private GroupCoordinator(Settings settings, MetadataService metadata, Partitions partitions) {
    this.metadata = metadata;
    int timeoutMs = settings.get(GroupSettings.COMMIT_TIMEOUT_MS);
    thread =
        new CoordinatorThread(
            metadata,
            (partition, epoch) -> new PartitionOffsetsLog(partitions, partition, epoch, timeoutMs),
            GroupSettings.limits(settings),
            timeoutMs);
    offsetsTopic = OffsetsTopic.spec(settings);
  }

  /**
   * Starts the coordinator thread. Close it before the partitions, so that its last writes land.
   */
  public static GroupCoordinator start(
      Settings settings, MetadataService metadata, Partitions partitions) {
    GroupCoordinator coordinator = new GroupCoordinator(settings, metadata, partitions);
    metadata.addListener((_, _) -> coordinator.thread.wake());
    coordinator.thread.start();
    return coordinator;
  }

  /** Serves Kafka's group and offset APIs. */
  public void register(Apis apis, FindCoordinatorApi finder, Authorizer authorizer) {
    GroupRequests requests = new GroupRequests(thread, authorizer);
    finder.add(
        CoordinatorType.GROUP,
        new InternalTopic(metadata, offsetsTopic),
        ResourceType.GROUP,
        Errors.GROUP_AUTHORIZATION_FAILED);
    new MembershipApis(requests).register(apis);
    new OffsetWriteApis(metadata, requests, authorizer).register(apis);
    new OffsetFetchApi(metadata, requests, authorizer).register(apis);
    new GroupAdminApis(thread, requests, authorizer).register(apis);
  }

  @Override
  public CompletableFuture<Void> attach(MemberIdentity member, Source source) {
    CompletableFuture<Void> attached = new CompletableFuture<>();
    thread.submit(
        member.groupId(),
        attached,
        (shard, step) -> {
          shard.attach(step, member, source);
          attached.complete(null);
        });
    return attached;
  }

  @Override
  public CompletableFuture<Void> commit(MemberIdentity member, List<PartitionOffset> offsets) {
    CompletableFuture<Void> stored = new CompletableFuture<>();
    thread.submit(
        member.groupId(),
        stored,
        (shard, step) -> {
          shard.commit(step, member, offsets);
          step.acknowledge(stored);
        });
    return stored;
  }

  @Override
  public void detach(MemberIdentity member, Source source) {
    thread.tell(member.groupId(), (shard, step) -> shard.detach(step, member, source));
  }

  @Override
  public CompletableFuture<Map<String, Map<TopicPartition, Long>>> snapshot() {
    return thread
        .askEachShard(true, shard -> shard.offsets.snapshot())
        .thenApply(
            shards -> {
              Map<String, Map<TopicPartition, Long>> all = new HashMap<>();
              shards.forEach(all::putAll);
              return all;
            });
  }

  @Override
  public void close() {
    thread.close();
  }
}
