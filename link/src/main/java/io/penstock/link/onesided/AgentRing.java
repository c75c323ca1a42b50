package io.penstock.link.onesided;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.penstock.link.Transport;
import io.penstock.protocol.control.ControlReply;
import io.penstock.protocol.control.ControlReply.Granted;
import io.penstock.protocol.control.ControlRequest.BorrowRing;
import io.penstock.rdma.Ledger;
import io.penstock.rdma.LockedMemory;
import io.penstock.rdma.TransportException;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * The way to one of a broker's agents. On rdma a ring is pinned on both sides, so a writer's own is
 * small, and it borrows a large one for as long as that is too small. It changes from one to the
 * other only when all that it has written is answered, which keeps its batches in order.
 */
final class AgentRing {
  private static final long ASK_AGAIN_NS = MILLISECONDS.toNanos(250);

  /** A loan that was not needed from one review to the next goes back. */
  private static final long REVIEW_MS = 2000;

  private final LinkSession session;
  private final RingWriter own;
  private final List<RingWriter> open;
  private @Nullable RingWriter loan;
  private @Nullable CompletableFuture<@Nullable RingWriter> asked;
  private long askAgainNs = System.nanoTime();
  private boolean needed;
  private boolean unwanted;
  private boolean reviewing;

  /** Keeps its rings in {@code open}. */
  AgentRing(LinkSession session, RingWriter own, List<RingWriter> open) {
    this.session = session;
    this.own = own;
    this.open = open;
    open.add(own);
  }

  RingWriter own() {
    return own;
  }

  /** The ring for a frame of this size, or null until the broker has caught up with the last. */
  @Nullable RingWriter ringFor(int frameBytes) {
    takeAnswer();
    if (loan != null && (unwanted || loan.isRecalled()) && !giveBack(loan)) {
      return null;
    } else if (loan != null) {
      needed |= loan.capacityBytes() - loan.roomBytes() > own.capacityBytes() - frameBytes;
      return own.isDrained() ? loan : null;
    }
    if (session.transport() == Transport.RDMA && asked == null && !own.hasRoom(frameBytes)) {
      ask();
    }
    return own;
  }

  private void ask() {
    long nowNs = System.nanoTime();
    if (nowNs - askAgainNs < 0) {
      return;
    }
    askAgainNs = nowNs + ASK_AGAIN_NS;
    int bytes = affordableBytes();
    if (bytes >= 2 * own.capacityBytes()) {
      asked =
          session
              .control()
              .ask(new BorrowRing(bytes, own.agent()), ControlReply.class)
              .thenApplyAsync(this::openLoan, session.registrar());
      needed = true;
      reviewLater();
    }
  }

  /** Half of the limit on locked memory is left for what cannot do without it. */
  private static int affordableBytes() {
    LockedMemory limit = LockedMemory.current();
    long spareBytes = limit.limitBytes() / 2 - Ledger.process().count(Ledger.Item.PINNED_BYTES);
    return limit.binds() ? (int) Math.min(Integer.MAX_VALUE, spareBytes / 2) : Integer.MAX_VALUE;
  }

  /** Locks as much memory as the ring holds, which takes milliseconds: so not by the writer. */
  private @Nullable RingWriter openLoan(ControlReply answer) {
    if (!(answer instanceof Granted granted)) {
      return null;
    }
    try {
      return new RingWriter(session, granted, own.agent());
    } catch (TransportException e) {
      if (e.reason() != TransportException.Reason.LIMIT) {
        throw session.broken(e);
      }
      session.control().release(granted.lease());
      session.control().flushReleases();
      return null;
    }
  }

  private void takeAnswer() {
    if (asked == null || !asked.isDone()) {
      return;
    }
    loan = asked.isCompletedExceptionally() ? null : asked.join();
    asked = null;
    if (loan != null) {
      open.add(loan);
      unwanted = false;
    }
  }

  private boolean giveBack(RingWriter borrowed) {
    if (!borrowed.isAnswered()) {
      return false;
    }
    open.remove(borrowed);
    loan = null;
    askAgainNs = System.nanoTime();
    borrowed.release();
    return true;
  }

  private void reviewLater() {
    if (!reviewing) {
      reviewing = true;
      // A recall that is left for as long as a heartbeat may be costs the session.
      session.whenFree(Math.min(REVIEW_MS, session.control().heartbeatIntervalMs()), this::review);
    }
  }

  /** Runs by the clock, since an idle writer makes no calls. */
  private void review() {
    reviewing = false;
    takeAnswer();
    unwanted = !needed;
    needed = false;
    if (loan != null && (unwanted || loan.isRecalled()) && !giveBack(loan)) {
      open.forEach(RingWriter::refresh);
      open.forEach(RingWriter::flush); // Bytes may have been held back for want of credit.
    }
    if (loan != null || asked != null) {
      reviewLater();
    }
  }
}
