package io.penstock.broker.metrics;

import io.micrometer.core.instrument.Tags;
import io.penstock.broker.follower.FollowerStatus;
import io.penstock.broker.follower.Followers;
import io.penstock.broker.metadata.ClusterImage;
import io.penstock.broker.metadata.MetadataView;
import io.penstock.broker.metadata.PartitionInfo;
import io.penstock.broker.metadata.TopicDefaults;
import io.penstock.broker.metadata.TopicInfo;
import io.penstock.broker.partition.Partition;
import io.penstock.broker.partition.Partitions;
import io.penstock.link.Fallback;
import io.penstock.link.Transport;
import io.penstock.link.TransportUnavailableException;
import java.util.List;
import java.util.Map;

/** The series of partitions: their traffic, leadership and replication. */
final class PartitionSeries {
  private PartitionSeries() {}

  static void addTo(Scrape scrape, Sources broker) {
    addTraffic(scrape, broker.partitions());
    addLeadership(scrape, broker.metadata());
    addFollowing(scrape, broker.followers());
  }

  /** By partition, since a topic's sum would fall when one of its replicas moved away. */
  private static void addTraffic(Scrape scrape, Partitions partitions) {
    for (Partition partition : partitions.all()) {
      Tags labels = Scrape.labels(partition.topicPartition());
      scrape.counter(
          "records_in", "Records appended as leader", labels, partition.traffic().recordsIn());
      scrape.counter("bytes_in", "Bytes appended as leader", labels, partition.traffic().bytesIn());
      scrape.counter(
          "bytes_out",
          "Bytes that went to consumers and workers; one-sided consumers report their own",
          labels,
          partition.traffic().bytesOut(/* followers= */ false));
      scrape.counter(
          "replication_bytes_out",
          "Bytes that went to followers",
          labels,
          partition.traffic().bytesOut(/* followers= */ true));
      scrape.gauge(
          "partition_size_bytes",
          "The batches in this replica",
          labels,
          partition.log().sizeBytes());
    }
    scrape.gauge(
        "offline_replicas", "Logs of this broker that have failed", partitions.offlineCount());
    scrape.gauge(
        "set_aside_logs", "Logs that the metadata knows nothing of", partitions.setAsideCount());
    scrape.gauge(
        "cleanup_paused",
        "1 while retention and compaction wait for an operator",
        partitions.isCleanupPaused() ? 1 : 0);
    scrape.gauge(
        "damaged_replicas", "Logs of this broker that await a repair", partitions.damagedCount());
  }

  private static void addLeadership(Scrape scrape, MetadataView metadata) {
    ClusterImage image = metadata.image();
    List<PartitionInfo> all =
        image.topics().stream().flatMap(topic -> topic.partitions().stream()).toList();
    List<PartitionInfo> led = all.stream().filter(p -> p.leader() == metadata.brokerId()).toList();
    scrape.gauge("led_partitions", "Partitions that this broker leads", led.size());
    scrape.gauge(
        "under_replicated_partitions",
        "Partitions that this broker leads with a replica out of sync",
        led.stream().filter(p -> p.isr().size() < p.replicas().size() - p.adding().size()).count());
    scrape.gauge(
        "under_min_isr_partitions",
        "Partitions that this broker leads with too few replicas in sync to commit",
        image.topics().stream().mapToLong(topic -> belowMinimum(topic, metadata)).sum());
    scrape.gauge(
        "offline_partitions",
        "Partitions of the whole cluster that have no leader",
        all.stream().filter(p -> !p.hasLeader()).count());
    scrape.gauge(
        "controller",
        "1 on the controller",
        metadata.controllerId() == metadata.brokerId() ? 1 : 0);
  }

  private static long belowMinimum(TopicInfo topic, MetadataView metadata) {
    int configured = TopicDefaults.minInSync(topic, metadata.topicDefaults().minInSync());
    return topic.partitions().stream()
        .filter(p -> p.leader() == metadata.brokerId() && p.isr().size() < p.minInSync(configured))
        .count();
  }

  private static void addFollowing(Scrape scrape, Followers followers) {
    List<FollowerStatus> followed = followers.status();
    for (FollowerStatus status : followed) {
      scrape.gauge(
          "replica_lag_records",
          "How far a replica ends below the last watermark that it saw of its leader",
          Scrape.labels(status.partition()),
          status.lagRecords());
    }
    Map<Fallback, Long> fallbacks = followers.fallbacks();
    for (Transport transport : Transport.values()) {
      Tags labels = Scrape.label("transport", transport);
      scrape.gauge(
          "followed_partitions",
          "Partitions that this broker is copying",
          labels,
          followed.stream().filter(status -> status.transport() == transport).count());
      if (transport == Transport.TCP) {
        continue;
      }
      // Zeros too: Prometheus sees no increase in a counter's first value.
      for (var reason : TransportUnavailableException.Reason.values()) {
        scrape.counter(
            "replica_fallbacks",
            "Times that this broker's replication passed over or left a transport",
            labels.and(Scrape.label("reason", reason)),
            fallbacks.getOrDefault(new Fallback(transport, reason), 0L));
      }
    }
  }
}
