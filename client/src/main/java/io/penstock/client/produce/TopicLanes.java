package io.penstock.client.produce;

import io.penstock.client.cluster.ClusterView;
import io.penstock.client.cluster.Metadata;
import io.penstock.client.write.WriteEngine;
import java.util.Arrays;
import java.util.concurrent.ThreadLocalRandom;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/**
 * One topic's lanes, and the partition that records without a key stick to. All but {@link #find}
 * runs under the lock.
 */
final class TopicLanes {
  private final String name;
  private final WriteEngine engine;
  private final Metadata metadata;
  private final boolean adaptive;

  // Read without the lock. A slot that is missed or out of date only sends a record the slow way.
  private volatile @Nullable Slot[] slots = {};
  private volatile @Nullable Slot sticky;

  // Volatile, so that a caller without the lock can see that there is no need to set it.
  private volatile boolean used = true;

  TopicLanes(String name, WriteEngine engine, Metadata metadata, boolean adaptive) {
    this.name = name;
    this.engine = engine;
    this.metadata = metadata;
    this.adaptive = adaptive;
    metadata.watch(name);
  }

  String name() {
    return name;
  }

  /** The record's slot, if that needs no decision. */
  @Nullable Slot find(Outgoing record) {
    if (record.isSticky()) {
      Slot slot = sticky;
      return slot != null && slot.partition.partition() < record.partitionCount() ? slot : null;
    }
    @Nullable Slot[] known = slots;
    return record.partition() < known.length ? known[record.partition()] : null;
  }

  boolean isMarkedUsed() {
    return used;
  }

  void markUsed() {
    if (!used) {
      used = true;
    }
  }

  Slot slotFor(Outgoing record) {
    markUsed();
    return record.isSticky() ? stickySlot(record.partitionCount()) : slot(record.partition());
  }

  private Slot slot(int partition) {
    if (partition >= slots.length) {
      slots = Arrays.copyOf(slots, Math.max(partition + 1, 2 * slots.length));
    }
    Slot slot = slots[partition];
    if (slot == null) {
      TopicPartition key = new TopicPartition(name, partition);
      slot = new Slot(key, engine.lane(key));
      slots[partition] = slot;
    }
    return slot;
  }

  /** The sticky partition. It changes only between batches, after about one batch of bytes. */
  private Slot stickySlot(int partitionCount) {
    Slot slot = sticky;
    if (slot == null
        || slot.partition.partition() >= partitionCount // The topic was made anew, and smaller.
        || (!slot.lane.hasOpenBatch() && slot.endStickiness(engine.settings().batchBytes() / 2))) {
      slot = choose(partitionCount);
      sticky = slot;
    }
    return slot;
  }

  /** The second of two random draws if the first is behind, which steers load off slow brokers. */
  private Slot choose(int partitionCount) {
    Slot first = draw(partitionCount);
    return adaptive && first.lane.hasBacklog() ? draw(partitionCount) : first;
  }

  /** A random partition, one with a leader if there is any. */
  private Slot draw(int partitionCount) {
    ClusterView view = metadata.view();
    int start = ThreadLocalRandom.current().nextInt(partitionCount);
    for (int i = 0; i < partitionCount; i++) {
      int partition = (start + i) % partitionCount;
      if (view.leader(new TopicPartition(name, partition)) != null) {
        return slot(partition);
      }
    }
    return slot(start);
  }

  /** Lets the topic go, and says so, if it has been unused since the last call. */
  boolean retireIfUnused() {
    if (used || Arrays.stream(slots).anyMatch(slot -> slot != null && !slot.lane.isIdle())) {
      used = false;
      return false;
    }
    for (Slot slot : slots) {
      if (slot != null) {
        engine.forget(slot.partition);
      }
    }
    metadata.unwatch(name);
    return true;
  }
}
