package io.penstock.client.consumer;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.penstock.link.config.ClientSettings;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.regex.Pattern;
import org.apache.kafka.clients.consumer.CommitFailedException;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerConfig;
import org.apache.kafka.clients.consumer.ConsumerGroupMetadata;
import org.apache.kafka.clients.consumer.ConsumerRebalanceListener;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.consumer.SubscriptionPattern;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.Metric;
import org.apache.kafka.common.MetricName;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.InterruptException;
import org.apache.kafka.common.errors.RebalanceInProgressException;
import org.apache.kafka.common.errors.TimeoutException;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Holds a place in the group through a stock consumer, which joins, heartbeats and follows either
 * protocol. Its partitions are paused and it never commits, so it has no say in any position.
 */
final class Membership {
  private static final Logger LOG = LoggerFactory.getLogger(Membership.class);

  /** How often a settled member is polled, which is when it notices a rebalance. */
  private static final int POLL_INTERVAL_MS = 100;

  private static final long MIN_POLL_INTERVAL_NS = MILLISECONDS.toNanos(1);
  private static final long MAX_POLL_INTERVAL_NS = MILLISECONDS.toNanos(POLL_INTERVAL_MS);
  private static final Duration LEAVE_TIMEOUT = Duration.ofSeconds(1);

  /** Keeps a member in its group with no topics. An empty list would take it out. */
  private static final Pattern NO_TOPIC = Pattern.compile("(?!)");

  /**
   * What happens to the assignment. Called inside the calls of this class. An exception goes to the
   * stock consumer, which decides what the application sees and whether the call is repeated.
   */
  interface Listener {
    void onRevoked(ConsumerGroupMetadata member, Collection<TopicPartition> partitions);

    void onLost(Collection<TopicPartition> partitions);

    void onAssigned(
        ConsumerGroupMetadata member, Set<TopicPartition> all, Collection<TopicPartition> added);
  }

  private record Leaving(Set<TopicPartition> question, Deadline patience) {}

  private final Consumer<byte[], byte[]> inner;
  private final Listener listener;
  private final Relay relay = new Relay();

  /** Whether it speaks the consumer protocol, in which the coordinator assigns. */
  private final boolean serverAssigned;

  private final Duration requestTimeout;
  private @Nullable Leaving leaving;
  private @Nullable TopicPattern pattern;
  private int patternGeneration;
  private boolean subscribed;
  private boolean polled;
  private boolean joined;
  private long stirredNs = System.nanoTime();
  private long pollAtNs = stirredNs;

  Membership(ConsumerConfig config, Listener listener) {
    this.listener = listener;
    requestTimeout = Duration.ofMillis(config.getInt("request.timeout.ms"));
    serverAssigned = isServerAssigned(config);
    Map<String, Object> settings = config.originals();
    settings.remove(ClientSettings.TRANSPORT);
    settings.remove("interceptor.classes");
    settings.remove("config.providers"); // The originals are resolved already.
    settings.put("client.id", config.getString("client.id"));
    // As text: Kafka Streams' assignor reads these two, and logs an error for any other type.
    settings.put("enable.auto.commit", "false");
    settings.put("allow.auto.create.topics", "false");
    settings.put("auto.offset.reset", "latest"); // With none, it could fail for want of a position.
    settings.put("enable.metrics.push", false);
    settings.put("metric.reporters", List.of());
    settings.put("auto.include.jmx.reporter", false);
    // Its last poll may be one interval older than the application's.
    long maxPollMs = config.getInt("max.poll.interval.ms") + (long) POLL_INTERVAL_MS;
    settings.put("max.poll.interval.ms", (int) Math.min(maxPollMs, Integer.MAX_VALUE));
    inner = new KafkaConsumer<>(settings, new ByteArrayDeserializer(), new ByteArrayDeserializer());
  }

  static boolean isServerAssigned(ConsumerConfig config) {
    return config.getString("group.protocol").equalsIgnoreCase("consumer");
  }

  void subscribe(Collection<String> topics) {
    inner.subscribe(topics, relay);
    subscribed = true;
    stir();
  }

  void subscribe(TopicPattern newPattern) {
    pattern = newPattern;
    stir();
  }

  void subscribe(SubscriptionPattern onCoordinator) {
    inner.subscribe(onCoordinator, relay);
    subscribed = true;
    stir();
  }

  /** Whether the member's epoch may have moved on with no call of the listener. */
  boolean hasSilentEpochs() {
    return serverAssigned && joined;
  }

  Set<String> subscription() {
    return inner.subscription();
  }

  ConsumerGroupMetadata metadata() {
    return inner.groupMetadata();
  }

  /** Between subscribing and joining, a consumer has no identity to commit under. Else null. */
  @Nullable KafkaException commitRefusal() {
    if (joined || serverAssigned) { // In the consumer protocol, Kafka leaves it to the coordinator.
      return null;
    } else if (polled) {
      return subscribed
          ? new RebalanceInProgressException(
              "The commit was refused because this consumer is still joining its group; poll, then commit again")
          : null;
    }
    return subscribed || pattern != null
        ? new CommitFailedException(
            "The commit was refused because this consumer has not joined its group; poll first")
        : null;
  }

