package io.penstock.client.write;

import static java.util.Objects.requireNonNull;

import io.penstock.link.counts.Sampling;
import io.penstock.link.counts.Tally;
import io.penstock.link.counts.Traffic;
import java.util.HashMap;
import java.util.Map;
import java.util.function.BiFunction;

/** What an engine has done. Whoever has the engine counts, and any thread may read a tally. */
public final class WriteCounts {
  public final TopicCounts all;
  public final Tally queuedNs;
  public final Tally largestRecordBytes;
  public final Tally splits;

  /** The batches that went into rings. The network thread counts the others. */
  public final Traffic oneSided;

  public final Sampling sampling;

  private final Map<String, TopicCounts> topics = new HashMap<>();
  private final Map<String, Runnable> farewells = new HashMap<>();
  private BiFunction<String, TopicCounts, Runnable> onNewTopic = (name, counts) -> () -> {};

  WriteCounts(Sampling sampling) {
    this.sampling = sampling;
    all = new TopicCounts(sampling);
    queuedNs = new Tally(sampling);
    largestRecordBytes = new Tally(sampling);
    splits = new Tally(sampling);
    oneSided = new Traffic(sampling);
  }

  /** The listener hears of a topic's first lane, and returns what is to run after its last. */
  public void onNewTopic(BiFunction<String, TopicCounts, Runnable> listener) {
    onNewTopic = listener;
  }

  TopicCounts addLane(String topic) {
    TopicCounts counts = topics.computeIfAbsent(topic, name -> new TopicCounts(sampling));
    if (counts.lanes++ == 0) {
      farewells.put(topic, onNewTopic.apply(topic, counts));
    }
    return counts;
  }

  void removeLane(String topic, TopicCounts counts) {
    if (--counts.lanes == 0) {
      topics.remove(topic);
      requireNonNull(farewells.remove(topic)).run();
    }
  }

  void onSent(PendingBatch batch, TopicCounts topic, long nowNs) {
    all.onSent(batch, nowNs);
    topic.onSent(batch, nowNs);
    queuedNs.add(nowNs, (double) Math.max(0, nowNs - batch.begunNs));
    largestRecordBytes.add(nowNs, batch.largestRecordBytes);
  }

  void onFailed(PendingBatch batch, TopicCounts topic) {
    long nowNs = System.nanoTime();
    all.failedRecords.add(nowNs, batch.recordCount);
    topic.failedRecords.add(nowNs, batch.recordCount);
  }
}
