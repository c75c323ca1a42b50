package io.penstock.client.write;

import static io.penstock.protocol.record.BatchBuilder.NO_HEADERS;
import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.penstock.client.PartitionWriter;
import io.penstock.client.Transport;
import io.penstock.client.runtime.PublicTypes;
import io.penstock.client.transaction.Operation;
import io.penstock.client.transaction.Transactor;
import io.penstock.link.Parker;
import io.penstock.protocol.record.BatchBuilder;
import java.nio.ByteBuffer;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.IntFunction;
import org.apache.kafka.clients.consumer.ConsumerGroupMetadata;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.producer.BufferExhaustedException;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.header.Header;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** An engine with one lane, driven by the calls that the application makes. */
public final class SinglePartitionWriter implements PartitionWriter {
  /**
   * Reading the clock costs as much as appending. So once a batch has this many records, which
   * takes a burst, it is read only once for as many more.
   */
  private static final int RECORDS_PER_CLOCK_READ = 64;

  private static final Logger LOG = LoggerFactory.getLogger(SinglePartitionWriter.class);

  private final TopicPartition partition;
  private final Parker parker = new Parker();
  private final WriteEngine engine;
  private final WriteSettings settings;
  private final @Nullable Transactor transactor;
  private final Lane lane;
  private final BatchBuilder builder;
  private final Consumer<PartitionWriter> onClose;
  private final Outcome outcome = new Tally();

  private Listener listener = (offset, failure) -> {};
  private @Nullable KafkaException failure;
  private boolean failureThrown;
  private boolean closed;
  private long nowMs;
  private int appendsUntilClockRead;
  private long appended;
  private long acknowledged;
  private long acknowledgedOffset = -1;

  /** {@code engines} makes the writer's own engine, given its wake-up. */
  public SinglePartitionWriter(
      Function<Runnable, WriteEngine> engines,
      TopicPartition partition,
      Consumer<PartitionWriter> onClose) {
    this.partition = partition;
    this.engine = engines.apply(parker);
    this.settings = engine.settings();
    this.transactor = engine.transactor();
    this.lane = engine.lane(partition);
    this.builder = lane.open().builder();
    this.onClose = onClose;
    lane.stopAtFailure();
  }

  @Override
  public TopicPartition partition() {
    return partition;
  }

  @Override
  public boolean tryAppend(byte[] value, int offset, int length) {
    return append(value, offset, length, 0);
  }

  @Override
  public boolean tryAppend(@Nullable ByteBuffer key, @Nullable ByteBuffer value) {
    return append(key, value, 0);
  }

  @Override
  public boolean tryAppend(
      long timestampMs, byte @Nullable [] key, byte @Nullable [] value, Header... headers) {
    return append(timestampMs, key, value, headers, 0);
  }

  @Override
  public void append(byte[] value, int offset, int length) {
    requireRoom(append(value, offset, length, settings.maxBlockMs()));
  }

  @Override
  public void append(@Nullable ByteBuffer key, @Nullable ByteBuffer value) {
    requireRoom(append(key, value, settings.maxBlockMs()));
  }

  @Override
  public void append(
      long timestampMs, byte @Nullable [] key, byte @Nullable [] value, Header... headers) {
    requireRoom(append(timestampMs, key, value, headers, settings.maxBlockMs()));
  }

  // Each of these tries the open batch, and else a new one that is sure to have room. A failed or
  // closed writer has no open batch, nor has one between transactions, so the fast path checks
  // nothing.

  private boolean append(byte[] value, int offset, int length, long waitMs) {
    Objects.checkFromIndexSize(offset, length, value.length);
    while (!builder.append(clockMs(), null, 0, 0, value, offset, length, NO_HEADERS)) {
      if (!begin(settings.checkedSize(-1, length, NO_HEADERS), waitMs)) {
        return false;
      }
    }
    return onAppended();
  }

