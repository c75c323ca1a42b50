package io.penstock.broker.group;

import static java.util.Objects.requireNonNull;

import com.yammer.metrics.core.MetricsRegistry;
import io.penstock.broker.config.Settings;
import io.penstock.broker.coordinator.Machine;
import io.penstock.broker.metadata.ClusterImage;
import io.penstock.broker.metadata.MetadataView;
import io.penstock.broker.security.Authorizer;
import io.penstock.broker.share.state.ShareCoordinator;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Properties;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.errors.ApiException;
import org.apache.kafka.common.internals.Plugin;
import org.apache.kafka.common.message.JoinGroupRequestData;
import org.apache.kafka.common.message.JoinGroupResponseData;
import org.apache.kafka.common.message.OffsetFetchRequestData.OffsetFetchRequestGroup;
import org.apache.kafka.common.metrics.Metrics;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.utils.internals.BufferSupplier;
import org.apache.kafka.coordinator.common.runtime.CoordinatorMetrics;
import org.apache.kafka.coordinator.common.runtime.CoordinatorRecord;
import org.apache.kafka.coordinator.common.runtime.CoordinatorResult;
import org.apache.kafka.coordinator.common.runtime.CoordinatorRuntime;
import org.apache.kafka.coordinator.common.runtime.CoordinatorShardBuilder;
import org.apache.kafka.coordinator.common.runtime.CoordinatorTimer;
import org.apache.kafka.coordinator.common.runtime.Deserializer;
import org.apache.kafka.coordinator.common.runtime.Serializer;
import org.apache.kafka.coordinator.group.GroupConfigManager;
import org.apache.kafka.coordinator.group.GroupCoordinatorConfig;
import org.apache.kafka.coordinator.group.GroupCoordinatorService;
import org.apache.kafka.coordinator.group.GroupCoordinatorShard;
import org.apache.kafka.coordinator.group.GroupCoordinatorShard.DeletedTopic;
import org.apache.kafka.coordinator.group.GroupMetadataManager;
import org.apache.kafka.coordinator.group.metrics.GroupCoordinatorMetrics;
import org.apache.kafka.coordinator.group.modern.share.ShareGroup;
import org.apache.kafka.server.util.timer.Timer;
import org.jspecify.annotations.Nullable;

/**
 * Kafka's group coordinator, kept in step with the metadata and with the offset slots. On the
 * coordinator's thread, where operations run in the order in which they are scheduled.
 */
final class GroupMachine implements Machine<GroupCoordinatorShard, CoordinatorRecord> {
  private final MetadataView metadata;
  private final Authorizer authorizer;
  private final Admission admission;
  private final GroupCoordinatorConfig config;
  private final GroupConfigManager groupConfigs;
  private final SharePersister persister;

  /** Registries of its own keep it out of JMX, and apart from other brokers in the process. */
  private final GroupCoordinatorMetrics metrics =
      new GroupCoordinatorMetrics(new MetricsRegistry(), new Metrics());

  private final GroupRecords records = new GroupRecords(this::onTopicRead);
  private final Map<TopicPartition, GroupMetadataManager> shards = new HashMap<>();
  private final Map<TopicPartition, CommitSources> sources = new HashMap<>();

  /** Topics that loads have found in groups, and that may have been deleted while nobody led. */
  private final Map<Uuid, String> loadedTopics = new HashMap<>();

  private final Map<TopicPartition, GroupMetadataManager> loading = new HashMap<>();
  private final Map<TopicPartition, Integer> leaderEpochs = new HashMap<>();
  private @Nullable CoordinatorRuntime<GroupCoordinatorShard, CoordinatorRecord> runtime;
  private @Nullable GroupCoordinatorService service;
  private TopicsView topics;

