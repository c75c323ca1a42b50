package io.penstock.broker.metrics;

import io.micrometer.core.instrument.Tags;
import io.penstock.broker.metadata.ClusterImage;
import io.penstock.broker.metadata.MetadataListener;
import io.penstock.broker.metadata.PartitionInfo;
import io.penstock.broker.metadata.TopicInfo;
import java.util.concurrent.atomic.LongAdder;

/**
 * Counts the replicas that leave and join in-sync sets. A change counts on the broker that leads
 * after it, so a cluster's sum has it once, also where the old leader has died.
 */
final class InSyncChanges implements MetadataListener {
  private final int brokerId;
  private final LongAdder shrinks = new LongAdder();
  private final LongAdder expands = new LongAdder();

  InSyncChanges(int brokerId) {
    this.brokerId = brokerId;
  }

  @Override
  public void onImage(ClusterImage previous, ClusterImage current) {
    for (TopicInfo topic : current.topicsNotSharedWith(previous)) {
      for (PartitionInfo now : topic.partitions()) {
        PartitionInfo before = previous.partition(topic.id(), now.index());
        if (before != null && now.leader() == brokerId) {
          count(before, now);
        }
      }
    }
  }

  void addTo(Scrape scrape) {
    scrape.counter(
        "isr_shrinks", "Replicas that left an in-sync set led here", Tags.empty(), shrinks.sum());
    scrape.counter(
        "isr_expands", "Replicas that joined an in-sync set led here", Tags.empty(), expands.sum());
  }

  /** A replica that was moved away has not fallen behind, and is not among the replicas. */
  private void count(PartitionInfo before, PartitionInfo now) {
    for (int replica : now.replicas()) {
      boolean inSync = now.isr().contains(replica);
      if (inSync != before.isr().contains(replica)) {
        (inSync ? expands : shrinks).increment();
      }
    }
  }
}
