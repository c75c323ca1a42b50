package io.penstock.rdma.verbs;

import io.penstock.rdma.Device;
import io.penstock.rdma.RdmaPath;
import io.penstock.rdma.TransportException;
import io.penstock.rdma.TransportException.Reason;
import io.penstock.rdma.WorkCounts;
import io.penstock.rdma.WorkCounts.Work;
import io.penstock.rdma.linux.Errno;
import io.penstock.rdma.linux.Struct;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.IntConsumer;
import org.jspecify.annotations.Nullable;

/**
 * A queue pair with its completion queue, and the one way they end, on either side and for any
 * cause.
 *
 * <pre>
 *   OPEN --stop--&gt; DRAINING --release--&gt; RELEASED
 * </pre>
 *
 * Its owner calls {@link #stop}, polls until {@link #isDrained} or a deadline, and calls {@link
 * #release}. The state alone decides what happens, so there is no reference count to get wrong.
 */
final class QueuePair {
  /** How long to wait for flushed work, which some devices never report. */
  static final long DRAIN_TIMEOUT_NS = TimeUnit.SECONDS.toNanos(1);

  private static final int MAX_READ_DEPTH = 16;
  private static final int HOP_LIMIT = 64;
  private static final int RNR_TIMER_640_US = 12;
  // Seven would mean for ever.
  private static final int RNR_RETRIES = 6;

  /** How many requests can be told apart: one for each bit of a word. */
  static final int TAGS = Long.SIZE;

  /** The tag of every receive. */
  private static final int RECEIVE = TAGS;

  private static final AtomicLong GENERATIONS = new AtomicLong();

  private enum State {
    OPEN,
    DRAINING,
    RELEASED
  }

  private final Inventory inventory;
  private final Inventory.Entry completionQueue;
  private final Inventory.Entry queuePair;
  private final int number;
  private final int firstSequence =
      ThreadLocalRandom.current().nextInt(1 << PeerAddress.NUMBER_BITS);
  private final long generation = GENERATIONS.addAndGet(TAGS + 1);
  private final Struct completions;
  private final Struct attributes;
  private final Struct receive;
  private State state = State.OPEN;
  private boolean initialised;
  private int outstanding;
  private long completedTags;
  private long readTags;
  private @Nullable TransportException failure;

  QueuePair(
      Inventory inventory,
      Inventory.Entry domain,
      Inventory.Entry channel,
      Pinned buffer,
      int sendSlots,
      int receiveSlots) {
    this.inventory = inventory;
    // Room for every slot to complete at once, since an overrun is fatal.
    int slots = sendSlots + receiveSlots;
    completionQueue = inventory.createCompletionQueue(channel, slots);
    try {
      queuePair =
          inventory.createQueuePair(
              domain, completionQueue, buffer.entry(), sendSlots, receiveSlots);
    } catch (TransportException e) {
      inventory.release(completionQueue);
      throw e;
    }
    number = inventory.context().queuePairNumber(queuePair.handle());
    completions = Struct.allocate(slots * Ibv.Wc.BYTES);
    attributes = Struct.allocate(Ibv.QpAttr.BYTES);
    receive = Struct.allocate(Ibv.RecvWr.BYTES);
    receive.putLong(Ibv.RecvWr.WR_ID, generation + RECEIVE);
  }

  int number() {
    return number;
  }

  /** What the peer needs to reach this end of a path. */
  PeerAddress address(RdmaPath path) {
    Port port = inventory.port();
    return new PeerAddress(
        port.gid(),
        port.lid(),
        number,
        firstSequence,
        path.mtuBytes(),
        readDepth(),
        port.device().atomics(),
        path.partitionKey());
  }

  private int readDepth() {
    return Math.min(inventory.port().readDepth(), MAX_READ_DEPTH);
  }

  /**
   * The {@code wr_id} of a request: its number's tag, and a generation, since soft-RoCE can deliver
   * another queue pair's completions.
   */
  long requestId(long request) {
    return generation + request % TAGS;
  }

  /** A bit for each tag that has completed since the last call. */
  long takeCompletedTags() {
    long tags = completedTags;
    completedTags = 0;
    return tags;
  }

