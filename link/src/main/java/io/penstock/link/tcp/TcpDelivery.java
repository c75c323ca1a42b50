package io.penstock.link.tcp;

import io.penstock.link.Delivery;
import io.penstock.protocol.record.Batch;
import java.nio.ByteBuffer;
import java.util.List;
import org.apache.kafka.common.TopicIdPartition;

/** One partition's part of a ShareFetch reply. */
final class TcpDelivery implements Delivery {
  private final TopicIdPartition partition;
  private final List<Range> ranges;
  private final ByteBuffer batches;
  private int position;
  private int sizeBytes;
  private boolean closed;

  TcpDelivery(TopicIdPartition partition, List<Range> ranges, ByteBuffer batches) {
    this.partition = partition;
    this.ranges = ranges;
    this.batches = batches;
  }

  @Override
  public TopicIdPartition partition() {
    return partition;
  }

  @Override
  public List<Range> ranges() {
    return ranges;
  }

  @Override
  public Step next() {
    position += sizeBytes;
    sizeBytes = 0;
    int leftBytes = batches.limit() - position;
    if (leftBytes == 0) {
      return Step.END;
    }
    int claimedBytes = leftBytes < Batch.HEADER_BYTES ? 0 : Batch.sizeBytes(batches, position);
    if (claimedBytes < Batch.HEADER_BYTES || claimedBytes > leftBytes) {
      // Calling the rest gaps would give up any record in the batch that was cut short.
      return Step.LOST;
    }
    sizeBytes = claimedBytes;
    return Step.BATCH;
  }

  @Override
  public ByteBuffer buffer() {
    return batches;
  }

  @Override
  public int position() {
    return position;
  }

  @Override
  public int sizeBytes() {
    return sizeBytes;
  }

  boolean isClosed() {
    return closed;
  }

  @Override
  public void close() {
    closed = true;
  }
}
