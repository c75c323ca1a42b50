package io.penstock.broker.onesided;

import io.penstock.broker.partition.Partition;
import io.penstock.broker.partition.PartitionStatus;
import io.penstock.protocol.status.StatusEntry;
import io.penstock.protocol.status.StatusEntry.Mark;
import io.penstock.protocol.status.StatusLayout;
import io.penstock.rdma.Access;
import io.penstock.rdma.Region;
import io.penstock.rdma.SharedMemory;
import io.penstock.storage.LatestAbort;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/** One of a tenant's status tables. Its entries follow one partition after another. */
final class StatusTable {
  /** Memory that the broker writes and one tenant reads. */
  record Exposed(Tenant tenant, SharedMemory memory, ByteBuffer bytes, Region region) {
    static Exposed allocate(Tenant tenant, int lengthBytes) {
      var memory = SharedMemory.allocate("penstock-status", lengthBytes, Access.READ_ONLY);
      try {
        return new Exposed(tenant, memory, memory.buffer(), tenant.expose(memory));
      } catch (RuntimeException e) {
        memory.close();
        throw e;
      }
    }

    void close() {
      tenant.withdraw(region);
      memory.close();
    }
  }

  private final int number;
  private final Exposed summary;
  private final Exposed table;
  private final @Nullable Entry[] entries = new Entry[StatusLayout.TABLE_ENTRIES];

  StatusTable(int number, Exposed summary) {
    this.number = number;
    this.summary = summary;
    table = Exposed.allocate(summary.tenant(), StatusLayout.TABLE_BYTES);
  }

  Entry entry(int index) {
    Entry entry = entries[index];
    if (entry == null) {
      entry = new Entry(index);
      entries[index] = entry;
    }
    return entry;
  }

  /** Frees the memory. No entry may still follow a partition. */
  void close() {
    table.close();
  }

  /**
   * An entry. It outlives the partitions that it follows, so its sequence never repeats, and nor do
   * its stamps. Its lock is contended only while the session agent changes what it follows.
   */
  final class Entry {
    private final int index;
    private final StatusEntry value = new StatusEntry();
    private final Progress progress = new Progress();
    private @Nullable Partition followed;

    private Entry(int index) {
      this.index = index;
    }

    int tableNumber() {
      return number;
    }

    Region tableRegion() {
      return table.region();
    }

    int position() {
      return StatusLayout.entryPosition(index);
    }

    Progress progress() {
      return progress;
    }

    /** The status is taken under the lock, or it could overwrite a newer one from the agent. */
    synchronized void follow(Partition partition) {
      followed = partition;
      publish(partition, partition.status());
    }

    /** Returns once no agent is writing the entry. */
    synchronized void stopFollowing() {
      followed = null;
    }

    synchronized void publish(Partition partition, PartitionStatus status) {
      if (!partition.equals(followed)) {
        return;
      }
      value.set(
          status.readable(), status.leaderEpoch(), status.generation(), status.logStartOffset());
      value.set(
          Mark.HIGH_WATERMARK,
          status.highWatermark(),
          status.highWatermarkSegment(),
          status.highWatermarkPosition());
      value.set(
          Mark.LOG_END, status.logEndOffset(), status.logEndSegment(), status.logEndPosition());
      LatestAbort abort = status.latestAbort();
      value.setTransactions(
          status.lastStableOffset(), abort.count(), abort.producerId(), abort.firstOffset());
      value.publishTo(table.bytes(), position());
      StatusLayout.stamp(summary.bytes(), number, table.bytes(), index);
      progress.advanceTo(value.sequence());
    }
  }
}
