package io.penstock.broker.share;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;

import io.penstock.broker.audit.ChangeLog;
import io.penstock.broker.coordinator.OtherBrokers;
import io.penstock.broker.metadata.PartitionInfo;
import io.penstock.broker.metadata.TopicConfig;
import io.penstock.broker.metadata.TopicInfo;
import io.penstock.broker.metadata.TopicSetting;
import io.penstock.broker.metadata.TopicSpec;
import io.penstock.broker.partition.Acks;
import io.penstock.broker.partition.Partition;
import io.penstock.broker.share.state.ShareRules;
import io.penstock.broker.share.state.ShareSettings;
import io.penstock.link.wire.Call;
import java.nio.ByteBuffer;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.Semaphore;
import java.util.function.Function;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.errors.InvalidConfigurationException;
import org.apache.kafka.common.errors.TimeoutException;
import org.apache.kafka.common.message.ProduceRequestData;
import org.apache.kafka.common.message.ProduceResponseData;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.record.internal.MemoryRecords;
import org.apache.kafka.common.requests.ApiError;

/**
 * Writes dead letters to their topic, here or on another broker. Any thread.
 *
 * <p>Whatever keeps a letter from its topic is a failure, and is tried again. Kafka drops the
 * letter instead, and then nothing tells of its record.
 */
final class DeadLetters {
  private static final int TIMEOUT_MS = 5000;

  /** Bounds the memory of the batches under way, and the size of a request. */
  private static final int MAX_BATCHES = 32;

  private record Post(Uuid topicId, int partition, ByteBuffer batch) {}

  private final SharePartitions.Dependencies broker;
  private final Executor readers;
  private final OtherBrokers.Outbox<Post, ApiError> outbox;
  private final Semaphore room = new Semaphore(MAX_BATCHES);

  DeadLetters(SharePartitions.Dependencies broker, Executor readers) {
    this.broker = broker;
    this.readers = readers;
    outbox = broker.others().new Outbox<>(DeadLetters::call);
  }

  /** As {@link Site#writeLetters}. A group that has no dead-letter topic any more needs none. */
  CompletableFuture<Long> write(
      String groupId, Partition source, ShareRules rules, List<DeadRecords> dead) {
    if (rules.deadLetterTopic().isEmpty()) {
      return completedFuture(dead.getLast().nextOffset());
    } else if (!room.tryAcquire()) {
      return failedFuture(new TimeoutException("Other dead letters are being written"));
    }
    return completedFuture(rules.deadLetterTopic())
        .thenComposeAsync(this::topic, readers)
        .thenComposeAsync(
            topic -> {
              int maxBytes = configOf(topic).maxMessageBytes();
              var letters =
                  LetterBatch.of(groupId, source, dead, rules.copiesDeadRecords(), maxBytes);
              int index = source.topicPartition().partition() % topic.partitions().size();
              return post(topic, index, letters.bytes()).thenApply(_ -> letters.nextOffset());
            },
            readers)
        .whenComplete((_, _) -> room.release());
  }

  /** Whoever may configure a group must not thereby write to, or create, just any topic. */
  private CompletableFuture<TopicInfo> topic(String name) {
    String prefix = broker.settings().get(ShareSettings.DEAD_LETTER_PREFIX);
    String enable = TopicSetting.DEAD_LETTER_QUEUE.key();
    TopicInfo topic = broker.metadata().image().topic(name);
    if (!name.startsWith(prefix)) {
      throw unfit(name, "does not begin with " + prefix);
    } else if (topic == null && broker.settings().get(ShareSettings.CREATE_DEAD_LETTER_TOPICS)) {
      var spec = TopicSpec.of(name, TopicSpec.DEFAULT, TopicSpec.DEFAULT, Map.of(enable, "true"));
      return ChangeLog.creating(null, broker.metadata().createTopic(spec, false));
    } else if (topic == null) {
      throw unfit(name, "does not exist");
    } else if (!Boolean.parseBoolean(configOf(topic).text(TopicSetting.DEAD_LETTER_QUEUE))) {
      throw unfit(name, "lacks " + enable + "=true");
    }
    return completedFuture(topic);
  }

  private TopicConfig configOf(TopicInfo topic) {
    return broker.metadata().topicDefaults().resolve(topic);
  }

  private CompletableFuture<?> post(TopicInfo topic, int index, ByteBuffer batch) {
    PartitionInfo info = topic.partitions().get(index);
    if (info.leader() == broker.metadata().brokerId()) {
      Partition target = broker.partitions().get(topic.id(), index);
      return target.produce(batch, Partition.ANY_EPOCH, Acks.ALL, TIMEOUT_MS);
    }
    return outbox
        .ask(info.leader(), new Post(topic.id(), index, batch))
        .exceptionally(failure -> new ApiError(OtherBrokers.errorOf(failure)))
        .thenAccept(
            error -> {
              if (error.isFailure()) {
                throw error.error().exception(topic.name() + ": " + error.messageWithFallback());
              }
            });
  }

  /** A broker answers the parts of a Produce in their order, even two for one partition. */
  private static Call<Function<Post, ApiError>> call(List<Post> posts) {
    var request = new ProduceRequestData().setAcks((short) -1).setTimeoutMs(TIMEOUT_MS);
    for (Post post : posts) {
      var data = new ProduceRequestData.PartitionProduceData().setIndex(post.partition());
      data.setRecords(MemoryRecords.readableRecords(post.batch()));
      var topic = new ProduceRequestData.TopicProduceData().setTopicId(post.topicId());
      request.topicData().add(topic.setPartitionData(List.of(data)));
    }
    var response = new ProduceResponseData();
    return OtherBrokers.call(
        request,
        response,
        _ -> {
          var errors = new IdentityHashMap<Post, ApiError>();
          for (var topic : response.responses()) {
            for (var result : topic.partitionResponses()) {
              errors.put(
                  posts.get(errors.size()),
                  new ApiError(result.errorCode(), result.errorMessage()));
            }
          }
          // A request that is refused as a whole is answered in another order, but with no success.
          return post -> errors.getOrDefault(post, new ApiError(Errors.NETWORK_EXCEPTION));
        });
  }

  private static InvalidConfigurationException unfit(String topic, String reason) {
    return new InvalidConfigurationException("its dead-letter topic " + topic + " " + reason);
  }
}
