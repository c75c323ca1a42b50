package io.penstock.client.consumer;

import static io.penstock.client.consumer.GroupParticipant.checkExclusive;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.penstock.client.PartitionReader;
import io.penstock.client.link.Fallback;
import io.penstock.client.metrics.NetworkMetrics;
import io.penstock.client.read.PartitionCursor;
import io.penstock.client.read.ReadEngine;
import io.penstock.client.runtime.ClientRuntime;
import io.penstock.client.runtime.PublicTypes;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Collection;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.regex.Pattern;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerConfig;
import org.apache.kafka.clients.consumer.ConsumerRebalanceListener;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.consumer.SubscriptionPattern;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.Metric;
import org.apache.kafka.common.MetricName;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.InvalidGroupIdException;
import org.apache.kafka.common.serialization.Deserializer;
import org.jspecify.annotations.Nullable;

/** Puts a consumer's parts together, and runs the loops that need several of them. */
public final class ConsumerCore<K, V> {
  private static final long POSITION_CHECK_NS = MILLISECONDS.toNanos(1);
  private static final long MAX_POSITION_CHECK_NS = MILLISECONDS.toNanos(50);
  private static final long HOLD_CHECK_NS = MILLISECONDS.toNanos(100);

  /** What to close, last made first. */
  private final Deque<Runnable> resources = new ArrayDeque<>();

  private final ConsumerPlugins<K, V> plugins;
  private final ClientRuntime runtime;
  private final ReadEngine engine;
  private final Waiter waiter;
  private final ConsumerMetrics metrics;
  private final Assignment assignment;
  private final Starts starts;
  private final Collector<K, V> collector;
  private final Lookups lookups;
  private final @Nullable GroupParticipant group;

  public ConsumerCore(
      ConsumerConfig config, @Nullable Deserializer<K> keys, @Nullable Deserializer<V> values) {
    try {
      plugins = new ConsumerPlugins<>(config, keys, values);
      resources.push(plugins::close);
      // Following a topic must not bring it back after a deletion, so only look-ups create one.
      runtime =
          new ClientRuntime(
              config.originals(
                  Map.of(
                      "client.id",
                      config.getString("client.id"),
                      "allow.auto.create.topics",
                      false)));
      resources.push(runtime::close);
      engine = runtime.newReadEngine();
      resources.push(engine::close);
      var network = new NetworkMetrics(runtime.sockets(), engine.oneSided());
      metrics = new ConsumerMetrics(config, runtime.metadata(), runtime.links(), network);
      resources.push(metrics::close);

      waiter = new Waiter(engine::wakeup);
      var policy = new ResetPolicy(config.getString("auto.offset.reset"));
      assignment = new Assignment(engine, policy, metrics.fetches);
      lookups = new Lookups(runtime, waiter, config.getBoolean("allow.auto.create.topics"));
      int maxRecords = config.getInt("max.poll.records");
      var allowance =
          new PollAllowance(
              runtime.settings().fetchMaxBytes(), runtime.settings().partitionFetchMaxBytes());
      collector =
          new Collector<>(
              engine, assignment, plugins.decoder(), metrics.fetches, maxRecords, allowance);
      Coordinator coordinator = coordinator(config, runtime, waiter);
      long backoffNs = MILLISECONDS.toNanos(runtime.settings().retryBackoffMs());
      if (coordinator == null) {
        group = null;
      } else {
        var committer = new Committer(coordinator, runtime, plugins, metrics, waiter);
        group = new GroupParticipant(config, assignment, committer, lookups, metrics, waiter);
      }
      starts = new Starts(assignment, policy, group == null ? null : group.committer(), backoffNs);
    } catch (RuntimeException e) {
      resources.forEach(Runnable::run);
      throw new KafkaException("Failed to construct kafka consumer: " + e.getMessage(), e);
    }
  }

  private static @Nullable Coordinator coordinator(
      ConsumerConfig config, ClientRuntime runtime, Waiter waiter) {
    String groupId = config.getString("group.id");
    if (groupId != null && groupId.isEmpty()) {
      throw new InvalidGroupIdException("The group.id is empty; name a group, or leave it out");
    }
    return groupId == null
        ? null
        : new Coordinator(groupId, Membership.isServerAssigned(config), runtime, waiter);
  }

  public Assignment assignment() {
    return assignment;
  }

  public Lookups lookups() {
    return lookups;
  }

  public GroupParticipant group() {
    if (group == null) {
      throw new InvalidGroupIdException(
          "To use the group management or offset commit APIs, you must provide a valid group.id");
    }
    return group;
  }

  public Map<MetricName, ? extends Metric> metrics() {
    return metrics.all();
  }

  public Map<Fallback, Long> fallbacks() {
    return PublicTypes.fallbacks(runtime.links());
  }

  public Set<String> subscription() {
    return group == null ? Set.of() : group.subscription();
  }

  public void subscribe(Collection<String> topics, @Nullable ConsumerRebalanceListener listener) {
    GroupParticipant member = group();
    if (topics == null || topics.stream().anyMatch(topic -> topic == null || topic.isBlank())) {
      throw new IllegalArgumentException("The topics to subscribe to cannot be null or blank");
    } else if (topics.isEmpty()) {
      unsubscribe();
    } else {
      checkExclusive(!isSubscribed() && !assignment.all().isEmpty());
      member.subscribe(topics, listener);
    }
  }