  private boolean append(@Nullable ByteBuffer key, @Nullable ByteBuffer value, long waitMs) {
    while (!builder.appendBuffers(clockMs(), key, value, NO_HEADERS)) {
      int keyLength = key == null ? -1 : key.remaining();
      int valueLength = value == null ? -1 : value.remaining();
      if (!begin(settings.checkedSize(keyLength, valueLength, NO_HEADERS), waitMs)) {
        return false;
      }
    }
    return onAppended();
  }

  private boolean append(
      long timestampMs,
      byte @Nullable [] key,
      byte @Nullable [] value,
      Header[] headers,
      long waitMs) {
    if (timestampMs < 0) {
      throw new IllegalArgumentException("The timestamp " + timestampMs + " is negative");
    }
    while (!builder.append(timestampMs, key, value, headers)) {
      int keyLength = key == null ? -1 : key.length;
      int valueLength = value == null ? -1 : value.length;
      if (!begin(settings.checkedSize(keyLength, valueLength, headers), waitMs)) {
        return false;
      }
    }
    return onAppended();
  }

  private long clockMs() {
    if (appendsUntilClockRead == 0) {
      nowMs = System.currentTimeMillis();
    }
    return nowMs;
  }

  private boolean onAppended() {
    appended++;
    if (appendsUntilClockRead > 0) {
      appendsUntilClockRead--;
      return true;
    }
    if (builder.recordCount() >= RECORDS_PER_CLOCK_READ) {
      appendsUntilClockRead = RECORDS_PER_CLOCK_READ;
    }
    long nowNs = System.nanoTime();
    if (lane.hasLingered(nowNs) || lane.hasBacklog()) {
      engine.service(nowNs);
      compress();
    }
    return true;
  }

  private boolean begin(int sizeBytes, long waitMs) {
    checkUsable();
    appendsUntilClockRead = 0;
    seal();
    checkAppendable();
    return lane.begin(sizeBytes, outcome, System.nanoTime()) || beginOnceFree(sizeBytes, waitMs);
  }

  private void seal() {
    if (lane.hasOpenBatch()) {
      lane.sealAndSend(System.nanoTime());
      compress();
    }
  }

  private void checkAppendable() {
    checkUsable();
    if (transactor != null) {
      transactor.checkOpen();
    }
  }

  private boolean beginOnceFree(int sizeBytes, long waitMs) {
    long startNs = System.nanoTime();
    long progressNs = startNs;
    while (true) {
      long nowNs = System.nanoTime();
      progressNs = service(nowNs) ? nowNs : progressNs;
      long leftNs = MILLISECONDS.toNanos(waitMs) - (nowNs - startNs);
      checkAppendable();
      if (lane.begin(sizeBytes, outcome, nowNs)) {
        return true;
      } else if (leftNs <= 0) {
        return false;
      }
      idle(nowNs - progressNs, leftNs);
    }
  }

  private void requireRoom(boolean wasAppended) {
    if (!wasAppended) {
      throw new BufferExhaustedException(
          "buffer.memory stayed full for max.block.ms (%d): the leader of %s is slow or unreachable"
              .formatted(settings.maxBlockMs(), partition));
    }
  }

  @Override
  public void flush() {
    engine.flush(System.nanoTime());
    poll();
  }

  @Override
  public long poll() {
    appendsUntilClockRead = 0;
    service(System.nanoTime());
    return appended - acknowledged;
  }

  @Override
  public void sync() {
    flush();
    long progressNs = System.nanoTime();
    long nowNs = progressNs;
    // Every batch expires in the end, which bounds this loop.
    while (acknowledged < appended) {
      idle(nowNs - progressNs, Long.MAX_VALUE);
      nowNs = System.nanoTime();
      progressNs = service(nowNs) ? nowNs : progressNs;
    }
  }

  @Override
  public void initTransactions() {
    await(transactor().init());
  }

  @Override
  public void beginTransaction() {
    transactor().begin();
  }

