package io.penstock.link.onesided;

import io.penstock.link.Delivery;
import io.penstock.link.onesided.Windows.Window;
import io.penstock.protocol.record.Batch;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.IntFunction;
import org.apache.kafka.common.TopicIdPartition;

/**
 * A deal, and a copy of its batches. A job may take minutes, during which its segment can be
 * deleted, and a worker that still held a window on that would lose its session and its locks.
 */
final class DealtBatches implements Delivery {
  private static final ByteBuffer NOTHING = ByteBuffer.allocate(0);

  /** Offsets, and where in the segment the whole batches that hold them lie. */
  record Run(Range range, int position, int sizeBytes) {
    int end() {
      return position + sizeBytes;
    }
  }

  final long generation;
  final long segmentBaseOffset;

  private final TopicIdPartition partition;
  private final List<Run> runs;
  private final List<Range> ranges;
  private final Consumer<DealtBatches> onClose;
  private ByteBuffer buffer = NOTHING;

  // How far the copy has come: in the runs, in the segment and in the buffer.
  private int run;
  private int segmentPosition;
  private int copiedBytes;

  private int position;
  private int sizeBytes;

  DealtBatches(
      TopicIdPartition partition,
      long generation,
      long segmentBaseOffset,
      List<Run> runs,
      Consumer<DealtBatches> onClose) {
    this.partition = partition;
    this.generation = generation;
    this.segmentBaseOffset = segmentBaseOffset;
    this.runs = List.copyOf(runs);
    this.onClose = onClose;
    ranges = new ArrayList<>(runs.size());
    runs.forEach(each -> ranges.add(each.range()));
    segmentPosition = runs.get(0).position();
  }

  boolean isCopied() {
    return run == runs.size();
  }

  /** The position in the segment of the next byte to copy. */
  int segmentPosition() {
    return segmentPosition;
  }

  /** Copies as much of the current run as lies in the window that holds its next byte. */
  void copyFrom(Window window, IntFunction<ByteBuffer> buffers) {
    if (copiedBytes == 0) {
      buffer = buffers.apply(runs.get(runs.size() - 1).end() - segmentPosition);
    }
    int length = (int) (Math.min(runs.get(run).end(), window.end()) - segmentPosition);
    int from = (int) (segmentPosition - window.start());
    if (window.isCopy()) {
      window.grant().grant().copyTo(from, length, buffer, copiedBytes);
    } else {
      window.region().copyTo(from, length, buffer, copiedBytes);
    }
    copiedBytes += length;
    segmentPosition += length;
    // Runs may share a batch, and there may be others' batches between them.
    while (!isCopied() && segmentPosition >= runs.get(run).end()) {
      run++;
    }
    if (!isCopied()) {
      segmentPosition = Math.max(segmentPosition, runs.get(run).position());
    }
  }

  /** Whether the user has looked at any batch. */
  boolean isBegun() {
    return position + sizeBytes > 0;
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
    int leftBytes = copiedBytes - position;
    sizeBytes = leftBytes < Batch.HEADER_BYTES ? 0 : Batch.sizeBytes(buffer, position);
    if (sizeBytes >= Batch.HEADER_BYTES && sizeBytes <= leftBytes) {
      return Step.BATCH;
    }
    sizeBytes = 0;
    return leftBytes == 0 ? Step.END : Step.LOST;
  }

  @Override
  public ByteBuffer buffer() {
    return buffer;
  }

  @Override
  public int position() {
    return position;
  }

  @Override
  public int sizeBytes() {
    return sizeBytes;
  }

  @Override
  public void close() {
    onClose.accept(this);
  }
}
