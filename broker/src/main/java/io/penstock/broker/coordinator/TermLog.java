package io.penstock.broker.coordinator;

import io.penstock.broker.partition.Acks;
import io.penstock.broker.partition.Partition;
import io.penstock.broker.partition.PartitionStatus;
import io.penstock.broker.partition.Produce;
import io.penstock.broker.partition.ReadLimit;
import io.penstock.storage.segment.LogSlice;
import java.nio.ByteBuffer;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.apache.kafka.common.errors.FencedLeaderEpochException;
import org.apache.kafka.common.errors.KafkaStorageException;
import org.apache.kafka.common.errors.NotCoordinatorException;
import org.apache.kafka.common.errors.NotEnoughReplicasException;
import org.apache.kafka.common.errors.NotLeaderOrFollowerException;
import org.apache.kafka.common.errors.TimeoutException;
import org.apache.kafka.common.record.internal.ControlRecordType;
import org.apache.kafka.common.record.internal.MemoryRecords;
import org.apache.kafka.common.record.internal.Record;
import org.apache.kafka.common.record.internal.RecordBatch;
import org.apache.kafka.common.requests.TransactionResult;
import org.apache.kafka.coordinator.common.runtime.CoordinatorPlayback;
import org.apache.kafka.coordinator.common.runtime.Deserializer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A partition of an internal topic during one term. Its epoch fences every read and write. */
final class TermLog {
  /** How far a load has come. */
  enum Progress {
    /** Nothing can be read yet: the lease has lapsed, or the log's tail is not yet replicated. */
    WAITING,
    MORE,
    DONE
  }

  private static final Logger LOG = LoggerFactory.getLogger(TermLog.class);
  private static final int READ_BYTES = 512 << 10;

  final Partition partition;
  final int leaderEpoch;
  private boolean warned;

  TermLog(Partition partition, int leaderEpoch) {
    this.partition = partition;
    this.leaderEpoch = leaderEpoch;
  }

  /**
   * Appends a batch and returns the offset after it. That waits for the partition's agent, but not
   * for replicas or the disk: the watermark tells of those.
   *
   * @param write gives it to the partition, in the way that suits its kind
   */
  long append(ByteBuffer batch, long timeoutMs, Consumer<Produce> write) {
    Append append = new Append();
    append.set(batch, batch.position(), batch.remaining(), leaderEpoch, Acks.ALL, timeoutMs);
    write.accept(append);
    RuntimeException refusal = append.refusal.join();
    if (refusal == null) {
      warned = false;
      return append.endOffset();
    }
    boolean cannotStore =
        refusal instanceof NotEnoughReplicasException
            || refusal instanceof KafkaStorageException
            || refusal instanceof TimeoutException;
    if (cannotStore && !warned) {
      warned = true;
      LOG.warn("Cannot write to {}, so its clients must wait: {}", partition, refusal.getMessage());
    }
    boolean deposed =
        refusal instanceof NotLeaderOrFollowerException
            || refusal instanceof FencedLeaderEpochException;
    // The runtime or its timers log any other as a bug, with a stack trace for each write.
    throw cannotStore || deposed ? new NotCoordinatorException(refusal.getMessage()) : refusal;
  }

  private static final class Append extends Produce {
    final CompletableFuture<@Nullable RuntimeException> refusal = new CompletableFuture<>();

    @Override
    protected void onConsumed() {
      if (endOffset() > 0) {
        refusal.complete(null);
      }
    }

    @Override
    protected void onAnswer(@Nullable RuntimeException failure) {
      refusal.complete(failure);
    }
  }

  /** Replays the whole log into a state machine, a bounded part at a time. */
  final class Load<U> {
    private final Machine<?, U> machine;
    private final CoordinatorPlayback<U> state;
    private long nextOffset;

    Load(Machine<?, U> machine, CoordinatorPlayback<U> state) {
      this.machine = machine;
      this.state = state;
    }

    Progress advance() {
      try {
        PartitionStatus status = partition.requireLeader(leaderEpoch);
        nextOffset = Math.max(nextOffset, status.logStartOffset());
        // The previous leader may have acknowledged anything up to our log end. Reading only what
        // is below the watermark waits until all of it is safe.
        if (nextOffset >= status.highWatermark()) {
          return nextOffset >= status.logEndOffset() ? finish() : Progress.WAITING;
        }
        try (LogSlice slice =
            partition
                .reads()
                .read(leaderEpoch, nextOffset, ReadLimit.HIGH_WATERMARK, READ_BYTES, true)
                .records()) {
          if (slice.sizeBytes() == 0) { // Compaction has removed the rest.
            nextOffset = status.highWatermark();
            return Progress.MORE;
          }
          MemoryRecords.readableRecords(slice.toBuffer()).batches().forEach(this::replay);
          return Progress.MORE;
        }
      } catch (NotLeaderOrFollowerException
          | FencedLeaderEpochException
          | KafkaStorageException notServing) {
        return Progress.WAITING;
      }
    }

    /** All of it is committed, so one snapshot at the end serves every read. */
    private Progress finish() {
      if (nextOffset > 0) {
        state.updateLastWrittenOffset(nextOffset);
        state.updateLastCommittedOffset(nextOffset);
      }
      return Progress.DONE;
    }

    private void replay(RecordBatch batch) {
      batch.ensureValid();
      for (Record record : batch) {
        if (record.offset() < nextOffset || !record.hasKey()) {
          continue;
        }
        if (batch.isControlBatch()) {
          replayMarker(batch, ControlRecordType.parse(record.key()));
        } else {
          replayRecord(batch, record);
        }
      }
      nextOffset = batch.nextOffset();
    }

    private void replayRecord(RecordBatch batch, Record record) {
      try {
        U decoded = machine.deserializer().deserialize(record.key(), record.value());
        machine.restore(
            partition.topicPartition(),
            decoded,
            each -> state.replay(record.offset(), batch.producerId(), batch.producerEpoch(), each));
      } catch (Deserializer.UnknownRecordTypeException laterKind) {
        // It changes nothing that this release knows of. An unknown version of a known kind might.
      }
    }

    private void replayMarker(RecordBatch batch, ControlRecordType type) {
      if (type == ControlRecordType.COMMIT || type == ControlRecordType.ABORT) {
        state.replayEndTransactionMarker(
            batch.producerId(),
            batch.producerEpoch(),
            TransactionResult.forId(type == ControlRecordType.COMMIT));
      }
    }
  }
}
