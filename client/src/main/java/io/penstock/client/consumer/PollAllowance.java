package io.penstock.client.consumer;

import io.penstock.client.read.ReadAllowance;

/**
 * Holds one poll to {@code fetch.max.bytes}, and each partition's turn in it to {@code
 * max.partition.fetch.bytes}. As in Kafka, a first batch may be larger, or nothing could pass it.
 */
final class PollAllowance implements ReadAllowance {
  private final int maxPollBytes;
  private final int maxPartitionBytes;
  private int maxTurnBytes;
  private long pollBytes;
  private long turnBytes;
  private boolean full;

  PollAllowance(int maxPollBytes, int maxPartitionBytes) {
    this.maxPollBytes = maxPollBytes;
    this.maxPartitionBytes = maxPartitionBytes;
  }

  void startPoll() {
    pollBytes = 0;
    full = false;
  }

  void startTurn(boolean oneBatchOnly) {
    turnBytes = 0;
    maxTurnBytes = oneBatchOnly ? 0 : maxPartitionBytes;
  }

  /** Whether a batch was refused for the size of the whole poll. */
  boolean isFull() {
    return full;
  }

  @Override
  public boolean isSpent() {
    return turnBytes > 0 && turnBytes >= maxTurnBytes;
  }

  @Override
  public boolean take(int bytes) {
    full = pollBytes > 0 && pollBytes + bytes > maxPollBytes;
    if (full || (turnBytes > 0 && turnBytes + bytes > maxTurnBytes)) {
      return false;
    }
    pollBytes += bytes;
    turnBytes += bytes;
    return true;
  }
}
