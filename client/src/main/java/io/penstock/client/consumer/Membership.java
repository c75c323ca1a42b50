package io.penstock.client.consumer;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.penstock.client.config.ClientSettings;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BiConsumer;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerConfig;
import org.apache.kafka.clients.consumer.ConsumerGroupMetadata;
import org.apache.kafka.clients.consumer.ConsumerRebalanceListener;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.Metric;
import org.apache.kafka.common.MetricName;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.jspecify.annotations.Nullable;

/**
 * Holds a place in the group through a stock consumer, which joins, heartbeats and runs the
 * assignors. Its partitions are paused and it never commits, so it has no say in any position.
 */
final class Membership {
  /** How often a settled member is polled, which is when it notices a rebalance. */
  private static final int POLL_INTERVAL_MS = 100;

  private static final long MIN_POLL_INTERVAL_NS = MILLISECONDS.toNanos(1);
  private static final long MAX_POLL_INTERVAL_NS = MILLISECONDS.toNanos(POLL_INTERVAL_MS);

  /** What happens to the assignment. Called inside the calls of this class. */
  interface Listener {
    void onRevoked(ConsumerGroupMetadata member, Collection<TopicPartition> partitions);

    void onLost(Collection<TopicPartition> partitions);

    void onAssigned(
        ConsumerGroupMetadata member, Set<TopicPartition> all, Collection<TopicPartition> added);
  }

  private final Consumer<byte[], byte[]> inner;
  private final Listener listener;
  private final Relay relay = new Relay();
  private @Nullable RuntimeException listenerFailure;
  private @Nullable TopicPattern pattern;
  private boolean hasTopics;
  private long stirredNs = System.nanoTime();
  private long pollAtNs = stirredNs;

  Membership(ConsumerConfig config, Listener listener) {
    this.listener = listener;
    Map<String, Object> settings = config.originals();
    settings.remove(ClientSettings.TRANSPORT);
    settings.remove("interceptor.classes");
    settings.remove("config.providers"); // The originals are resolved already.
    settings.put("client.id", config.getString("client.id"));
    settings.put("enable.auto.commit", false);
    settings.put("allow.auto.create.topics", false);
    settings.put("enable.metrics.push", false);
    settings.put("metric.reporters", List.of());
    settings.put("auto.include.jmx.reporter", false);
    // Its last poll may be one interval older than the application's.
    long maxPollMs = config.getInt("max.poll.interval.ms") + (long) POLL_INTERVAL_MS;
    settings.put("max.poll.interval.ms", (int) Math.min(maxPollMs, Integer.MAX_VALUE));
    inner = new KafkaConsumer<>(settings, new ByteArrayDeserializer(), new ByteArrayDeserializer());
  }

  void subscribe(Collection<String> topics) {
    inner.subscribe(topics, relay);
    hasTopics = !topics.isEmpty();
    stir();
  }

  void subscribe(TopicPattern newPattern) {
    pattern = newPattern;
    stir();
  }

  boolean hasPattern() {
    return pattern != null;
  }

  Set<String> subscription() {
    return inner.subscription();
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
          nowNs + Math.clamp((nowNs - stirredNs) / 8, MIN_POLL_INTERVAL_NS, MAX_POLL_INTERVAL_NS);
      Set<String> matching = pattern == null ? null : pattern.poll(nowNs);
      if (matching != null && !matching.equals(inner.subscription())) {
        subscribe(matching);
      }
      if (hasTopics) {
        inner.poll(Duration.ZERO);
      }
      throwListenerFailure();
    }
    return pollAtNs - nowNs;
  }

  private void stir() {
    stirredNs = System.nanoTime();
    pollAtNs = stirredNs;
  }

  void unsubscribe() {
    pattern = null;
    hasTopics = false;
    inner.unsubscribe();
    throwListenerFailure();
  }

  void close(BiConsumer<Consumer<?, ?>, Duration> closer, Duration timeout) {
    closer.accept(inner, timeout);
    throwListenerFailure();
  }

  private void throwListenerFailure() {
    RuntimeException failure = listenerFailure;
    listenerFailure = null;
    if (failure != null) {
      throw failure instanceof KafkaException
          ? failure
          : new KafkaException("User rebalance callback throws an error", failure);
    }
  }

  /**
   * Keeps a listener's exception from the stock consumer until the call is over. Some would make it
   * skip the rest of the step, and the two assignments would then differ.
   */
  private final class Relay implements ConsumerRebalanceListener {
    @Override
    public void onPartitionsRevoked(Collection<TopicPartition> partitions) {
      run(() -> listener.onRevoked(inner.groupMetadata(), partitions));
    }

    @Override
    public void onPartitionsLost(Collection<TopicPartition> partitions) {
      run(() -> listener.onLost(partitions));
    }

    @Override
    public void onPartitionsAssigned(Collection<TopicPartition> added) {
      if (pattern != null) {
        pattern.refresh();
      }
      inner.pause(added);
      added.forEach(partition -> inner.seek(partition, 0)); // Or it would look up a position.
      run(() -> listener.onAssigned(inner.groupMetadata(), inner.assignment(), added));
    }

    private void run(Runnable call) {
      try {
        call.run();
      } catch (RuntimeException e) {
        if (listenerFailure == null) {
          listenerFailure = e;
        }
      } finally {
        stir();
      }
    }
  }
}
