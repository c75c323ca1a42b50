package io.penstock.rdma.verbs;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import io.penstock.rdma.Access;
import io.penstock.rdma.HostEndpoint;
import io.penstock.rdma.Region;
import io.penstock.rdma.SharedMemory;
import io.penstock.rdma.TransportException;
import io.penstock.rdma.TransportException.Reason;
import io.penstock.rdma.linux.EventLoop.Registration;
import java.lang.invoke.VarHandle;
import java.util.OptionalInt;

/** The responding queue pair. It posts only receives, one for each doorbell that may be rung. */
final class VerbsHostEndpoint implements HostEndpoint {
  static final int DOORBELL_CREDITS = 32;

  private static final VarHandle WORD = JAVA_LONG.varHandle();

  private final HostDevice device;
  private final VerbsDomain domain;
  private final Listener listener;
  private final SharedMemory mailbox;
  private final Pinned pinnedMailbox;
  private final QueuePair queuePair;
  private final long completionQueue;
  private Registration drainDeadline = Registration.NONE;
  private Registration lateFailure = Registration.NONE;
  private long doorbellsHeard;
  private boolean stopped;
  private boolean closed;

  VerbsHostEndpoint(
      HostDevice device, VerbsDomain domain, Inventory.Entry domainEntry, Listener listener) {
    this.device = device;
    this.domain = domain;
    this.listener = listener;
    Inventory inventory = device.inventory();
    mailbox =
        SharedMemory.allocate("penstock-mailbox", VerbsAnswer.MAILBOX_BYTES, Access.READ_WRITE);
    Pinned pinned = null;
    try {
      pinned = inventory.register(domainEntry, mailbox, device.remoteWriteFlags());
      queuePair =
          new QueuePair(inventory, domainEntry, device.channel(), pinned, 1, DOORBELL_CREDITS);
    } catch (TransportException e) {
      if (pinned != null) {
        inventory.release(pinned.entry());
      }
      mailbox.close();
      throw e;
    }
    pinnedMailbox = pinned;
    completionQueue = queuePair.completionQueue();
  }

  void connect(PeerAddress peer) {
    device.route(completionQueue, this);
    queuePair.initialise(device.remoteWriteFlags());
    queuePair.arm();
    for (int i = 0; i < DOORBELL_CREDITS; i++) {
      queuePair.postReceive();
    }
    queuePair.connect(peer);
  }

  void onCompletions() {
    int doorbells = 0;
    TransportException failure;
    try {
      queuePair.arm();
      doorbells = queuePair.poll();
      failure = queuePair.failure();
      if (failure == null && !stopped) {
        returnCredits(doorbells);
      }
    } catch (TransportException e) {
      failure = e;
    }
    if (stopped) {
      releaseIfDrained();
    } else if (failure != null) {
      fail(failure);
    } else if (doorbells > 0) {
      listener.onDoorbell();
    }
  }

  private void returnCredits(int doorbells) {
    for (int i = 0; i < doorbells; i++) {
      queuePair.postReceive();
    }
    doorbellsHeard += doorbells;
    // Volatile, and before the listener runs: a peer that finds no credit does not ring, trusting
    // that the listener has yet to look at what it wrote.
    WORD.setVolatile(mailbox.segment(), (long) VerbsAnswer.DOORBELLS_HEARD, doorbellsHeard);
  }

  @Override
  public byte[] answer() {
    return new VerbsAnswer(
            queuePair.address(),
            pinnedMailbox.address(),
            pinnedMailbox.remoteKey(),
            DOORBELL_CREDITS)
        .encode();
  }

  @Override
  public byte[] grant(Region region) {
    if (stopped) {
      throw new TransportException(Reason.FAILED, "the endpoint is closed");
    }
    return domain.grant(region).encode();
  }

  @Override
  public OptionalInt queuePairNumber() {
    return OptionalInt.of(queuePair.address().queuePairNumber());
  }

  @Override
  public long pinnedBytes() {
    return pinnedMailbox.mapping().footprintBytes();
  }

  void fail(TransportException cause) {
    if (!closed) {
      close();
      listener.onFailure(cause);
    }
  }

  /** Cuts the peer off now, and tells the listener from the poller. */
  void failSoon(TransportException cause) {
    if (!stopped) {
      stop();
      lateFailure = device.loop().schedule(0, () -> fail(cause));
    }
  }

  @Override
  public void close() {
    closed = true;
    lateFailure.cancel();
    domain.forget(this);
    stop();
  }

  private void stop() {
    if (!stopped) {
      stopped = true;
      queuePair.stop();
      drainDeadline = device.loop().schedule(QueuePair.DRAIN_TIMEOUT_NS, this::release);
      releaseIfDrained();
    }
  }

  private void releaseIfDrained() {
    if (!queuePair.isDrained()) {
      queuePair.poll();
    }
    if (queuePair.isDrained()) {
      release();
    }
  }

  /** Ends the drain. */
  void release() {
    drainDeadline.cancel();
    device.unroute(completionQueue, this);
    queuePair.release();
    device.inventory().release(pinnedMailbox.entry());
    mailbox.close();
  }
}
