package io.penstock.client.produce;

import static java.util.Objects.requireNonNull;

import io.penstock.client.write.Lane;
import io.penstock.client.write.OpenBatch;
import io.penstock.protocol.record.BatchBuilder;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/**
 * A lane, and the receipt of its open batch. A record joins both under that batch's own lock, so
 * senders meet only when they write to the same partition at the same moment.
 */
final class Slot {
  private static final int RECORD_OVERHEAD_BYTES = 8;

  final TopicPartition partition;
  final Lane lane;

  // Kept here too, so that a send to one of many partitions waits for fewer cache misses in a row.
  private final OpenBatch open;
  private final BatchBuilder builder;

  private @Nullable Receipt receipt;
  private long stickyBytes;

  Slot(TopicPartition partition, Lane lane) {
    this.partition = partition;
    this.lane = lane;
    this.open = lane.open();
    this.builder = open.builder();
  }

  /** Null if no open batch has room for the record. Safe from any thread. */
  @Nullable RecordFuture append(Outgoing record) {
    if (!open.isPresent()) {
      return null;
    }
    open.lock();
    try {
      return add(record);
    } finally {
      open.unlock();
    }
  }

  /** Begins a batch with the record, under the dispatcher's lock. Null if there is no memory. */
  @Nullable RecordFuture begin(Outgoing record, int sizeBytes, Dispatcher dispatcher, long nowNs) {
    Receipt next = new Receipt(dispatcher, partition, receipt);
    open.lock();
    try {
      if (!lane.begin(sizeBytes, next, nowNs)) {
        return null;
      }
      receipt = next;
      return requireNonNull(add(record));
    } finally {
      open.unlock();
    }
  }

  private @Nullable RecordFuture add(Outgoing record) {
    if (!record.appendTo(builder)) {
      return null;
    } else if (record.isSticky()) {
      stickyBytes += RECORD_OVERHEAD_BYTES + record.keyBytes() + record.valueBytes();
    }
    return requireNonNull(receipt)
        .add(record.timestampMs(), record.keyBytes(), record.valueBytes(), record.callback());
  }

  /** Whether records without a key have brought enough bytes. Asked while no batch is open. */
  boolean endStickiness(int enoughBytes) {
    if (stickyBytes < enoughBytes) {
      return false;
    }
    stickyBytes = 0;
    return true;
  }
}