  public void subscribe(Pattern pattern, @Nullable ConsumerRebalanceListener listener) {
    GroupParticipant member = group();
    if (pattern == null || pattern.pattern().isEmpty()) {
      throw new IllegalArgumentException("Topic pattern to subscribe to cannot be null or empty");
    }
    checkExclusive(!isSubscribed() && !assignment.all().isEmpty());
    member.subscribe(pattern, listener);
  }

  public void subscribe(SubscriptionPattern pattern, @Nullable ConsumerRebalanceListener listener) {
    GroupParticipant member = group();
    checkExclusive(!isSubscribed() && !assignment.all().isEmpty());
    member.subscribe(pattern, listener);
  }

  public void assign(Collection<TopicPartition> partitions) {
    if (partitions == null) {
      throw new IllegalArgumentException("Topic partition collection to assign to cannot be null");
    } else if (partitions.isEmpty()) {
      unsubscribe();
      return;
    }
    Set<String> topics = new HashSet<>();
    for (TopicPartition partition : partitions) {
      if (partition == null || partition.topic() == null || partition.topic().isBlank()) {
        throw new IllegalArgumentException(
            "Topic partitions to assign to cannot have null or empty topic");
      }
      topics.add(partition.topic());
    }
    checkExclusive(isSubscribed());
    if (group != null) {
      group.autoCommitIfDue(System.nanoTime());
    }
    lookups.createIfAllowed(topics);
    assignment.replace(partitions);
  }

  public void unsubscribe() {
    if (group != null) {
      group.unsubscribe();
    }
    assignment.replace(List.of());
  }

  public void enforceRebalance(@Nullable String reason) {
    if (group == null) {
      throw new IllegalStateException("A consumer with no group.id has no group to rebalance");
    }
    group.enforceRebalance(reason);
  }

  private boolean isSubscribed() {
    return group != null && group.isSubscribed();
  }

  public ConsumerRecords<K, V> poll(Duration timeout) {
    Deadline deadline = Deadline.after(timeout);
    if (!isSubscribed() && assignment.all().isEmpty()) {
      throw new IllegalStateException(
          "Consumer is not subscribed to any topics or assigned any partitions");
    }
    metrics.polls.onStart(deadline.startNs());
    for (long nowNs = deadline.startNs(); ; ) {
      // Whatever may throw comes before records are collected, since that moves the positions.
      waiter.check();
      plugins.onMetadata(runtime.metadata().view());
      long sleepNs = group == null ? Long.MAX_VALUE : group.service(nowNs);
      sleepNs = Math.min(sleepNs, starts.service(nowNs));
      boolean held = group != null && group.committer().holdsRecords();
      ConsumerRecords<K, V> records = held ? null : collector.collect(nowNs);
      if (records != null) {
        return plugins.onConsume(records);
      }
      long lookedNs = System.nanoTime();
      long leftNs = deadline.leftNs(lookedNs);
      if (leftNs == 0) {
        metrics.polls.onIdleUntil(lookedNs);
        return ConsumerRecords.empty();
      }
      sleepNs = Math.min(sleepNs, leftNs);
      if (held) {
        engine.service();
        waiter.park(Math.min(sleepNs, HOLD_CHECK_NS));
      } else {
        engine.await(sleepNs);
      }
      nowNs = System.nanoTime();
      metrics.polls.onWait(lookedNs, nowNs);
    }
  }

  public long position(TopicPartition name, Duration timeout) {
    Deadline deadline = Deadline.after(timeout);
    AssignedPartition partition = assignment.get(name);
    PartitionCursor cursor = partition.cursor();
    // The engine would not sleep while another partition has records, so this looks now and then.
    for (long pauseNs = POSITION_CHECK_NS; !cursor.isSettled(); ) {
      waiter.check();
      if (group != null) {
        group.committer().advance(System.nanoTime());
      }
      starts.service(System.nanoTime());
      engine.service();
      KafkaException failure = cursor.failure();
      if (failure != null && !partition.recover(failure)) {
        partition.retry();
        throw failure;
      } else if (cursor.isSettled()) {
        break;
      } else if (deadline.leftNs() == 0) {
        throw deadline.expiredBefore(
            "the position for partition %s could be determined.%s"
                .formatted(name, runtime.metadata().diagnosis()));
      }
      waiter.park(Math.min(pauseNs, deadline.leftNs()));
      pauseNs = Math.min(pauseNs + pauseNs / 4, MAX_POSITION_CHECK_NS);
    }
    return cursor.position();
  }

  public OptionalLong currentLag(TopicPartition name) {
    return assignment.get(name).currentLag(lookups);
  }

  /** As in Kafka, this also brings the lag up to date, which nothing else does during a pause. */
  public Map<TopicPartition, Long> endOffsets(Collection<TopicPartition> names, Duration timeout) {
    Map<TopicPartition, Long> ends = lookups.edges(names, PartitionReader.LATEST, timeout);
    assignment.onEndsListed(ends);
    return ends;
  }

  /** Safe from any thread. */
  public void wakeup() {
    waiter.wakeup();
  }

  /** The {@code closer} closes the stock consumer that holds the membership, if there is one. */
  public void close(Duration timeout, BiConsumer<Consumer<?, ?>, Duration> closer) {
    try {
      if (group != null) {
        waiter.ignoringWakeups(() -> group().close(timeout, closer));
      }
    } finally {
      resources.forEach(Runnable::run);
    }
  }
}
