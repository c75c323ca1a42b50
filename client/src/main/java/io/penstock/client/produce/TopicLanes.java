package io.penstock.client.produce;

import io.penstock.client.cluster.ClusterView;
import io.penstock.client.cluster.Metadata;
import io.penstock.client.write.Lane;
import io.penstock.client.write.WriteEngine;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ThreadLocalRandom;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/**
 * One topic's lanes, and the partition that records without a key stick to. Used under the lock.
 */
final class TopicLanes {
  /** A lane, and the receipt of its open batch. */
  static final class Slot {
    final TopicPartition partition;
    final Lane lane;
    @Nullable Receipt receipt;

    Slot(TopicPartition partition, Lane lane) {
      this.partition = partition;
      this.lane = lane;
    }
  }

  private static final int RECORD_OVERHEAD_BYTES = 8;

  private final String name;
  private final WriteEngine engine;
  private final Metadata metadata;
  private final boolean adaptive;
  private final List<@Nullable Slot> slots = new ArrayList<>();
  private @Nullable Slot sticky;
  private long stickyBytes;
  private boolean used = true;

  TopicLanes(String name, WriteEngine engine, Metadata metadata, boolean adaptive) {
    this.name = name;
    this.engine = engine;
    this.metadata = metadata;
    this.adaptive = adaptive;
    metadata.watch(name);
  }

  Slot slotFor(Outgoing record) {
    used = true;
    return record.isSticky() ? stickySlot(record.partitionCount()) : slot(record.partition());
  }

  private Slot slot(int partition) {
    while (slots.size() <= partition) {
      slots.add(null);
    }
    Slot slot = slots.get(partition);
    if (slot == null) {
      TopicPartition key = new TopicPartition(name, partition);
      slot = new Slot(key, engine.lane(key));
      slots.set(partition, slot);
    }
    return slot;
  }

  /** The sticky partition. It changes only between batches, after about one batch of bytes. */
  private Slot stickySlot(int partitionCount) {
    if (sticky == null
        || sticky.partition.partition() >= partitionCount // The topic was made anew, and smaller.
        || (!sticky.lane.hasOpenBatch() && stickyBytes >= engine.settings().batchBytes() / 2)) {
      sticky = choose(partitionCount);
      stickyBytes = 0;
    }
    return sticky;
  }

  void onAppended(Outgoing record) {
    if (record.isSticky()) {
      stickyBytes += RECORD_OVERHEAD_BYTES + record.keyBytes() + record.valueBytes();
    }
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
    if (used || slots.stream().anyMatch(slot -> slot != null && !slot.lane.isIdle())) {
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
