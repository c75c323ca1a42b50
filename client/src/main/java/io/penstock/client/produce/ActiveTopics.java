package io.penstock.client.produce;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.penstock.client.cluster.Metadata;
import io.penstock.client.write.WriteEngine;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import org.apache.kafka.clients.producer.ProducerConfig;
import org.jspecify.annotations.Nullable;

/**
 * The topics that a producer has used within {@code metadata.max.idle.ms}. All but {@link #find}
 * and {@link #isWatched} runs under the lock.
 */
final class ActiveTopics {
  private final Map<String, TopicLanes> byName = new ConcurrentHashMap<>();
  private final Function<String, TopicLanes> newTopic;
  private final long idleNs;
  private long sweptNs = System.nanoTime();

  // Most producers write to one topic, and a look-up is a tenth of a send.
  private volatile @Nullable TopicLanes first;

  ActiveTopics(WriteEngine engine, Metadata metadata, ProducerConfig config) {
    boolean adaptive = config.getBoolean("partitioner.adaptive.partitioning.enable");
    newTopic = name -> new TopicLanes(name, engine, metadata, adaptive);
    idleNs = MILLISECONDS.toNanos(config.getLong("metadata.max.idle.ms"));
  }

  /** A topic's lanes if it has any. They may have been retired, and then take no records. */
  @Nullable TopicLanes find(String name) {
    TopicLanes likely = first;
    return likely != null && likely.name().equals(name) ? likely : byName.get(name);
  }

  /** A topic's lanes, made on first use. */
  TopicLanes get(String name) {
    TopicLanes topic = find(name);
    if (topic == null) {
      topic = byName.computeIfAbsent(name, newTopic);
    }
    if (first == null) {
      first = topic;
    }
    return topic;
  }

  /** Whether the topic will outlast the next sweep. */
  boolean isWatched(String name) {
    TopicLanes topic = find(name);
    return topic != null && topic.isMarkedUsed();
  }

  /** Counts as a use of the topic, though no record has reached it. */
  void watch(String name) {
    get(name).markUsed();
  }

  void retireIdle(long nowNs) {
    if (nowNs - sweptNs >= idleNs) {
      sweptNs = nowNs;
      first = null;
      byName.values().removeIf(TopicLanes::retireIfUnused);
    }
  }
}
