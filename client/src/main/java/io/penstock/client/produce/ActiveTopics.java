package io.penstock.client.produce;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.penstock.client.cluster.Metadata;
import io.penstock.client.write.WriteEngine;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Function;
import org.apache.kafka.clients.producer.ProducerConfig;
import org.jspecify.annotations.Nullable;

/** The topics that a producer has used within {@code metadata.max.idle.ms}. Used under the lock. */
final class ActiveTopics {
  private final Map<String, TopicLanes> byName = new HashMap<>();
  private final Function<String, TopicLanes> newTopic;
  private final long idleNs;
  private long sweptNs = System.nanoTime();

  // Most sends go to the same topic as the one before, and a look-up is a tenth of a send.
  private String lastName = "";
  private @Nullable TopicLanes last;

  ActiveTopics(WriteEngine engine, Metadata metadata, ProducerConfig config) {
    boolean adaptive = config.getBoolean("partitioner.adaptive.partitioning.enable");
    newTopic = name -> new TopicLanes(name, engine, metadata, adaptive);
    idleNs = MILLISECONDS.toNanos(config.getLong("metadata.max.idle.ms"));
  }

  /** A topic's lanes, made on first use. */
  TopicLanes get(String name) {
    if (last == null || !name.equals(lastName)) {
      last = byName.computeIfAbsent(name, newTopic);
      lastName = name;
    }
    return last;
  }

  void retireIdle(long nowNs) {
    if (nowNs - sweptNs >= idleNs) {
      sweptNs = nowNs;
      last = null;
      byName.values().removeIf(TopicLanes::retireIfUnused);
    }
  }
}