  GroupMachine(
      Settings settings, MetadataView metadata, Authorizer authorizer, ShareCoordinator shares) {
    this.metadata = metadata;
    this.authorizer = authorizer;
    admission = new Admission(settings, shards.values());
    config = GroupConfigs.forBroker(settings);
    groupConfigs = new GroupConfigManager(config, GroupConfigs.forShares(settings));
    persister =
        new SharePersister(shares, this::sharePartitions, id -> partitionOf(id).partition());
    topics = new TopicsView(metadata.image());
    followConfigs(Map.of(), topics.cluster().groupConfigs());
  }

  GroupCoordinatorService service() {
    return requireNonNull(service);
  }

  CoordinatorRuntime<GroupCoordinatorShard, CoordinatorRecord> runtime() {
    return requireNonNull(runtime);
  }

  Admission admission() {
    return admission;
  }

  SharePersister persister() {
    return persister;
  }

  /** The metadata that an operation scheduled now will see. */
  ClusterImage image() {
    return topics.cluster();
  }

  /** Passes on what has changed in the metadata, and deletes the offsets of deleted topics. */
  void followImage() {
    ClusterImage next = metadata.image();
    if (next.version() == topics.version()) {
      return;
    }
    TopicsView.Changes changes = topics.changesTo(next);
    List<DeletedTopic> deleted =
        changes.deletedTopicIds().stream()
            .map(id -> new DeletedTopic(id, requireNonNull(image().topic(id)).name()))
            .toList();
    followConfigs(image().groupConfigs(), next.groupConfigs());
    topics = new TopicsView(next);
    if (!changes.isEmpty()) {
      runtime().onMetadataUpdate(changes, topics);
    }
    shards.keySet().forEach(id -> deleteOffsets(id, deleted));
  }

  /** Sends on a classic member's join, which may end its group's generation. */
  CompletableFuture<JoinGroupResponseData> join(Caller caller, JoinGroupRequestData join) {
    String groupId = join.groupId();
    admission.admitJoin(join);
    var reply = service().joinGroup(caller, join, BufferSupplier.NO_CACHING);
    var _ =
        runtime()
            .scheduleReadOperation("joined", partitionOf(groupId), (_, _) -> true)
            .whenComplete((_, _) -> admission.onJoinRan(groupId));
    reviewSources(groupId, null);
    return reply;
  }

  /** Schedules an operation on a group's shard. Any thread. */
  <T> CompletableFuture<T> write(
      String groupId,
      Function<GroupCoordinatorShard, CoordinatorResult<T, CoordinatorRecord>> operation) {
    return runtime().scheduleWriteOperation("write", partitionOf(groupId), operation::apply);
  }

  /** The partitions that a share group has a state in, by topic. Any thread. */
  CompletableFuture<Map<Uuid, Set<Integer>>> sharePartitions(String groupId) {
    return write(
        groupId,
        shard ->
            new CoordinatorResult<>(List.of(), shard.initializedShareGroupPartitions(groupId)));
  }

  /** Whether a share group's member has less than it will be assigned shortly. */
  CompletableFuture<Boolean> awaitsAssignment(String groupId, String memberId) {
    TopicPartition id = partitionOf(groupId);
    return runtime()
        .scheduleReadOperation(
            "awaits-assignment",
            id,
            (_, _) ->
                requireNonNull(shards.get(id)).maybeGroup(groupId, Long.MAX_VALUE)
                        instanceof ShareGroup group
                    && group.hasMember(memberId)
                    && (group.assignmentEpoch() < group.groupEpoch()
                        || lacksATopic(group, memberId)));
  }

  /** Whether it is a share group with members. Kafka logs its refusal to delete one as an error. */
  boolean hasWorkers(String groupId) {
    GroupMetadataManager groups = requireNonNull(shards.get(partitionOf(groupId)));
    return groups.maybeGroup(groupId, Long.MAX_VALUE) instanceof ShareGroup group
        && !group.isEmpty();
  }

  /** Schedules an operation on a group's offset slots. */
  CompletableFuture<Void> withSources(
      String groupId,
      Function<CommitSources, CoordinatorResult<Void, CoordinatorRecord>> operation) {
    TopicPartition id = partitionOf(groupId);
    return runtime()
        .scheduleWriteOperation(
            "offset-slots", id, _ -> operation.apply(requireNonNull(sources.get(id))));
  }

