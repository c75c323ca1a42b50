package io.penstock.client;

import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.RetriableException;

/**
 * The broker took its memory back while records were being read in place, as when it deletes a
 * segment under a reader that was stopped. Records of this poll from {@link #offset} on may have
 * shown zeros, so discard them. The reader has moved back there, and may be polled again.
 */
public final class RecordsRevokedException extends RetriableException {
  private final long offset;

  public RecordsRevokedException(TopicPartition partition, long offset, Throwable cause) {
    super(
        "The broker withdrew %s while it was being read; discard its records from offset %d on"
            .formatted(partition, offset),
        cause);
    this.offset = offset;
  }

  public long offset() {
    return offset;
  }
}
