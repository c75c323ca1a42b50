package io.penstock.broker.onesided;

import io.netty.buffer.ByteBuf;
import io.penstock.broker.network.Connection;
import io.penstock.broker.onesided.RingReader.GarbageException;
import io.penstock.broker.partition.Acks;
import io.penstock.broker.partition.DataAgent;
import io.penstock.broker.partition.Duty;
import io.penstock.broker.partition.Partition;
import io.penstock.broker.partition.Pipeline;
import io.penstock.broker.partition.Produce;
import io.penstock.broker.partition.TransactionEnder.Successor;
import io.penstock.broker.quota.Alarm;
import io.penstock.broker.quota.Allowance;
import io.penstock.protocol.Words;
import io.penstock.protocol.record.Batch;
import io.penstock.protocol.ring.Frame;
import io.penstock.protocol.ring.RingLayout;
import io.penstock.rdma.Intake;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Function;
import org.apache.kafka.common.errors.ApiException;
import org.apache.kafka.common.errors.CorruptRecordException;
import org.apache.kafka.common.errors.RecordTooLargeException;
import org.apache.kafka.common.protocol.Errors;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Feeds the frames of one ring to its {@link Pipeline}, and writes the answers back in order. An
 * idle ring sleeps and is not polled, even while it is owed answers. Its agent only, unless a
 * method says otherwise.
 */
final class Ring extends Duty {
  private static final Logger LOG = LoggerFactory.getLogger(Ring.class);
  private static final int STEPS_PER_CYCLE = 16;

  /** A ring's writer keeps its own deadlines. */
  private static final long NO_TIMEOUT_MS = Long.MAX_VALUE;

  /**
   * What the rings of one agent share.
   *
   * @param scratch as large as any ring, for the batch that is being appended
   */
  record Home(DataAgent agent, int agents, ByteBuffer scratch, BatchBuffers buffers) {}

  private final DataAgent agent;
  private final ByteBuffer scratch;
  private final Connection connection;
  private final Pipeline pipeline;
  private final Allowance allowance;
  private final Alarm alarm;
  private final Intake intake;
  private final RingFeedback feedback;
  private final RingReader reader;
  private final BatchBuffers.Account buffers;
  private final Frame frame = new Frame();
  private final RingTransactionalId transactionalId = new RingTransactionalId();
  private final Slot[] slots = new Slot[RingLayout.MAX_IN_FLIGHT];
  private long received;

  /** How much is still to be read of a batch that is skipped, or needs a buffer of its own. */
  private int missingBytes;

  /** While it is set, answers gather, and leave together. */
  private boolean reading;

  /** Whether the ring waits to be woken: for a buffer, or until its quota allows the next batch. */
  private boolean heldUp;

  private boolean closed;

  /** Keeps all who would wake the ring to one task in the agent's queue. */
  private final AtomicBoolean waking = new AtomicBoolean();

  /** Reports on their way to other agents. */
  private final AtomicInteger reportsAway = new AtomicInteger();

  /** Opens its intake last, and for the caller to close. Any thread. */
  Ring(
      Home home,
      Connection connection,
      Pipeline pipeline,
      Allowance allowance,
      ByteBuffer memory,
      RingFeedback feedback,
      Function<Runnable, Intake> intakes) {
    this.connection = connection;
    this.pipeline = pipeline;
    this.allowance = allowance;
    alarm = new Alarm(connection.eventLoop(), this::wake);
    agent = home.agent();
    scratch = home.scratch();
    this.feedback = feedback;
    reader = new RingReader(memory, feedback);
    buffers = home.buffers().open(reader.capacityBytes(), this::wake, connection::close);
    Arrays.setAll(slots, _ -> new Slot());
    Words.put(memory, RingLayout.AGENT, Words.pack(agent.index(), home.agents()));
    intake = intakes.apply(this::onPublish);
  }

  /** Any thread. */
  Intake intake() {
    return intake;
  }

  /** Any thread. */
  Progress progress() {
    return feedback.progress();
  }

  /** Asks the writer to give this ring back. Any thread. */
  void recall() {
    agent.post(
        () -> {
          if (!closed) {
            feedback.recall();
            flush();
          }
        });
  }

  /** As {@link RingFeedback#isDueBack}. Any thread. */
  boolean isDueBack() {
    return feedback.isDueBack();
  }

  private void flush() {
    long complete = missingBytes > 0 ? received - 1 : received;
    feedback.flush(heldUp || feedback.answered() < complete);
  }

