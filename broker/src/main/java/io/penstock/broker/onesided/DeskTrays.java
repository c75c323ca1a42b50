package io.penstock.broker.onesided;

import io.penstock.protocol.Words;
import io.penstock.protocol.desk.DeskLayout;
import io.penstock.protocol.desk.Notice;
import io.penstock.protocol.desk.Order;
import io.penstock.protocol.desk.Slip;
import io.penstock.protocol.ring.RingLayout;
import io.penstock.rdma.Intake;
import io.penstock.rdma.MirrorSource;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;

/**
 * Takes orders out of a desk's memory, and puts notices in. The worker can change any byte at any
 * time, so an order is looked at only in a copy. The desk's agent only.
 */
final class DeskTrays {
  /** Enough for every place to be refused at once, with all answers confirmed meanwhile. */
  private static final int MAX_BACKLOG = 2 * DeskLayout.MAX_PLACES;

  /** The worker has broken the desk's rules, so nothing more in it can be understood. */
  static final class RubbishException extends RuntimeException {
    RubbishException(String what) {
      super("its desk holds " + what, null, false, false);
    }
  }

  private final ByteBuffer memory;
  private final ByteBuffer feedback;
  private final Intake intake;
  private final MirrorSource mirror;
  private final Progress progress = new Progress();

  /** Notices for which the worker has not made room yet. */
  private final ArrayDeque<Notice> backlog = new ArrayDeque<>();

  private long ordersTaken;
  private long noticesPosted;
  private long noticesRead;
  private boolean closed;

  DeskTrays(ByteBuffer memory, Intake intake, MirrorSource mirror) {
    this.memory = memory;
    this.intake = intake;
    this.mirror = mirror;
    feedback = feedbackOf(memory);
  }

  /** The part of a desk that its worker mirrors. */
  static ByteBuffer feedbackOf(ByteBuffer memory) {
    return memory.slice(DeskLayout.FEEDBACK, DeskLayout.FEEDBACK_BYTES);
  }

  /** How many notices have been published. Any thread. */
  Progress progress() {
    return progress;
  }

  /** Copies the next order, if there is one. */
  boolean take(Order order) {
    long waitingBytes = intake.poll() - ordersTaken * Slip.BYTES;
    if (waitingBytes == 0) {
      return false;
    } else if (waitingBytes < Slip.BYTES || waitingBytes > DeskLayout.ORDER_CAPACITY * Slip.BYTES) {
      throw new RubbishException("an impossible count of orders");
    } else if (!order.readFrom(memory, DeskLayout.orderPosition(ordersTaken), ordersTaken)) {
      throw new RubbishException("a damaged order");
    } else if (backlog.size() > MAX_BACKLOG) {
      throw new RubbishException("ever more orders, while its notices lie unread");
    }
    ordersTaken++;
    return true;
  }

  /** Has the next order wake the desk, and says whether none is waiting. */
  boolean trySleep() {
    return intake.sleep() == ordersTaken * Slip.BYTES;
  }

  /** Adds a notice. Only {@link #publish} makes sure that the worker learns of it. */
  void post(Notice notice) {
    if (closed) {
      return;
    } else if (noticesPosted - noticesRead == DeskLayout.NOTICE_CAPACITY) {
      backlog.add(notice);
      return;
    }
    int position = DeskLayout.noticePosition(noticesPosted);
    notice.writeTo(feedback, position, noticesPosted++);
    mirror.mark(position, Slip.BYTES);
  }

  boolean hasBacklog() {
    return !backlog.isEmpty();
  }

  /** Takes the worker's word that it has read this many notices. */
  void onRead(long notices) {
    if (notices < noticesRead || notices > noticesPosted) {
      throw new RubbishException("an impossible count of notices");
    }
    noticesRead = notices;
    while (hasBacklog() && noticesPosted - noticesRead < DeskLayout.NOTICE_CAPACITY) {
      post(backlog.removeFirst());
    }
  }

  /** Sends what has changed, and wakes the worker if it sleeps and has a notice. */
  void publish() {
    if (!closed) {
      // Release: the worker may overwrite these orders as soon as it sees this, so copy first.
      Words.putRelease(feedback, DeskLayout.ORDERS_TAKEN, RingLayout.counter(ordersTaken));
      Words.put(feedback, DeskLayout.NOTICES_POSTED, RingLayout.counter(noticesPosted));
      mirror.mark(DeskLayout.ORDERS_TAKEN, 2 * Long.BYTES);
      mirror.flush();
      progress.advanceTo(noticesPosted);
    }
  }

  void close() {
    closed = true;
    backlog.clear();
  }
}
