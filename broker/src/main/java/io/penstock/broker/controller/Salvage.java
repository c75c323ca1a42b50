package io.penstock.broker.controller;

import io.penstock.broker.metadata.BrokerInfo;
import io.penstock.broker.metadata.ClusterImage;
import io.penstock.broker.metadata.Eligibility;
import io.penstock.broker.metadata.MetadataRecord;
import io.penstock.broker.metadata.PartitionInfo;
import io.penstock.broker.metadata.TopicInfo;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;

/**
 * Turns one voter's image into the first of a recovered cluster. Later versions may have existed,
 * so nothing in it is trusted to name a leader or to delete a log.
 */
public final class Salvage {
  /** The start of 2025. An epoch that counts seconds from then has room for decades. */
  private static final long EPOCH_ORIGIN_SECONDS = 1_735_689_600;

  private static final int MAX_CLOCK_EPOCH = 1 << 30;

  /** For when the clock is wrong, or the last recovery was only just now. */
  private static final int MIN_EPOCH_LEAP = 100_000;

  /** What is left of a partition. */
  public enum Fate {
    /** A replica that had every committed record, as far as this image knows. */
    IN_SYNC,
    /** Only replicas that had fallen behind. The partition waits for an operator. */
    BEHIND,
    /** No replica. The partition waits for an operator. */
    GONE,
    /** Whatever the backup has. */
    RESTORED
  }

  /** A partition, and which of its replicas survive. */
  public record Outlook(
      String topic, int partition, List<Integer> replicas, List<Integer> survivors, Fate fate) {}

  private final ClusterImage image;
  private final Set<Integer> lost;
  private final boolean fromBackup;

  /** With {@code fromBackup}, the logs are from other times than the image and than each other. */
  public Salvage(ClusterImage image, Set<Integer> lost, boolean fromBackup) {
    this.image = image;
    this.lost = Set.copyOf(lost);
    this.fromBackup = fromBackup;
  }

  public List<Outlook> outlooks() {
    List<Outlook> outlooks = new ArrayList<>();
    for (TopicInfo topic : image.topics()) {
      for (PartitionInfo partition : topic.partitions()) {
        List<Integer> survivors = surviving(partition.replicas());
        outlooks.add(
            new Outlook(
                topic.name(), partition.index(), partition.replicas(), survivors, fate(partition)));
      }
    }
    return outlooks;
  }

  /** Every broker is fenced, and every partition has its surviving logs compared. */
  public ClusterImage image(long nowSeconds) {
    int clockEpoch = Math.clamp(nowSeconds - EPOCH_ORIGIN_SECONDS, 0, MAX_CLOCK_EPOCH);
    List<MetadataRecord> records = new ArrayList<>();
    for (MetadataRecord record : image.toRecords()) {
      switch (record) {
        case MetadataRecord.PutBroker(BrokerInfo broker) ->
            records.add(
                new MetadataRecord.PutBroker(
                    lost.contains(broker.id())
                        ? broker.givenUp()
                        : broker.withState(BrokerInfo.State.FENCED)));
        case MetadataRecord.PutPartition put ->
            records.add(
                new MetadataRecord.PutPartition(
                    put.topicId(), leaderless(put.partition(), clockEpoch)));
        // It may never have been committed, or a later move undid it. The log is set aside.
        case MetadataRecord.PutDiscard _ -> {}
        default -> records.add(record);
      }
    }
    return ClusterImage.fromRecords(image.version() + 1, records);
  }

  private Fate fate(PartitionInfo partition) {
    if (surviving(partition.replicas()).isEmpty()) {
      return Fate.GONE;
    }
    if (fromBackup) {
      return Fate.RESTORED;
    }
    return surviving(partition.candidates()).isEmpty() ? Fate.BEHIND : Fate.IN_SYNC;
  }

  /**
   * The lost replicas keep their places, so that the minimum in sync does not fall and a
   * replacement is filled by itself. The epoch keeps up with the clock, so it also passes those of
   * an earlier recovery from the same metadata.
   */
  private PartitionInfo leaderless(PartitionInfo partition, int clockEpoch) {
    List<Integer> suspects = surviving(fromBackup ? partition.replicas() : partition.candidates());
    return new PartitionInfo(
        partition.index(),
        partition.replicas(),
        suspects,
        suspects,
        PartitionInfo.NO_LEADER,
        Math.max(clockEpoch, Math.addExact(partition.leaderEpoch(), MIN_EPOCH_LEAP)),
        partition.partitionEpoch() + 1,
        partition.adding(),
        partition.removing(),
        partition.deletion(),
        Eligibility.NONE);
  }

  private List<Integer> surviving(List<Integer> brokers) {
    return brokers.stream().filter(id -> !lost.contains(id)).toList();
  }
}