  private void onPublish() {
    if (agent.inAgentThread()) {
      resume();
    } else {
      wake();
    }
  }

  /** After this the ring's memory is never touched again. */
  void close() {
    if (!closed) {
      closed = true;
      buffers.rest();
      if (missingBytes > 0) {
        slot(received - 1).onConsumed();
      }
    }
  }

  @Override
  protected int doWork(long nowNs) {
    try {
      return closed ? 0 : read();
    } catch (RuntimeException | OutOfMemoryError e) {
      cutOff(e);
      return 1;
    }
  }

  @Override
  protected boolean trySleep() {
    return closed || (intake.sleep() == reader.tail() && !canRead());
  }

  /** Any thread. */
  private void wake() {
    if (!waking.getAndSet(true)) {
      agent.post(
          () -> {
            waking.set(false);
            resume();
          });
    }
  }

  private void resume() {
    if (!closed) {
      heldUp = false;
      agent.poll(this);
    }
  }

  private int read() {
    reader.setTail(intake.poll());
    reading = true;
    long enough = reader.head() + reader.capacityBytes() / 4;
    int steps = 0;
    for (; steps < STEPS_PER_CYCLE && reader.head() < enough && canRead(); steps++) {
      if (missingBytes > 0) {
        continueBatch(slot(received - 1));
      } else {
        readFrame();
      }
    }
    reading = false;
    if (steps > 0) {
      flush();
    }
    return steps;
  }

  private boolean canRead() {
    return reader.availableBytes() > 0 && !heldUp && !closed && !hasTooManyReportsAway();
  }

  private void readFrame() {
    reader.peek(0, frame.bytes(), 0, Frame.HEADER_BYTES);
    if (!frame.isValid()) {
      throw new GarbageException("a frame with a damaged header");
    } else if (frame.isIdPart()) {
      transactionalId.readPart(frame, reader);
      return;
    } else if (!frame.isBatch() && !frame.isEnd()) {
      reader.consume(Frame.HEADER_BYTES);
      report();
      return;
    } else if (received - feedback.answered() == slots.length) {
      throw new GarbageException("more batches than may be in flight");
    } else if (frame.isEnd()) {
      endTransaction();
      return;
    } else if (alarm.waitsFor(allowance, agent.nowNs())) {
      heldUp = true; // The ring fills up, and so holds its writer back.
      return;
    }
    int length = frame.payloadBytes();
    allowance.spend(length, agent.nowNs());
    boolean whole = length <= reader.capacityBytes() - Frame.HEADER_BYTES;
    if (whole) {
      reader.require(Frame.HEADER_BYTES + length);
    }
    Slot slot = slot(received++);
    Partition partition = admit(slot);
    if (partition == null || !whole || !appendInPlace(partition, slot, length)) {
      reader.consume(Frame.HEADER_BYTES);
      missingBytes = length;
    }
  }

  private void endTransaction() {
    String id = transactionalId.get();
    if (id == null) {
      throw new GarbageException("the end of a transaction that has no id");
    }
    reader.consume(Frame.HEADER_BYTES);
    var _ =
        pipeline
            .endTransaction(id, frame.producerId(), frame.producerEpoch(), frame.commits())
            .whenComplete(slot(received++)::onEnded);
  }

  /** The frame's partition, or null once the slot has the reason for a refusal. */
  private @Nullable Partition admit(Slot slot) {
    try {
      Partition partition =
          pipeline.admit(frame.topicIdHigh(), frame.topicIdLow(), frame.partition());
      if (frame.payloadBytes() > partition.maxBatchBytes()) {
        throw new RecordTooLargeException("The batch is above max.message.bytes");
      } else if (!buffers.fits(frame.payloadBytes())) {
        throw new RecordTooLargeException("The batch is above queued.max.request.bytes");
      }
      return partition;
    } catch (ApiException e) {
      slot.failure = e;
      return null;
    }
  }

  /** The usual way: one copy out of the ring, and the batch is in the log when this returns. */
  private boolean appendInPlace(Partition partition, Slot slot, int length) {
    int header = Math.min(length, Batch.HEADER_BYTES);
    reader.peek(Frame.HEADER_BYTES, scratch, 0, header);
    if (!pipeline.canFinishInPlace(partition, scratch, length)) {
      return false;
    }
    reader.peek(Frame.HEADER_BYTES + header, scratch, header, length - header);
    reader.consume(Frame.HEADER_BYTES + length);
    pipeline.submitInPlace(partition, slot.of(scratch));
    return true;
  }

