package io.penstock.client.write;

import io.penstock.protocol.record.Compression;
import io.penstock.protocol.record.Compressor;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import org.apache.kafka.common.KafkaException;
import org.jspecify.annotations.Nullable;

/**
 * Sealed batches that wait to be compressed. That is most of a producer's work, so the engine hands
 * it out in jobs, which threads run side by side and without the engine.
 */
public final class CompressionQueue {
  /** While this many are waiting, batches that have lingered stay open and go on growing. */
  private static final int ENOUGH_BATCHES = 64;

  /** Some batches, which nothing else touches until the job is handed back. */
  public static final class Job implements Runnable {
    final List<PendingBatch> batches = new ArrayList<>();
    @Nullable KafkaException failure;
    private final Compressor compressor;

    private Job(WriteSettings settings) {
      compressor = new Compressor(settings.compression(), settings.compressionLevel());
    }

    @Override
    public void run() {
      try {
        for (PendingBatch batch : batches) {
          batch.sizeBytes = compressor.compressBatch(batch.buffer, 0, batch.buffer.capacity());
        }
      } catch (RuntimeException | Error e) {
        // Such as a codec's missing library. The batches must be answered all the same.
        failure = new KafkaException("Cannot compress a batch: " + e, e);
      }
    }
  }

  private final WriteSettings settings;
  private final Deque<Job> spare = new ArrayDeque<>();
  private @Nullable Job next;
  private int batchCount;

  CompressionQueue(WriteSettings settings) {
    this.settings = settings;
  }

  /** Does nothing unless {@code compression.type} is set. */
  void add(PendingBatch batch) {
    if (settings.compression() == Compression.NONE) {
      return;
    } else if (next == null) {
      next = spare.isEmpty() ? new Job(settings) : spare.pop();
    }
    batch.compressing = true;
    next.batches.add(batch);
    batchCount++;
  }

  boolean hasEnough() {
    return batchCount >= ENOUGH_BATCHES;
  }

  boolean hasJob() {
    return next != null;
  }

  @Nullable Job take() {
    Job job = next;
    next = null;
    return job;
  }

  void recycle(Job job) {
    batchCount -= job.batches.size();
    job.batches.clear();
    job.failure = null;
    spare.push(job);
  }
}
