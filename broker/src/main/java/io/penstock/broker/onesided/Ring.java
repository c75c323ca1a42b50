package io.penstock.broker.onesided;

import io.penstock.broker.onesided.Assemblies.Assembly;
import io.penstock.broker.onesided.RingReader.GarbageException;
import io.penstock.broker.partition.Acks;
import io.penstock.broker.partition.Partition;
import io.penstock.broker.partition.Receipt;
import io.penstock.protocol.Words;
import io.penstock.protocol.record.RecordRules;
import io.penstock.protocol.ring.Ack;
import io.penstock.protocol.ring.Frame;
import io.penstock.protocol.ring.RingLayout;
import java.nio.ByteBuffer;
import java.util.Arrays;
import org.apache.kafka.common.errors.ApiException;
import org.apache.kafka.common.errors.CorruptRecordException;
import org.apache.kafka.common.errors.RecordTooLargeException;
import org.jspecify.annotations.Nullable;

/** Appends the batches of one ring, and answers them in order. Data agent only. */
final class Ring implements RingReader.Handler {
  /** A batch that awaits its answer. */
  private static final class Pending {
    final Receipt receipt = new Receipt();
    Acks acks = Acks.ALL;

    /** Null if the batch was refused. */
    @Nullable Partition partition;

    short errorCode;

    /** Set if single records got it refused. */
    @Nullable RecordRules brokenRules;
  }

  private final ByteBuffer memory;
  private final RingReader reader;
  private final Routes routes;
  private final Assembly assembly;
  private final Progress progress = new Progress();
  private final Pending[] pending = new Pending[RingLayout.MAX_IN_FLIGHT];
  private long received;
  private long answered;

  /** Why the batch that is being skipped was refused. */
  private short skipErrorCode;

  Ring(ByteBuffer memory, Routes routes, Assembly assembly) {
    this.memory = memory;
    this.routes = routes;
    this.assembly = assembly;
    reader = new RingReader(memory, assembly);
    Arrays.setAll(pending, _ -> new Pending());
    setSleeping(true);
  }

  Progress progress() {
    return progress;
  }

  /** Appends what has arrived and answers what can be answered; returns how much that was. */
  int drain(ByteBuffer scratch, long nowNs) {
    int work = reader.read(this, scratch, nowNs) + answer();
    if (work > 0) {
      progress.advanceTo(reader.head() + answered);
    }
    return work;
  }

  boolean isDrained() {
    return reader.isDrained();
  }

  /** Whether there is work to come that no doorbell will announce. */
  boolean isWaiting() {
    return owesAnswers() || reader.lacksMemory();
  }

  void close() {
    assembly.release();
  }

  private boolean owesAnswers() {
    return answered < received;
  }

  void setSleeping(boolean sleeping) {
    Words.put(memory, RingLayout.SLEEPING, sleeping ? 1 : 0);
  }

  @Override
  public boolean wants(Frame frame) {
    try {
      if (frame.payloadBytes() > routes.of(frame).maxBatchBytes()) {
        throw new RecordTooLargeException("The batch is above max.message.bytes");
      } else if (!assembly.fits(frame.payloadBytes())) {
        throw new RecordTooLargeException("The batch is above queued.max.request.bytes");
      }
      return true;
    } catch (ApiException e) {
      skipErrorCode = Refusal.errorCode(e);
      return false;
    }
  }

  @Override
  public void onFrame(Frame frame, @Nullable ByteBuffer payload) {
    if (!frame.isBatch()) {
      onReport(frame);
      return;
    }
    if (received - answered == pending.length) {
      throw new GarbageException("more batches than may be in flight");
    }
    Pending batch = pending[(int) (received++ % pending.length)];
    batch.partition = null;
    batch.brokenRules = null;
    batch.errorCode = payload == null ? skipErrorCode : append(frame, payload, batch);
    answer();
  }

  private short append(Frame frame, ByteBuffer payload, Pending batch) {
    try {
      Partition partition = routes.of(frame);
      batch.acks = Acks.of(frame.acks());
      partition.append(
          payload, 0, frame.payloadBytes(), frame.leaderEpoch(), batch.acks, batch.receipt);
      batch.partition = partition;
      return 0;
    } catch (CorruptRecordException e) {
      throw new GarbageException("a damaged batch: " + e.getMessage());
    } catch (ApiException e) {
      if (e.getCause() instanceof RecordRules.Breach breach) {
        batch.brokenRules = breach.rules();
      }
      return Refusal.errorCode(e);
    }
  }

  private void onReport(Frame frame) {
    try {
      routes
          .of(frame)
          .onFollowerProgress(
              frame.replicaId(), frame.brokerEpoch(), frame.leaderEpoch(), frame.logEndOffset());
    } catch (ApiException _) {
      // The follower learns from its status entry that the partition has gone.
    }
  }

  private int answer() {
    int count = 0;
    for (; owesAnswers(); count++) {
      Pending batch = pending[(int) (answered % pending.length)];
      if (!isSettled(batch)) {
        break;
      }
      publishAnswer(batch);
      batch.partition = null;
      answered++;
    }
    return count;
  }

  private void publishAnswer(Pending batch) {
    int position = RingLayout.ackPosition(answered);
    if (batch.errorCode == 0) {
      Receipt receipt = batch.receipt;
      Ack.publish(
          memory,
          position,
          answered,
          batch.errorCode,
          receipt.baseOffset(),
          receipt.appendTimeMs());
    } else if (batch.brokenRules != null) {
      Ack.publish(memory, position, answered, batch.errorCode, batch.brokenRules);
    } else {
      Ack.publish(memory, position, answered, batch.errorCode, -1, -1);
    }
  }

  private static boolean isSettled(Pending batch) {
    try {
      return batch.partition == null
          || batch.partition.isAcknowledged(
              batch.receipt.leaderEpoch(), batch.receipt.endOffset(), batch.acks);
    } catch (ApiException e) {
      batch.errorCode = Refusal.errorCode(e);
      return true;
    }
  }
}
