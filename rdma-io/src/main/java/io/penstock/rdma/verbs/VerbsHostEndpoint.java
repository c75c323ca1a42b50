package io.penstock.rdma.verbs;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import io.penstock.rdma.Access;
import io.penstock.rdma.Doorbell;
import io.penstock.rdma.HostEndpoint;
import io.penstock.rdma.Poller;
import io.penstock.rdma.Region;
import io.penstock.rdma.SharedMemory;
import io.penstock.rdma.TransportException;
import io.penstock.rdma.TransportException.Reason;
import io.penstock.rdma.linux.EventLoop;
import io.penstock.rdma.linux.EventLoop.Registration;
import java.lang.invoke.VarHandle;
import java.util.List;
import java.util.OptionalInt;
import java.util.concurrent.CopyOnWriteArrayList;

/**
 * The responding queue pair. It posts only receives, one for each doorbell that may be rung.
 *
 * <p>It has a completion channel of its own, so that another poller can hear it while a {@link
 * Doorbell} is open. That poller touches the queue pair only under this object's lock, and only
 * until {@link #stopped} is set. Everything else, and all teardown, is on the host's thread.
 */
final class VerbsHostEndpoint implements HostEndpoint {
  static final int DOORBELL_CREDITS = 32;

  private static final VarHandle WORD = JAVA_LONG.varHandle();

  private final HostDevice device;
  private final VerbsDomain domain;
  private final Listener listener;
  private final SharedMemory mailbox;
  private final Pinned pinnedMailbox;
  private final QueuePair queuePair;
  private final Inventory.Entry channel;
  private final List<OwnDoorbell> doorbells = new CopyOnWriteArrayList<>();
  private Registration completions = Registration.NONE;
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
    Inventory.Entry events = null;
    try {
      pinned = inventory.register(domainEntry, mailbox, device.remoteWriteFlags());
      events = inventory.createChannel();
      queuePair = new QueuePair(inventory, domainEntry, events, pinned, 1, DOORBELL_CREDITS);
    } catch (TransportException e) {
      if (events != null) {
        inventory.release(events);
      }
      if (pinned != null) {
        inventory.release(pinned.entry());
      }
      mailbox.close();
      throw e;
    }
    pinnedMailbox = pinned;
    channel = events;
  }

  /** May block, and so may run on any thread: nothing else touches the endpoint until it starts. */
  void connect(PeerAddress peer) {
    queuePair.initialise(device.remoteWriteFlags());
    queuePair.arm();
    for (int i = 0; i < DOORBELL_CREDITS; i++) {
      queuePair.postReceive();
    }
    queuePair.connect(peer);
  }

  /** Follows {@link #connect}, even one that failed: its receives are still to be drained. */
  void start() {
    device.add(this);
    hearOn(device.loop(), this::onCompletions);
  }

  /** Events wait in the channel while the watch moves, so none is lost. */
  private void hearOn(EventLoop loop, Runnable handler) {
    completions.cancel();
    int descriptor = device.inventory().context().channelDescriptor(channel.handle());
    completions = loop.watch(descriptor, EventLoop.READABLE, _ -> handler.run());
  }

  /** Gives the watch to the oldest doorbell's poller, or else to the host's. */
  private void moveWatch() {
    try {
      if (stopped || doorbells.isEmpty()) {
        hearOn(device.loop(), this::onCompletions);
      } else {
        hearOn(doorbells.getFirst().loop, this::onCompletionsElsewhere);
      }
    } catch (TransportException e) {
      failSoon(e); // A drain that nobody hears ends at its deadline.
    }
  }

  private void onCompletions() {
    boolean rung = false;
    TransportException failure = null;
    try {
      rung = takeCompletions();
    } catch (TransportException e) {
      failure = e;
    }
    if (stopped) {
      releaseIfDrained();
    } else if (failure != null) {
      fail(failure);
    } else if (rung) {
      listener.onDoorbell();
    }
  }

  private synchronized void onCompletionsElsewhere() {
    try {
      if (!stopped && takeCompletions()) {
        doorbells.forEach(doorbell -> doorbell.onRing.run());
      }
    } catch (TransportException e) {
      device.loop().post(() -> fail(e));
    }
  }

  /** Whether the peer has rung. Throws if the queue pair has failed. */
  private synchronized boolean takeCompletions() {
    if (device.inventory().context().takeEvent(channel.handle()) == 0) {
      return false;
    }
    queuePair.arm();
    int rung = queuePair.poll();
    TransportException failure = queuePair.failure();
    if (failure != null) {
      throw failure;
    }
    if (!stopped) {
      returnCredits(rung);
    }
    return rung > 0;
  }

  private void returnCredits(int rung) {
    for (int i = 0; i < rung; i++) {
      queuePair.postReceive();
    }
    doorbellsHeard += rung;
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
    checkOpen();
    return domain.grant(region).encode();
  }

  @Override
  public Doorbell openDoorbell(Poller poller, Runnable onRing) {
    checkOpen();
    var doorbell = new OwnDoorbell((EventLoop) poller, onRing);
    doorbells.add(doorbell);
    if (doorbells.size() == 1) {
      moveWatch();
    }
    return doorbell;
  }

  private void checkOpen() {
    if (stopped) {
      throw new TransportException(Reason.FAILED, "the endpoint is closed");
    }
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
      synchronized (this) {
        stopped = true;
      }
      if (!doorbells.isEmpty()) {
        doorbells.clear();
        moveWatch();
      }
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
    completions.cancel();
    device.forget(this);
    queuePair.release();
    device.inventory().release(channel);
    device.inventory().release(pinnedMailbox.entry());
    mailbox.close();
  }

  private final class OwnDoorbell implements Doorbell {
    private final EventLoop loop;
    private final Runnable onRing;

    OwnDoorbell(EventLoop loop, Runnable onRing) {
      this.loop = loop;
      this.onRing = onRing;
    }

    @Override
    public byte[] grant(Region region) {
      return VerbsHostEndpoint.this.grant(region);
    }

    @Override
    public void close() {
      boolean wasOldest = doorbells.indexOf(this) == 0;
      synchronized (VerbsHostEndpoint.this) { // Waits for another poller that is running onRing.
        doorbells.remove(this);
      }
      if (wasOldest) {
        moveWatch();
      }
    }
  }
}
