package io.penstock.client.produce;

import io.penstock.protocol.record.BatchBuilder;
import org.apache.kafka.clients.producer.Callback;
import org.apache.kafka.common.header.Header;
import org.jspecify.annotations.Nullable;

/**
 * A serialized record on its way into a batch.
 *
 * @param partition an index below {@code partitionCount}, or {@link #ANY_PARTITION}
 */
@SuppressWarnings("ArrayRecordComponent") // Only passed along, never compared.
public record Outgoing(
    String topic,
    int partition,
    int partitionCount,
    long timestampMs,
    byte @Nullable [] key,
    byte @Nullable [] value,
    Header[] headers,
    @Nullable Callback callback) {

  /** Leaves the choice to the sticky partitioner. */
  public static final int ANY_PARTITION = -1;

  boolean isSticky() {
    return partition == ANY_PARTITION;
  }

  int keyBytes() {
    return key == null ? -1 : key.length;
  }

  int valueBytes() {
    return value == null ? -1 : value.length;
  }

  boolean appendTo(BatchBuilder builder) {
    return builder.append(timestampMs, key, value, headers);
  }
}
