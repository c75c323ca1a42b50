package io.penstock.client.consumer;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.penstock.client.PartitionReader;
import io.penstock.client.cluster.ClusterView;
import io.penstock.client.cluster.Leader;
import io.penstock.client.cluster.Metadata;
import io.penstock.client.runtime.ClientRuntime;
import io.penstock.link.wire.Call;
import io.penstock.link.wire.MetadataApi;
import io.penstock.link.wire.OffsetApis;
import io.penstock.link.wire.OffsetApis.Found;
import io.penstock.link.wire.OffsetApis.TimeQuery;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Collectors;
import org.apache.kafka.clients.consumer.OffsetAndTimestamp;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.Node;
import org.apache.kafka.common.PartitionInfo;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.LeaderNotAvailableException;
import org.jspecify.annotations.Nullable;

/** Questions about topics and offsets, which need neither an assignment nor a group. */
public final class Lookups {
  private final ClientRuntime runtime;
  private final Waiter waiter;
  private final boolean autoCreate;
  private final long backoffNs;

  Lookups(ClientRuntime runtime, Waiter waiter, boolean autoCreate) {
    this.runtime = runtime;
    this.waiter = waiter;
    this.autoCreate = autoCreate;
    backoffNs = MILLISECONDS.toNanos(runtime.settings().retryBackoffMs());
  }

  /** What was last heard of the assigned topics. */
  ClusterView view() {
    return runtime.metadata().view();
  }

  /** Has a broker create those of the topics that are missing, if both sides allow it. */
  void createIfAllowed(Set<String> topics) {
    if (autoCreate) {
      var unused = describe(MetadataApi.call(topics, true));
    }
  }

  /** For an assigned topic this answers from memory, and has the next answer be fresher. */
  public List<PartitionInfo> partitionsFor(String topic, Duration timeout) {
    List<PartitionInfo> known = view().partitions(topic);
    if (!known.isEmpty()) {
      runtime.metadata().refresh();
      return new ArrayList<>(known);
    }
    return waiter.retry(
        () ->
            describe(MetadataApi.call(Set.of(topic), autoCreate))
                .thenApply(view -> partitions(view, topic)),
        backoffNs,
        Deadline.after(timeout),
        "the partitions of " + topic + " could be determined");
  }

  private static List<PartitionInfo> partitions(ClusterView view, String topic) {
    KafkaException refusal = view.refusal(topic);
    if (refusal != null) {
      throw refusal;
    } else if (view.partitionCount(topic) == 0 && !view.isMissing(topic)) {
      throw new LeaderNotAvailableException("Topic " + topic + " is being created");
    }
    return new ArrayList<>(view.partitions(topic));
  }

  public Map<String, List<PartitionInfo>> listTopics(Duration timeout) {
    ClusterView view =
        waiter.retry(
            this::describeAll, backoffNs, Deadline.after(timeout), "the topics could be listed");
    Map<String, List<PartitionInfo>> topics = new HashMap<>();
    view.topics().forEach(topic -> topics.put(topic, new ArrayList<>(view.partitions(topic))));
    return topics;
  }

  CompletableFuture<ClusterView> describeAll() {
    return describe(MetadataApi.allTopics());
  }

  /** The start or the end of each partition; of none if the timeout is zero. */
  public Map<TopicPartition, Long> edges(
      Collection<TopicPartition> partitions, long edge, Duration timeout) {
    Map<TopicPartition, Long> targets = new HashMap<>();
    partitions.forEach(partition -> targets.put(partition, edge));
    Map<TopicPartition, Long> offsets = new HashMap<>();
    list(targets, timeout).forEach((partition, found) -> offsets.put(partition, found.offset()));
    return offsets;
  }