  /** Binds it to its port and partition. Receives may be posted from here on. */
  void initialise(RdmaPath path, int remoteAccessFlags) {
    int partition =
        PartitionKeys.indexOf(path.partitionKey(), inventory.context(), inventory.port());
    attributes.putShort(Ibv.QpAttr.PKEY_INDEX, partition);
    attributes.putInt(Ibv.QpAttr.QP_ACCESS_FLAGS, remoteAccessFlags);
    attributes.putByte(Ibv.QpAttr.PORT_NUM, inventory.port().device().port());
    check(
        moveTo(Ibv.QPS_INIT, Ibv.QP_PKEY_INDEX | Ibv.QP_PORT | Ibv.QP_ACCESS_FLAGS),
        "initialise a queue pair");
    initialised = true;
  }

  /** Takes a path that {@link LocalPort#agree} has passed. It may block for a second. */
  void connect(RdmaPath path, PeerAddress peer) {
    Device device = inventory.port().device();
    int mtuBytes = path.mtuBytes();
    int readDepth = Math.min(readDepth(), peer.readDepth());
    attributes.putInt(Ibv.QpAttr.PATH_MTU, Integer.numberOfTrailingZeros(mtuBytes / 128));
    attributes.putInt(Ibv.QpAttr.DEST_QP_NUM, peer.queuePairNumber());
    attributes.putInt(Ibv.QpAttr.RQ_PSN, peer.firstSequence());
    attributes.putInt(Ibv.QpAttr.SQ_PSN, firstSequence);
    attributes.putShort(Ibv.QpAttr.AH_ATTR__DLID, peer.lid());
    peer.gid().write(attributes.from(Ibv.QpAttr.AH_ATTR__GRH__DGID));
    attributes.putByte(Ibv.QpAttr.AH_ATTR__IS_GLOBAL, 1);
    attributes.putByte(Ibv.QpAttr.AH_ATTR__GRH__SGID_INDEX, device.gidIndex());
    attributes.putByte(Ibv.QpAttr.AH_ATTR__GRH__HOP_LIMIT, HOP_LIMIT);
    attributes.putByte(Ibv.QpAttr.AH_ATTR__GRH__TRAFFIC_CLASS, path.trafficClass());
    attributes.putByte(Ibv.QpAttr.AH_ATTR__SL, path.serviceLevel());
    attributes.putByte(Ibv.QpAttr.AH_ATTR__PORT_NUM, device.port());
    attributes.putByte(Ibv.QpAttr.MAX_RD_ATOMIC, readDepth);
    attributes.putByte(Ibv.QpAttr.MAX_DEST_RD_ATOMIC, readDepth);
    attributes.putByte(Ibv.QpAttr.MIN_RNR_TIMER, RNR_TIMER_640_US);
    attributes.putByte(Ibv.QpAttr.TIMEOUT, AckTimeout.exponentFor(path.ackTimeoutMs()));
    attributes.putByte(Ibv.QpAttr.RETRY_CNT, path.retries());
    attributes.putByte(Ibv.QpAttr.RNR_RETRY, RNR_RETRIES);
    int route = Ibv.QP_AV | Ibv.QP_PATH_MTU | Ibv.QP_DEST_QPN;
    check(
        moveTo(
            Ibv.QPS_RTR, route | Ibv.QP_RQ_PSN | Ibv.QP_MAX_DEST_RD_ATOMIC | Ibv.QP_MIN_RNR_TIMER),
        "find a path to the RDMA peer " + peer.gid().toAddress().getHostAddress());
    int retries = Ibv.QP_TIMEOUT | Ibv.QP_RETRY_CNT | Ibv.QP_RNR_RETRY;
    check(
        moveTo(Ibv.QPS_RTS, retries | Ibv.QP_SQ_PSN | Ibv.QP_MAX_QP_RD_ATOMIC),
        "start a queue pair");
  }

  private int moveTo(int next, int mask) {
    attributes.putInt(Ibv.QpAttr.QP_STATE, next);
    return inventory.context().modifyQueuePair(queuePair.handle(), attributes, Ibv.QP_STATE | mask);
  }

  void postSend(Struct chain, int count) {
    checkOpen();
    check(inventory.context().postSend(queuePair.handle(), chain), "post a work request");
    outstanding += count;
    countWork(chain, count);
  }

