package io.penstock.broker.group;

import io.penstock.broker.share.state.ShareCoordinator;
import io.penstock.broker.share.state.ShareKey;
import io.penstock.broker.share.state.ShareState;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import java.util.function.LongFunction;
import java.util.function.ToIntFunction;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.server.share.persister.DeleteShareGroupStateParameters;
import org.apache.kafka.server.share.persister.DeleteShareGroupStateResult;
import org.apache.kafka.server.share.persister.GroupTopicPartitionData;
import org.apache.kafka.server.share.persister.InitializeShareGroupStateParameters;
import org.apache.kafka.server.share.persister.InitializeShareGroupStateResult;
import org.apache.kafka.server.share.persister.NoOpStatePersister;
import org.apache.kafka.server.share.persister.PartitionErrorData;
import org.apache.kafka.server.share.persister.PartitionFactory;
import org.apache.kafka.server.share.persister.PartitionIdData;
import org.apache.kafka.server.share.persister.TopicData;

/**
 * Makes, resets and deletes the states of share-partitions, in the order in which their group's
 * coordinator has decided that. Kafka's coordinator asks for nothing else, since {@link
 * ShareOffsetApis} serves operators. Any thread.
 */
final class SharePersister extends NoOpStatePersister {
  /** The next heartbeat after a failure tries again, and waiting members send ten a second. */
  private static final int FAILURE_PAUSE_MS = 5000;

  private final ShareCoordinator states;
  private final Function<String, CompletableFuture<Map<Uuid, Set<Integer>>>> partitionsOfGroup;
  private final ToIntFunction<String> homeOfGroup;

  /**
   * By partition of the offsets topic: its leader epoch, above a count. So they outgrow any that an
   * earlier coordinator gave.
   */
  private final Map<Integer, Long> serials = new HashMap<>();

  /** The last change of each group that has one under way. */
  private final Map<String, CompletableFuture<?>> changing = new ConcurrentHashMap<>();

  SharePersister(
      ShareCoordinator states,
      Function<String, CompletableFuture<Map<Uuid, Set<Integer>>>> partitionsOfGroup,
      ToIntFunction<String> homeOfGroup) {
    this.states = states;
    this.partitionsOfGroup = partitionsOfGroup;
    this.homeOfGroup = homeOfGroup;
  }

  /** A partition of the offsets topic is loaded, and no write of an earlier term can succeed. */
  synchronized void onLoaded(int partition, int leaderEpoch) {
    serials.merge(partition, (long) leaderEpoch << Integer.SIZE, Math::max);
  }

  /**
   * A partition that is added to one of the group's topics begins at 0, so that nothing in it is
   * missed. Kafka's coordinator asks the same when it merely tries again for a new topic, which
   * would deliver that topic's whole past. So its start offsets are not used.
   */
  @Override
  public CompletableFuture<InitializeShareGroupStateResult> initializeState(
      InitializeShareGroupStateParameters request) {
    var asked = request.groupTopicPartitionData();
    return inTurn(asked.groupId(), serial -> create(asked, serial))
        .thenApply(
            topics -> new InitializeShareGroupStateResult.Builder().setTopicsData(topics).build())
        .exceptionallyComposeAsync(
            CompletableFuture::failedFuture,
            CompletableFuture.delayedExecutor(FAILURE_PAUSE_MS, TimeUnit.MILLISECONDS));
  }

  @Override
  public CompletableFuture<DeleteShareGroupStateResult> deleteState(
      DeleteShareGroupStateParameters request) {
    var asked = request.groupTopicPartitionData();
    return inTurn(asked.groupId(), serial -> each(asked, key -> states.delete(key, serial)))
        .thenApply(
            topics -> new DeleteShareGroupStateResult.Builder().setTopicsData(topics).build());
  }

  CompletableFuture<Void> reset(String groupId, Map<ShareKey, Long> startOffsets) {
    return inTurn(
        groupId,
        serial ->
            CompletableFuture.allOf(
                startOffsets.entrySet().stream()
                    .map(start -> states.reset(start.getKey(), serial, start.getValue()))
                    .toArray(CompletableFuture<?>[]::new)));
  }

  private CompletableFuture<List<TopicData<PartitionErrorData>>> create(
      GroupTopicPartitionData<? extends PartitionIdData> asked, long serial) {
    return partitionsOfGroup
        .apply(asked.groupId())
        .thenCompose(
            known ->
                each(
                    asked,
                    key ->
                        states.create(
                            key,
                            serial,
                            known.containsKey(key.topicId()) ? 0 : ShareState.NO_START)));
  }

  /** Starts a change once the group's last has ended. Its serial shuts out those that timed out. */
  private synchronized <T> CompletableFuture<T> inTurn(
      String groupId, LongFunction<CompletableFuture<T>> change) {
    long serial = serials.merge(homeOfGroup.applyAsInt(groupId), 1L, Long::sum);
    CompletableFuture<T> result =
        changing
            .getOrDefault(groupId, CompletableFuture.completedFuture(true))
            .handle((_, _) -> serial)
            .thenCompose(change::apply);
    changing.put(groupId, result);
    return result.whenComplete((_, _) -> changing.remove(groupId, result));
  }

  /** Fails as a whole if any partition does. */
  private static CompletableFuture<List<TopicData<PartitionErrorData>>> each(
      GroupTopicPartitionData<? extends PartitionIdData> asked,
      Function<ShareKey, CompletableFuture<?>> operation) {
    List<CompletableFuture<?>> started = new ArrayList<>();
    List<TopicData<PartitionErrorData>> done = new ArrayList<>();
    for (var topic : asked.topicsData()) {
      List<PartitionErrorData> partitions = new ArrayList<>();
      for (PartitionIdData each : topic.partitions()) {
        started.add(
            operation.apply(new ShareKey(asked.groupId(), topic.topicId(), each.partition())));
        partitions.add(
            PartitionFactory.newPartitionErrorData(each.partition(), Errors.NONE.code(), null));
      }
      done.add(new TopicData<>(topic.topicId(), partitions));
    }
    return CompletableFuture.allOf(started.toArray(CompletableFuture<?>[]::new))
        .thenApply(_ -> done);
  }
}
