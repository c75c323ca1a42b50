package io.penstock.client.write;

import static java.util.Objects.requireNonNull;

import java.nio.ByteBuffer;
import java.util.Deque;
import java.util.function.IntFunction;
import org.apache.kafka.common.KafkaException;
import org.jspecify.annotations.Nullable;

/** A batch from its first record until it is answered. Instances are pooled with their buffers. */
final class PendingBatch {
  final ByteBuffer buffer;

  /** The bytes of {@code buffer.memory} that it stands for. */
  final int chargedBytes;

  /** Where the pool keeps it between uses, if it has one of the pool's sizes. */
  final @Nullable Deque<PendingBatch> home;

  /** The lane's next sealed batch. */
  @Nullable PendingBatch next;

  @Nullable Lane lane;
  @Nullable Outcome outcome;
  int sizeBytes;
  int uncompressedBytes;
  int largestRecordBytes;
  int recordCount;
  int attempts;
  long begunNs;
  long sentNs;

  /** A compression job has the buffer, on any thread. */
  boolean compressing;

  /** It has its producer id, sequence and CRC. */
  boolean stamped;

  /** A link may read the buffer, so it must not change. */
  boolean inFlight;

  /** Its fate is known. It is reported once those before it have been. */
  boolean settled;

  /** It has left its lane, and only waits for a link or a job to let go of it. */
  boolean reported;

  long baseOffset;
  long appendTimeMs;
  @Nullable KafkaException failure;
  private @Nullable IntFunction<KafkaException> recordFailures;

  PendingBatch(int capacityBytes, int chargedBytes, @Nullable Deque<PendingBatch> home) {
    this.home = home;
    this.buffer = ByteBuffer.allocate(capacityBytes);
    this.chargedBytes = chargedBytes;
  }

  void begin(Lane owner, Outcome listener, long nowNs) {
    lane = owner;
    outcome = listener;
    begunNs = nowNs;
    attempts = 0;
    stamped = false;
    inFlight = false;
    settled = false;
    reported = false;
    failure = null;
    recordFailures = null;
  }

  /** Begins as a batch that takes over some or all of another's records. */
  void succeed(PendingBatch other) {
    begin(requireNonNull(other.lane), requireNonNull(other.outcome), other.begunNs);
  }

  void store(long offset, long timeMs) {
    settled = true;
    baseOffset = offset;
    appendTimeMs = timeMs;
  }

  void fail(KafkaException cause) {
    fail(cause, index -> cause);
  }

  /** The first verdict stands. */
  void fail(KafkaException cause, IntFunction<KafkaException> ofRecords) {
    if (!settled) {
      settled = true;
      failure = cause;
      recordFailures = ofRecords;
    }
  }

  void report() {
    Outcome listener = requireNonNull(outcome);
    outcome = null;
    reported = true;
    if (failure == null) {
      listener.onStored(recordCount, baseOffset, appendTimeMs);
    } else {
      listener.onFailed(recordCount, failure, requireNonNull(recordFailures));
    }
  }
}