  private void countWork(Struct chain, int count) {
    WorkCounts counts = WorkCounts.process();
    counts.add(Work.POST_CALLS);
    for (int at = 0; at < count * Ibv.SendWr.BYTES; at += Ibv.SendWr.BYTES) {
      switch (chain.getInt(at + Ibv.SendWr.OPCODE)) {
        case Ibv.WR_RDMA_READ -> {
          counts.add(Work.READS);
          readTags |= 1L << (chain.getLong(at + Ibv.SendWr.WR_ID) - generation);
          counts.noteReadsInFlight(Long.bitCount(readTags));
        }
        case Ibv.WR_RDMA_WRITE -> counts.add(Work.WRITES);
        case Ibv.WR_RDMA_WRITE_WITH_IMM -> counts.add(Work.WRITES_WITH_IMMEDIATE);
        default -> counts.add(Work.ATOMICS);
      }
    }
  }

  void postReceive() {
    checkOpen();
    check(inventory.context().postReceive(queuePair.handle(), receive), "post a receive");
    outstanding++;
  }

  /** Asks for an event at the next completion. Poll afterwards, or one may be missed. */
  void arm() {
    check(inventory.context().arm(completionQueue.handle()), "arm a completion queue");
  }

  /** Takes completions and returns how many succeeded. The first error is kept: see failure. */
  int poll() {
    return poll(immediate -> {});
  }

  /** The same, handing over the immediate that each receive brought. */
  int poll(IntConsumer onImmediate) {
    int count = inventory.context().poll(completionQueue.handle(), completions);
    if (count < 0) {
      failure = new TransportException(Reason.FAILED, "cannot poll a completion queue");
    }
    int succeeded = 0;
    for (int at = 0; at < count * Ibv.Wc.BYTES; at += Ibv.Wc.BYTES) {
      long tag = completions.getLong(at + Ibv.Wc.WR_ID) - generation;
      if (tag < 0 || tag > RECEIVE) {
        continue;
      }
      if (tag != RECEIVE) {
        completedTags |= 1L << tag;
        readTags &= ~(1L << tag);
      }
      outstanding--;
      int status = completions.getInt(at + Ibv.Wc.STATUS);
      if (status == Ibv.WC_SUCCESS) {
        succeeded++;
        if (tag == RECEIVE) {
          onImmediate.accept(completions.getInt(at + Ibv.Wc.IMM_DATA));
        }
      } else if (failure == null) {
        failure = new TransportException(Reason.FAILED, explain(status));
      }
    }
    return succeeded;
  }

  private String explain(int status) {
    return switch (status) {
      case Ibv.WC_WR_FLUSH_ERR -> "the queue pair entered the error state";
      case Ibv.WC_REM_ACCESS_ERR -> "the RDMA peer refused access: the grant is not valid";
      case Ibv.WC_RETRY_EXC_ERR ->
          "the RDMA peer does not answer: it has closed, or "
              + (inventory.port().isInfiniBand()
                  ? "is on another fabric, or both are limited members of their partition"
                  : "UDP port 4791 is blocked");
      default -> "a work request failed with ibv_wc_status " + status;
    };
  }

  @Nullable TransportException failure() {
    return failure;
  }

  int outstanding() {
    return outstanding;
  }

  /** Cuts the peer off, and has the device flush outstanding work. May be repeated. */
  void stop() {
    if (state == State.OPEN) {
      state = State.DRAINING;
      // One that never left the reset state may not enter the error state, and has no work.
      if (!initialised || moveTo(Ibv.QPS_ERR, 0) != 0) {
        // Nothing will be flushed, and only destroying it can still cut the peer off.
        release();
      }
    }
  }

  boolean isDrained() {
    // Below zero if a chain was refused halfway, and so never counted.
    return state == State.RELEASED || outstanding <= 0;
  }

  /** Destroys it, drained or not. May be repeated. */
  void release() {
    stop();
    state = State.RELEASED;
    inventory.release(queuePair);
    inventory.release(completionQueue);
  }

  private void checkOpen() {
    if (state != State.OPEN) {
      throw new IllegalStateException("the queue pair is closing");
    }
  }

  private static void check(int errno, String action) {
    if (errno != 0) {
      throw new TransportException(
          Reason.FAILED, "cannot " + action + ": " + Errno.describe(errno));
    }
  }
}