  /** Ends a source whose last commits could not be stored, if it is still attached. */
  void abandon(MemberIdentity member, MemberCommits.Source source, ApiException reason) {
    sources.values().forEach(each -> each.abandon(member, source, reason));
  }

  /** To follow any operation that may take a member's, or with null anyone's, right to commit. */
  void reviewSources(String groupId, @Nullable String memberId) {
    // Each source hears of a failure to store its last commits.
    var _ = withSources(groupId, slots -> slots.review(groupId, memberId));
  }

  /** To precede a member's commit by request. */
  void supersedeSources(String groupId, @Nullable String memberId, int epoch) {
    var _ = withSources(groupId, slots -> slots.supersede(groupId, memberId, epoch));
  }

  /** The offsets of one shard's groups, as of its watermark. */
  CompletableFuture<Map<String, Map<TopicPartition, Long>>> offsets(TopicPartition id) {
    return runtime()
        .scheduleReadOperation(
            "offsets",
            id,
            (shard, watermark) -> {
              Map<String, Map<TopicPartition, Long>> all = new HashMap<>();
              for (String groupId : requireNonNull(shards.get(id)).groupIds(watermark)) {
                var everything = new OffsetFetchRequestGroup().setGroupId(groupId).setTopics(null);
                for (var topic : shard.fetchOffsets(everything, watermark).topics()) {
                  for (var partition : topic.partitions()) {
                    all.computeIfAbsent(groupId, _ -> new HashMap<>())
                        .put(
                            new TopicPartition(topic.name(), partition.partitionIndex()),
                            partition.committedOffset());
                  }
                }
              }
              return all;
            });
  }

  TopicPartition partitionOf(String groupId) {
    return new TopicPartition(OffsetsTopic.NAME, service().partitionFor(groupId));
  }

  @Override
  public void onStart(
      CoordinatorRuntime<GroupCoordinatorShard, CoordinatorRecord> started, Timer timer) {
    runtime = started;
    service = KafkaInternals.newService(config, started, metrics, groupConfigs, persister, timer);
    service.startup(() -> requireNonNull(image().topic(OffsetsTopic.NAME)).partitions().size());
    started.onMetadataUpdate(topics.emptyDelta(), topics);
  }

  @Override
  public CoordinatorShardBuilder<GroupCoordinatorShard, CoordinatorRecord> newShard() {
    return new ShardBuilder()
        .withAuthorizerPlugin(
            Optional.of(Plugin.wrapInstance(new Caller.Permissions(authorizer), null, Map::of)));
  }

  @Override
  public Serializer<CoordinatorRecord> serializer() {
    return records;
  }

  @Override
  public Deserializer<CoordinatorRecord> deserializer() {
    return records;
  }

  @Override
  public CoordinatorMetrics metrics() {
    return metrics;
  }

  @Override
  public void onElected(TopicPartition id, int leaderEpoch) {
    leaderEpochs.put(id, leaderEpoch);
  }

  @Override
  public void restore(
      TopicPartition id, CoordinatorRecord record, Consumer<CoordinatorRecord> replay) {
    KindChanges.replay(requireNonNull(loading.get(id)), record, replay);
  }

  @Override
  public void onLoaded(TopicPartition id) {
    GroupMetadataManager groups = requireNonNull(loading.get(id));
    shards.put(id, groups);
    persister.onLoaded(id.partition(), requireNonNull(leaderEpochs.get(id)));
    sources.put(id, new CommitSources(groups));
    followImage();
    List<DeletedTopic> deleted = new ArrayList<>();
    loadedTopics.forEach(
        (topicId, name) -> {
          if (!topicId.equals(Uuid.ZERO_UUID) && image().topic(topicId) == null) {
            deleted.add(new DeletedTopic(topicId, name));
          }
        });
    deleteOffsets(id, deleted);
    endLoad(id);
  }

