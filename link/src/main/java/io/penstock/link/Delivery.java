package io.penstock.link;

import java.nio.ByteBuffer;
import java.util.List;
import org.apache.kafka.common.TopicIdPartition;

/**
 * Records of one partition that a broker has locked for a worker, and the batches that hold them,
 * in order. The link checks that a batch is whole; its user checks the CRC, and passes over markers
 * and records outside the ranges. The broker leaves aborted records out of the ranges.
 */
public interface Delivery extends AutoCloseable {
  /** Offsets from the first to the last, both included, on their nth delivery. */
  record Range(long firstOffset, long lastOffset, short deliveryCount) {}

  /** What {@link #next} found. */
  enum Step {
    /** There is a current batch. */
    BATCH,
    /** The next batch has not arrived. Poll the link, and ask again. */
    WAIT,
    /** The log has no more records in the ranges, so the user gives up the rest as gaps. */
    END,
    /** The rest can't be read here, though it may exist, so the user releases it. */
    LOST
  }

  TopicIdPartition partition();

  /** At least one, ascending, and without overlap. */
  List<Range> ranges();

  /**
   * Moves to the next batch, and makes the previous one invalid. The user may stop calling once it
   * has seen the last offset. Throws as {@link ShareLink#poll} does if the link has failed.
   */
  Step next();

  /** Holds the current batch, big-endian. Use absolute reads only. */
  ByteBuffer buffer();

  /** Where the current batch starts in {@link #buffer}. */
  int position();

  /** The current batch's whole size. */
  int sizeBytes();

  /** Lets go of the bytes, not of the locks. Harmless once the link has failed or been closed. */
  @Override
  void close();
}
