package io.penstock.broker.group;

import io.penstock.broker.group.GroupRecordFormat.Encoded;
import io.penstock.broker.partition.Acks;
import io.penstock.broker.partition.Partition;
import io.penstock.broker.partition.PartitionStatus;
import io.penstock.broker.partition.Partitions;
import io.penstock.broker.partition.ReadLimit;
import io.penstock.protocol.record.Batch;
import io.penstock.protocol.record.BatchBuilder;
import io.penstock.protocol.record.RecordCursor;
import io.penstock.storage.segment.LogSlice;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.zip.CRC32C;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.ApiException;
import org.apache.kafka.common.errors.CorruptRecordException;
import org.apache.kafka.common.errors.FencedLeaderEpochException;
import org.apache.kafka.common.errors.KafkaStorageException;
import org.apache.kafka.common.errors.NotLeaderOrFollowerException;
import org.apache.kafka.common.errors.UnknownLeaderEpochException;
import org.apache.kafka.common.errors.UnknownTopicOrPartitionException;

/** The offsets log on a real partition. Every read and write is fenced by the leader epoch. */
final class PartitionOffsetsLog implements OffsetsLog {
  private static final int READ_BYTES = 512 << 10;

  /** More than a record's lengths, deltas and attributes can take. */
  private static final int RECORD_OVERHEAD_BYTES = 32;

  private final Partitions partitions;
  private final TopicPartition id;
  private final int leaderEpoch;
  private final int timeoutMs;
  private final BatchBuilder builder = new BatchBuilder();

  PartitionOffsetsLog(Partitions partitions, int partition, int leaderEpoch, int timeoutMs) {
    this.partitions = partitions;
    this.id = new TopicPartition(OffsetsTopic.NAME, partition);
    this.leaderEpoch = leaderEpoch;
    this.timeoutMs = timeoutMs;
  }

  @Override
  public CompletableFuture<?> append(List<Encoded> records, long timestampMs) {
    int maxBytes = Batch.HEADER_BYTES;
    for (Encoded record : records) {
      maxBytes += RECORD_OVERHEAD_BYTES + record.sizeBytes();
    }
    ByteBuffer batch = ByteBuffer.allocate(maxBytes);
    builder.reset(batch, 0, maxBytes);
    for (Encoded record : records) {
      if (!builder.appendBuffers(
          timestampMs, record.key(), record.value(), BatchBuilder.NO_HEADERS)) {
        return CompletableFuture.failedFuture(
            new IllegalStateException("A record outgrew its bound"));
      }
    }
    try {
      return partitions
          .get(id)
          .produce(batch.limit(builder.seal()), leaderEpoch, Acks.ALL, timeoutMs);
    } catch (ApiException e) {
      return CompletableFuture.failedFuture(e);
    }
  }

  @Override
  public Reader newReader() {
    return new Reader() {
      private long nextOffset;

      @Override
      public Progress read(Consumer<Encoded> records) {
        try {
          Partition partition = partitions.get(id);
          PartitionStatus status = partition.requireLeader(leaderEpoch);
          nextOffset = Math.max(nextOffset, status.logStartOffset());
          // The previous leader may have acknowledged anything up to our log end. Reading only
          // what is below the watermark waits until all of it is safe.
          if (nextOffset >= status.highWatermark()) {
            return nextOffset >= status.logEndOffset() ? Progress.DONE : Progress.WAITING;
          }
          try (LogSlice slice =
              partition
                  .read(leaderEpoch, nextOffset, ReadLimit.HIGH_WATERMARK, READ_BYTES, true)
                  .records()) {
            // Nothing comes back if compaction has removed the rest.
            nextOffset =
                slice.sizeBytes() == 0
                    ? status.highWatermark()
                    : decode(slice.toBuffer(), nextOffset, records);
          }
          return Progress.MORE;
        } catch (NotLeaderOrFollowerException
            | UnknownLeaderEpochException
            | FencedLeaderEpochException
            | UnknownTopicOrPartitionException
            | KafkaStorageException notServing) {
          return Progress.WAITING;
        }
      }
    };
  }

  /** Passes on the records from the given offset, and returns the offset after the batches. */
  private long decode(ByteBuffer batches, long fromOffset, Consumer<Encoded> records) {
    RecordCursor cursor = new RecordCursor();
    CRC32C crc = new CRC32C();
    long nextOffset = fromOffset;
    for (int at = batches.position(); at < batches.limit(); at += Batch.sizeBytes(batches, at)) {
      if (!Batch.isIntact(batches, at, batches.limit() - at, crc)) {
        throw new CorruptRecordException(id + " is damaged at offset " + nextOffset);
      }
      cursor.wrap(batches, at);
      while (cursor.next()) {
        byte[] key = cursor.copyKey();
        byte[] value = cursor.copyValue();
        if (key != null && cursor.offset() >= fromOffset) {
          records.accept(
              new Encoded(ByteBuffer.wrap(key), value == null ? null : ByteBuffer.wrap(value)));
        }
      }
      nextOffset = Batch.nextOffset(batches, at);
    }
    return nextOffset;
  }
}