  /** One attempt, which nobody waits for; null while the partition's leader is unknown. */
  @Nullable CompletableFuture<Long> askForEnd(TopicPartition partition) {
    ClusterView view = view();
    return view.leader(partition) == null
        ? null
        : list(view, Map.of(partition, PartitionReader.LATEST))
            .thenApply(found -> Objects.requireNonNull(found.get(partition)).offset());
  }

  /**
   * A partition whose records are all older maps to null, and so does each if the timeout is zero.
   */
  public Map<TopicPartition, @Nullable OffsetAndTimestamp> offsetsForTimes(
      Map<TopicPartition, Long> times, Duration timeout) {
    times.forEach(
        (partition, timeMs) -> {
          if (timeMs < 0) {
            throw new IllegalArgumentException(
                "The target time for partition %s is negative: %d".formatted(partition, timeMs));
          }
        });
    Map<TopicPartition, @Nullable OffsetAndTimestamp> offsets = new HashMap<>();
    times.keySet().forEach(partition -> offsets.put(partition, null));
    list(times, timeout).forEach((partition, found) -> offsets.put(partition, toKafka(found)));
    return offsets;
  }

  private static @Nullable OffsetAndTimestamp toKafka(Found found) {
    Optional<Integer> epoch = Optional.of(found.leaderEpoch()).filter(known -> known >= 0);
    return found.offset() < 0
        ? null
        : new OffsetAndTimestamp(found.offset(), found.timestampMs(), epoch);
  }

  private Map<TopicPartition, Found> list(Map<TopicPartition, Long> targets, Duration timeout) {
    Deadline deadline = Deadline.after(timeout);
    if (targets.isEmpty() || timeout.compareTo(Duration.ofMillis(1)) < 0) {
      return Map.of();
    }
    Map<TopicPartition, Long> copy = Map.copyOf(targets);
    Set<String> topics =
        copy.keySet().stream().map(TopicPartition::topic).collect(Collectors.toSet());
    return waiter.retry(
        () -> describe(MetadataApi.call(topics, autoCreate)).thenCompose(view -> list(view, copy)),
        backoffNs,
        deadline,
        "the offsets of " + copy.keySet() + " could be determined");
  }

  private CompletableFuture<Map<TopicPartition, Found>> list(
      ClusterView view, Map<TopicPartition, Long> targets) {
    Map<Node, Map<TopicPartition, TimeQuery>> byLeader = new HashMap<>();
    targets.forEach(
        (partition, timeMs) -> {
          Leader leader = leader(view, partition);
          byLeader
              .computeIfAbsent(leader.broker(), broker -> new HashMap<>())
              .put(partition, new TimeQuery(leader.epoch(), timeMs));
        });
    Map<TopicPartition, Found> found = new ConcurrentHashMap<>();
    List<CompletableFuture<Void>> asked = new ArrayList<>();
    byLeader.forEach(
        (broker, queries) ->
            asked.add(
                runtime
                    .brokers()
                    .call(
                        broker, OffsetApis.listOffsets(queries, runtime.settings().readCommitted()))
                    .thenAccept(
                        answers ->
                            queries.keySet().forEach(name -> found.put(name, answers.of(name))))));
    return CompletableFuture.allOf(asked.toArray(CompletableFuture<?>[]::new))
        .thenApply(done -> found);
  }

  private static Leader leader(ClusterView view, TopicPartition partition) {
    Leader leader = view.leader(partition);
    if (leader == null) {
      KafkaException refusal = view.refusal(partition.topic());
      throw refusal != null
          ? refusal
          : new LeaderNotAvailableException(partition + " does not exist, or has no leader");
    }
    return leader;
  }

  private CompletableFuture<ClusterView> describe(Call<MetadataApi.Reply> call) {
    Metadata metadata = runtime.metadata();
    return runtime
        .brokers()
        .call(metadata.responsiveBroker(), call)
        .thenApply(ClusterView::of)
        .whenComplete(
            (result, failure) -> {
              if (failure != null) {
                metadata.refresh(); // It finds a broker that answers.
              }
            });
  }
}