  @Override
  public void sendOffsetsToTransaction(
      Map<TopicPartition, OffsetAndMetadata> offsets, ConsumerGroupMetadata group) {
    Transactor.checkMember(group);
    Transactor usable = transactor();
    if (!offsets.isEmpty()) {
      await(usable.sendOffsets(offsets, group));
    }
  }

  @Override
  public void commitTransaction() {
    Operation commit = transactor().commit();
    seal();
    await(commit);
  }

  @Override
  public void abortTransaction() {
    await(transactor().abort());
    failure = null;
    failureThrown = false;
    appended = acknowledged;
  }

  private Transactor transactor() {
    checkOpen();
    return Transactor.require(transactor);
  }

  private void await(Operation operation) {
    if (!serviceUntil(operation::isDone)) {
      throw transactor().timedOut(operation, settings.maxBlockMs());
    }
    operation.collect();
  }

  /** Goes on past a failed batch. Returns false once {@code max.block.ms} has passed. */
  private boolean serviceUntil(BooleanSupplier done) {
    appendsUntilClockRead = 0;
    long startNs = System.nanoTime();
    long progressNs = startNs;
    for (long nowNs = startNs; ; nowNs = System.nanoTime()) {
      progressNs = engine.service(nowNs) > 0 ? nowNs : progressNs;
      compress();
      long leftNs = MILLISECONDS.toNanos(settings.maxBlockMs()) - (nowNs - startNs);
      if (done.getAsBoolean()) {
        return true;
      } else if (leftNs <= 0) {
        return false;
      }
      idle(nowNs - progressNs, leftNs);
    }
  }

  /** Returns whether any answer came. */
  private boolean service(long nowNs) {
    checkUsable();
    int answers = engine.service(nowNs);
    compress();
    checkUsable();
    return answers > 0;
  }

  private void compress() {
    while (engine.hasCompression()) {
      CompressionQueue.Job job = engine.takeCompression();
      job.run();
      engine.onCompressed(job, System.nanoTime());
    }
  }

  private void idle(long idleNs, long timeoutNs) {
    if ((idleNs < Parker.SPIN_NS && engine.hasOneSidedLink()) || !engine.armWakeup()) {
      Parker.checkInterrupt();
      Parker.yieldCore();
    } else {
      parker.park(Math.min(timeoutNs, engine.sleepNs(System.nanoTime())));
    }
  }

  private void checkOpen() {
    if (closed) {
      throw new IllegalStateException("The writer is closed");
    }
  }

  private void checkUsable() {
    checkOpen();
    if (failure != null) {
      failureThrown = true;
      throw failure;
    }
  }

  @Override
  public long acknowledgedCount() {
    return acknowledged;
  }

  @Override
  public long acknowledgedOffset() {
    return acknowledgedOffset;
  }

  @Override
  public void setListener(Listener newListener) {
    listener = requireNonNull(newListener);
  }

  @Override
  public Optional<Transport> transport() {
    return lane.transport().map(PublicTypes::transport);
  }

  @Override
  public void close() {
    if (closed) {
      return;
    }
    try {
      if (transactor != null) {
        if (!serviceUntil(() -> transactor.windDown(System.nanoTime()))) {
          LOG.warn("The transaction on {} is left for its coordinator to end", partition);
        }
      } else if (!failureThrown) {
        sync();
      }
    } finally {
      closed = true;
      engine.close();
      onClose.accept(this);
    }
  }

  private final class Tally implements Outcome {
    @Override
    public void onStored(int recordCount, long baseOffset, long appendTimeMs) {
      if (failure != null) {
        return;
      }
      acknowledged += recordCount;
      if (baseOffset >= 0) {
        acknowledgedOffset = baseOffset + recordCount - 1;
      }
      try {
        listener.onAcknowledged(baseOffset, recordCount);
      } catch (RuntimeException e) {
        LOG.error("The acknowledgement listener of {} failed", partition, e);
      }
    }

    @Override
    public void onFailed(
        int recordCount, KafkaException cause, IntFunction<KafkaException> ofRecords) {
      if (failure == null) {
        failure = cause;
      }
    }
  }
}
