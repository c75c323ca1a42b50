package io.penstock.broker.onesided;

import io.penstock.broker.partition.PartitionStatus;
import io.penstock.protocol.status.StatusEntry;
import io.penstock.protocol.status.StatusEntry.Mark;
import io.penstock.rdma.Access;
import io.penstock.rdma.Region;
import io.penstock.rdma.SharedMemory;
import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.Map;
import org.apache.kafka.common.Uuid;

/** One topic's status table, exposed once to each tenant that has a feed in it. */
final class StatusTable {
  private record Exposure(Region region, int feeds) {}

  private final long id;
  private final Uuid topicId;
  private final int firstPartition;
  private final SharedMemory memory;
  private final Entry[] entries;
  private final Map<Tenant, Exposure> exposures = new HashMap<>();

  /** Covers the partitions from {@code firstPartition}; those added later get another table. */
  StatusTable(long id, Uuid topicId, int firstPartition, int count) {
    this.id = id;
    this.topicId = topicId;
    this.firstPartition = firstPartition;
    memory =
        SharedMemory.allocate(
            "penstock-status", (long) count * StatusEntry.BYTES, Access.READ_ONLY);
    ByteBuffer bytes = memory.segment().asByteBuffer();
    entries = new Entry[count];
    for (int i = 0; i < count; i++) {
      entries[i] = new Entry(bytes, i * StatusEntry.BYTES);
    }
  }

  long id() {
    return id;
  }

  Uuid topicId() {
    return topicId;
  }

  int firstPartition() {
    return firstPartition;
  }

  int endPartition() {
    return firstPartition + entries.length;
  }

  boolean covers(int partition) {
    return partition >= firstPartition && partition < endPartition();
  }

  Entry entry(int partition) {
    return entries[partition - firstPartition];
  }

  boolean owns(Entry entry) {
    int index = entry.position / StatusEntry.BYTES;
    return index < entries.length && entries[index].equals(entry);
  }

  /** Adds a feed of a tenant, and returns the tenant's region. */
  Region join(Tenant tenant) {
    Exposure exposure = exposures.get(tenant);
    Region region = exposure == null ? tenant.expose(memory) : exposure.region();
    exposures.put(tenant, new Exposure(region, exposure == null ? 1 : exposure.feeds() + 1));
    return region;
  }

  void leave(Tenant tenant) {
    exposures.computeIfPresent(
        tenant,
        (_, exposure) -> {
          if (exposure.feeds() > 1) {
            return new Exposure(exposure.region(), exposure.feeds() - 1);
          }
          tenant.withdraw(exposure.region());
          return null;
        });
  }

  boolean isUnused() {
    return exposures.isEmpty();
  }

  /** Frees the memory, which the data agent must have stopped writing. */
  void close() {
    memory.close();
  }

  /** A partition's entry. Only the data agent writes it. */
  static final class Entry {
    private final ByteBuffer table;
    private final int position;
    private final StatusEntry value = new StatusEntry();
    private final Progress progress = new Progress();

    private Entry(ByteBuffer table, int position) {
      this.table = table;
      this.position = position;
    }

    int position() {
      return position;
    }

    Progress progress() {
      return progress;
    }

    void publish(PartitionStatus status) {
      value.set(
          status.serving(), status.leaderEpoch(), status.generation(), status.logStartOffset());
      value.set(
          Mark.HIGH_WATERMARK,
          status.highWatermark(),
          status.highWatermarkSegment(),
          status.highWatermarkPosition());
      value.set(
          Mark.LOG_END, status.logEndOffset(), status.logEndSegment(), status.logEndPosition());
      publish();
    }

    /** Sends the readers away to open their feeds again. */
    void publishNotServing() {
      value.set(false, value.leaderEpoch(), value.generation(), value.logStartOffset());
      publish();
    }

    private void publish() {
      value.publishTo(table, position);
      progress.advanceTo(value.sequence());
    }
  }
}
