package io.penstock.broker.group;

import io.penstock.broker.share.state.ShareCoordinator;
import io.penstock.broker.share.state.ShareKey;
import io.penstock.broker.share.state.ShareState;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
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
 * Makes and deletes share-partitions for Kafka's coordinator, as members subscribe and groups are
 * deleted. It asks for nothing else, since {@link ShareOffsetApis} serves operators. Any thread.
 */
final class SharePersister extends NoOpStatePersister {
  /** The next heartbeat after a failure tries again, and waiting members send ten a second. */
  private static final int FAILURE_PAUSE_MS = 5000;

  private final ShareCoordinator states;
  private final Function<String, CompletableFuture<Map<Uuid, Set<Integer>>>> partitionsOfGroup;

  SharePersister(
      ShareCoordinator states,
      Function<String, CompletableFuture<Map<Uuid, Set<Integer>>>> partitionsOfGroup) {
    this.states = states;
    this.partitionsOfGroup = partitionsOfGroup;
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
    return partitionsOfGroup
        .apply(asked.groupId())
        .thenCompose(
            known ->
                each(
                    asked,
                    key ->
                        states.create(
                            key, known.containsKey(key.topicId()) ? 0 : ShareState.NO_START)))
        .thenApply(
            topics -> new InitializeShareGroupStateResult.Builder().setTopicsData(topics).build())
        .exceptionallyComposeAsync(
            CompletableFuture::failedFuture,
            CompletableFuture.delayedExecutor(FAILURE_PAUSE_MS, TimeUnit.MILLISECONDS));
  }

  @Override
  public CompletableFuture<DeleteShareGroupStateResult> deleteState(
      DeleteShareGroupStateParameters request) {
    return each(request.groupTopicPartitionData(), states::delete)
        .thenApply(
            topics -> new DeleteShareGroupStateResult.Builder().setTopicsData(topics).build());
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