  @Override
  public void onUnloaded(TopicPartition id) {
    endLoad(id);
    shards.remove(id);
    CommitSources slots = sources.remove(id);
    if (slots != null) {
      slots.abandonAll(Errors.NOT_COORDINATOR.exception());
    }
  }

  @Override
  public void onStop() {
    metrics.close();
  }

  @SuppressWarnings("ReferenceEquality") // Images share what has not changed.
  private void followConfigs(
      Map<String, Map<String, String>> old, Map<String, Map<String, String>> current) {
    if (old == current) {
      return;
    }
    Stream.concat(old.keySet().stream(), current.keySet().stream())
        .filter(groupId -> old.get(groupId) != current.get(groupId))
        .forEach(
            groupId -> {
              Properties configs = new Properties();
              configs.putAll(current.getOrDefault(groupId, Map.of()));
              groupConfigs.updateGroupConfig(groupId, configs);
            });
  }

  /** Whether a topic that the member subscribes to exists, and is assigned to nobody. */
  private boolean lacksATopic(ShareGroup group, String memberId) {
    return group.getOrMaybeCreateMember(memberId, false).subscribedTopicNames().stream()
        .map(image()::topic)
        .anyMatch(
            topic -> topic != null && !group.invertedTargetAssignment().containsKey(topic.id()));
  }

  private void onTopicRead(Uuid topicId, String name) {
    loadedTopics.put(topicId, name);
  }

  private void endLoad(TopicPartition id) {
    loading.remove(id);
    if (loading.isEmpty()) {
      loadedTopics.clear();
    }
  }

  /** If this fails, fetches still hide the offsets, and the next load tries again. */
  private void deleteOffsets(TopicPartition id, List<DeletedTopic> deleted) {
    if (!deleted.isEmpty()) {
      var _ =
          runtime()
              .scheduleWriteOperation(
                  "topics-deleted", id, shard -> shard.onTopicsDeleted(deleted));
      Set<Uuid> topicIds = deleted.stream().map(DeletedTopic::id).collect(Collectors.toSet());
      var _ =
          runtime()
              .scheduleWriteOperation(
                  "topics-deleted", id, shard -> shard.maybeCleanupShareGroupState(topicIds));
    }
  }

  private final class ShardBuilder extends GroupCoordinatorShard.Builder {
    private @Nullable TopicPartition id;
    private @Nullable GroupCoordinatorShard shard;

    ShardBuilder() {
      super(config, groupConfigs);
    }

    @Override
    public CoordinatorShardBuilder<GroupCoordinatorShard, CoordinatorRecord> withTopicPartition(
        TopicPartition partition) {
      id = partition;
      return super.withTopicPartition(partition);
    }

    @Override
    public CoordinatorShardBuilder<GroupCoordinatorShard, CoordinatorRecord> withTimer(
        CoordinatorTimer<CoordinatorRecord> timer) {
      return super.withTimer(new WatchedTimer(timer, metadata::lapsedNs, this::onTimeout));
    }

    @Override
    public GroupCoordinatorShard build() {
      shard = super.build();
      loading.put(requireNonNull(id), KafkaInternals.groupsOf(shard));
      return shard;
    }

    private CoordinatorResult<Void, CoordinatorRecord> onTimeout(
        String key, CoordinatorTimer.TimeoutOperation<CoordinatorRecord> work) {
      if (key.equals(OffsetRetention.TIMER)) {
        List<CoordinatorRecord> tombstones = work.generateRecords().records();
        return new CoordinatorResult<>(
            Expiries.ofRetention(
                OffsetRetention.spareFreshOffsets(
                    tombstones, requireNonNull(shard), config.offsetsRetentionMs())),
            /* isAtomic= */ false);
      }
      // A timer that can remove a member has the group's id in its key.
      for (String groupId : requireNonNull(sources.get(id)).groupIds()) {
        if (key.contains(groupId)) {
          reviewSources(groupId, null);
        }
      }
      return Expiries.run(key, work, requireNonNull(shards.get(id)));
    }
  }
}