  private void continueBatch(Slot slot) {
    int length = Math.min(missingBytes, reader.availableBytes());
    if (slot.failure == null) {
      if (slot.buffer == null) {
        slot.buffer = buffers.claim(frame.payloadBytes());
      }
      if (slot.buffer == null) {
        heldUp = true;
        return;
      }
      reader.peek(0, slot.buffer.nioBuffer(frame.payloadBytes() - missingBytes, length), 0, length);
      buffers.onReceived(length);
    }
    reader.consume(length);
    missingBytes -= length;
    if (missingBytes == 0) {
      finishBatch(slot);
    }
  }

  private void finishBatch(Slot slot) {
    ByteBuf buffer = slot.buffer;
    if (buffer != null) {
      buffers.rest();
      Partition partition = admit(slot); // Again: the writer may have lost its right meanwhile.
      if (partition != null) {
        pipeline.submit(partition, slot.of(buffer.nioBuffer(0, frame.payloadBytes())));
        return;
      }
      slot.onConsumed();
    }
    slot.onAnswer(slot.failure);
  }

  private void report() {
    Partition partition;
    try {
      partition = pipeline.admitReport(frame.topicIdHigh(), frame.topicIdLow(), frame.partition());
    } catch (ApiException _) {
      return; // The follower learns from its status entry that the partition has gone.
    }
    int replicaId = frame.replicaId();
    long brokerEpoch = frame.brokerEpoch();
    int leaderEpoch = frame.leaderEpoch();
    long offset = frame.logEndOffset();
    if (partition.agent().inAgentThread()) {
      partition.onFollowerProgress(replicaId, brokerEpoch, leaderEpoch, offset);
      return;
    }
    reportsAway.incrementAndGet();
    Runnable report =
        () -> {
          if (reportsAway.getAndDecrement() == RingLayout.MAX_IN_FLIGHT) {
            wake();
          }
          partition.onFollowerProgress(replicaId, brokerEpoch, leaderEpoch, offset);
        };
    partition.agent().post(report);
  }

  private boolean hasTooManyReportsAway() {
    return reportsAway.get() >= RingLayout.MAX_IN_FLIGHT;
  }

  /** Publishes the answers that a slot was holding up, its own included. */
  private void settle(Slot slot) {
    if (closed) {
      return;
    } else if (slot.failure instanceof CorruptRecordException e) {
      cutOff(new GarbageException("a damaged batch: " + e.getMessage()));
      return;
    } else if (slot.failure != null && !(slot.failure instanceof ApiException)) {
      cutOff(slot.failure);
      return;
    }
    slot.settled = true;
    while (feedback.answered() < received && slot(feedback.answered()).settled) {
      slot(feedback.answered()).publish();
    }
    if (!reading) {
      flush();
    }
  }

  private void cutOff(Throwable cause) {
    if (!(cause instanceof GarbageException)) {
      LOG.error("Unexpected failure on a ring", cause);
    }
    close();
    connection.close(String.valueOf(cause.getMessage()));
  }

  private Slot slot(long batchNumber) {
    return slots[(int) (batchNumber % slots.length)];
  }

  /**
   * A batch or a transaction's end, from its frame to its answer. In between it is the pipeline's.
   */
  private final class Slot extends Produce {
    private @Nullable ByteBuf buffer;
    private @Nullable RuntimeException failure;
    private @Nullable Successor successor;
    private boolean settled;

    Slot of(ByteBuffer batch) {
      set(
          batch,
          0,
          frame.payloadBytes(),
          frame.leaderEpoch(),
          Acks.of(frame.acks()),
          NO_TIMEOUT_MS);
      setTransaction(transactionalId.get(), frame.addsPartition());
      return this;
    }

    @Override
    protected void onConsumed() {
      if (buffer != null) {
        buffers.release(buffer);
        buffer = null;
      }
    }

    @Override
    protected void onAnswer(@Nullable RuntimeException cause) {
      failure = cause;
      if (agent.inAgentThread()) {
        settle(this);
      } else {
        agent.post(() -> settle(this));
      }
    }

    void onEnded(@Nullable Successor next, @Nullable Throwable cause) {
      successor = next;
      onAnswer(cause == null ? null : Errors.forException(cause).exception());
    }

    void publish() {
      if (successor != null) {
        feedback.answerEnded(successor);
      } else if (failure == null) {
        feedback.answerStored(baseOffset(), appendTimeMs());
      } else {
        feedback.answerRefused(failure);
      }
      successor = null;
      failure = null;
      settled = false;
    }
  }
}