  /**
   * Has the member look at its topics again. A consumer that fetches does so when a fetch fails,
   * and so rebalances soon after a topic is deleted or replaced. This one never fetches.
   */
  void refreshTopics() {
    if (pattern != null) {
      pattern.refresh();
    }
    if (serverAssigned) {
      return; // The coordinator watches the topics.
    }
    // A look-up that finds no leader asks for metadata, and with no timeout it does nothing else.
    inner.subscription().stream()
        .findAny()
        .map(topic -> new TopicPartition(topic, Integer.MAX_VALUE))
        .ifPresent(none -> inner.endOffsets(List.of(none), Duration.ZERO));
    stir();
  }

  Map<MetricName, ? extends Metric> metrics() {
    return inner.metrics();
  }

  void enforceRebalance(@Nullable String reason) {
    inner.enforceRebalance(reason);
    stir();
  }

  /** Polls the member if that is due, and returns how long until it is due again. */
  long service(long nowNs) {
    if (nowNs - pollAtNs >= 0) {
      // Each step of a rebalance takes a poll, so they come quickly at first and then thin out.
      pollAtNs =
          nowNs
              + Math.min(
                  Math.max((nowNs - stirredNs) / 8, MIN_POLL_INTERVAL_NS), MAX_POLL_INTERVAL_NS);
      try {
        poll(nowNs);
      } catch (RuntimeException | Error e) {
        stir(); // The step that failed is repeated before any record is handed over.
        throw e;
      }
    }
    return pollAtNs - nowNs;
  }

  private void poll(long nowNs) {
    polled = true;
    leaving = null;
    Set<String> matching = pattern == null ? null : pattern.poll(nowNs);
    if (matching != null && !(subscribed && matching.equals(inner.subscription()))) {
      follow(matching);
    }
    if (subscribed) {
      inner.poll(Duration.ZERO);
    }
    // Not left to the listener, which hears nothing of an assignment with a topic that is not in
    // the list. The leader of a Streams application makes such topics as it assigns them.
    if (pattern != null && patternGeneration != metadata().generationId()) {
      patternGeneration = metadata().generationId();
      pattern.refresh();
      stir();
    }
  }

  private void follow(Set<String> matching) {
    if (subscribed && (matching.isEmpty() || inner.subscription().isEmpty())) {
      inner.unsubscribe(); // A list and a pattern exclude each other.
      joined = false;
    }
    if (matching.isEmpty()) {
      inner.subscribe(NO_TOPIC, relay);
      subscribed = true;
      stir();
    } else {
      subscribe(matching);
    }
  }

  private void stir() {
    stirredNs = System.nanoTime();
    pollAtNs = stirredNs;
  }

  /** If the listener throws, the subscription stays. */
  void unsubscribe() {
    // In the consumer protocol, unsubscribing waits for the coordinator by itself.
    boolean mayHaveJoined = subscribed && polled && !serverAssigned;
    String topic = inner.subscription().stream().findAny().orElse("__consumer_offsets");
    inner.unsubscribe();
    if (mayHaveJoined) {
      leaving = new Leaving(Set.of(new TopicPartition(topic, 0)), Deadline.after(requestTimeout));
      var unused = isLeavingAfter(LEAVE_TIMEOUT);
    }
    pattern = null;
    subscribed = false;
    polled = false;
    joined = false;
  }

  /**
   * Whether the coordinator may not yet know that the member has left. A commit travels on another
   * connection, and would be refused if it overtook. Does not wait.
   */
  boolean isLeaving() {
    return isLeavingAfter(Duration.ZERO);
  }

  /** The answer to any later question on the member's own connection shows that it has left. */
  private boolean isLeavingAfter(Duration wait) {
    Leaving last = leaving;
    if (last == null) {
      return false;
    }
    try {
      inner.committed(last.question(), wait); // A repeat takes up the request that is under way.
    } catch (TimeoutException | InterruptException e) {
      if (last.patience().leftNs() > 0) {
        return true;
      }
    } catch (KafkaException e) {
      LOG.debug("The coordinator has not confirmed that the member left", e);
    }
    leaving = null;
    return false;
  }

  void close(BiConsumer<Consumer<?, ?>, Duration> closer, Duration timeout) {
    leaving = null;
    closer.accept(inner, timeout);
  }

  private final class Relay implements ConsumerRebalanceListener {
    @Override
    public void onPartitionsRevoked(Collection<TopicPartition> partitions) {
      listener.onRevoked(inner.groupMetadata(), partitions);
      stir();
    }

    @Override
    public void onPartitionsLost(Collection<TopicPartition> partitions) {
      listener.onLost(partitions);
      stir();
    }

    @Override
    public void onPartitionsAssigned(Collection<TopicPartition> added) {
      joined = true;
      inner.pause(added);
      added.forEach(partition -> inner.seek(partition, 0)); // Or it would look up a position.
      listener.onAssigned(inner.groupMetadata(), inner.assignment(), added);
      stir();
    }
  }
}
