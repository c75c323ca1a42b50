package io.penstock.link.onesided;

import io.penstock.link.Transport;
import io.penstock.link.onesided.Windows.Window;
import io.penstock.protocol.control.ControlReply.FeedOpened;
import io.penstock.protocol.control.ControlRequest.OpenFeed;
import java.nio.ByteBuffer;
import java.util.function.IntFunction;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicIdPartition;
import org.apache.kafka.common.errors.OffsetOutOfRangeException;
import org.jspecify.annotations.Nullable;

/**
 * Copies the batches of one partition's deals out of its windows. A deal says where they lie, so no
 * status is read. Its feed is opened with the first deal, and a quiet partition has no window.
 */
final class DealReader {
  enum Outcome {
    COPIED,
    /** A request is under way. */
    WAIT,
    /** The log has changed since the deal, so its positions mean nothing. */
    VOID
  }

  private static final int ANY_EPOCH = -1;
  private static final int NO_REPLICA = -1;

  private final LinkSession session;
  private final IntFunction<ByteBuffer> buffers;
  private @Nullable Windows windows;
  private @Nullable KafkaException failure;
  private int feed;

  /** Whether the windows are of a known generation. */
  private boolean located;

  /** The requests since the last byte was copied. */
  private int attempts;

  private boolean used;
  private boolean closed;

  DealReader(
      LinkSession session,
      Requests requests,
      TopicIdPartition partition,
      IntFunction<ByteBuffer> buffers) {
    this.session = session;
    this.buffers = buffers;
    requests.ask(
        new OpenFeed(partition.topicId(), partition.partition(), ANY_EPOCH, NO_REPLICA),
        FeedOpened.class,
        opened -> {
          feed = opened.lease();
          windows = new Windows(session, requests, feed, () -> {}, cause -> failure = cause);
          if (closed) {
            close();
          }
        },
        cause -> failure = cause);
  }

  /**
   * Copies what can be had now. Call it with one deal until that no longer waits.
   *
   * @throws KafkaException what the broker refused a window with
   */
  Outcome copy(DealtBatches deal) {
    used = true;
    if (failure instanceof OffsetOutOfRangeException) {
      failure = null;
      return giveUp();
    } else if (failure != null) {
      throw failure;
    }
    Windows open = windows;
    if (open == null) {
      return Outcome.WAIT;
    } else if (!located || open.generation() != deal.generation) {
      return locate(open, deal);
    }
    while (!deal.isCopied()) {
      boolean wasAsking = open.isAsking();
      Window window = open.at(deal.segmentBaseOffset, deal.segmentPosition());
      if (window == null) {
        return wasAsking || ++attempts == 1 ? Outcome.WAIT : giveUp();
      }
      attempts = 0;
      deal.copyFrom(window, buffers);
      boolean pastMiddle = 2L * deal.segmentPosition() > window.start() + window.end();
      if (pastMiddle && session.transport() == Transport.RDMA) {
        open.prefetch(deal.segmentBaseOffset, window.end());
      }
    }
    return Outcome.COPIED;
  }

  /** Gives back the windows if nothing was copied since the last call. */
  void dropWindowsIfIdle() {
    if (!used && located) {
      dropWindows();
    }
    used = false;
  }

  void close() {
    closed = true;
    if (windows != null) {
      windows.drop();
      session.control().release(feed);
    }
  }

  private Outcome locate(Windows open, DealtBatches deal) {
    if (located && open.generation() > deal.generation) {
      attempts = 0;
      return Outcome.VOID;
    } else if (located || !open.isAsking()) {
      located = false;
      open.locate(deal.ranges().get(0).firstOffset(), grant -> located = true);
    }
    return Outcome.WAIT;
  }

  private Outcome giveUp() {
    dropWindows();
    return Outcome.VOID;
  }

  private void dropWindows() {
    located = false;
    attempts = 0;
    if (windows != null) {
      windows.drop();
    }
  }
}
