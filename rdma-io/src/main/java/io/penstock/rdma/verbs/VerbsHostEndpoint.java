package io.penstock.rdma.verbs;

import io.penstock.rdma.Access;
import io.penstock.rdma.HostEndpoint;
import io.penstock.rdma.Intake;
import io.penstock.rdma.MirrorSource;
import io.penstock.rdma.Poller;
import io.penstock.rdma.RdmaPath;
import io.penstock.rdma.Region;
import io.penstock.rdma.SharedMemory;
import io.penstock.rdma.TransportException;
import io.penstock.rdma.TransportException.Reason;
import io.penstock.rdma.linux.Reactor;
import io.penstock.rdma.linux.Reactor.Registration;
import java.net.InetAddress;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/**
 * The responding queue pair, from its set-up to its teardown, which are on the host's thread. Its
 * traffic goes through a {@link Switchboard}. It has a completion channel of its own, so that the
 * poller of its oldest {@link Intake} can hear it.
 */
final class VerbsHostEndpoint implements HostEndpoint {
  /**
   * What a card locks for the queues, which soft-RoCE does not: 128 completions of 64 bytes, and a
   * page each for the sends and the receives.
   */
  private static final int QUEUE_BYTES = 16 * 1024;

  private final HostDevice device;
  private final VerbsDomain domain;
  private final Listener listener;
  private final SharedMemory mailbox;
  private final Pinned pinnedMailbox;
  private final QueuePair queuePair;
  private final Inventory.Entry channel;
  private final Switchboard switchboard;
  private final List<OwnIntake> intakes = new ArrayList<>();

  /** Keeps a peer that rings and rings to one task in the host's queue. */
  private final AtomicBoolean rung = new AtomicBoolean();

  private @Nullable RdmaPath path;
  private Registration completions = Registration.NONE;
  private Registration drainDeadline = Registration.NONE;
  private Registration lateFailure = Registration.NONE;
  private boolean stopped;
  private boolean closed;

  VerbsHostEndpoint(
      HostDevice device, VerbsDomain domain, Inventory.Entry domainEntry, Listener listener) {
    this.device = device;
    this.domain = domain;
    this.listener = listener;
    Inventory inventory = device.inventory();
    mailbox =
        SharedMemory.allocate("penstock-mailbox", Switchboard.MEMORY_BYTES, Access.READ_WRITE);
    Pinned pinned = null;
    Inventory.Entry events = null;
    try {
      pinned = inventory.register(domainEntry, mailbox, device.remoteWriteFlags());
      events = inventory.createChannel();
      queuePair =
          new QueuePair(inventory, domainEntry, events, pinned, Pushes.SLOTS, Switchboard.RECEIVES);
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
    switchboard =
        new Switchboard(
            queuePair,
            pinned,
            mailbox.buffer(),
            this::onDoorbell,
            cause -> device.loop().post(() -> fail(cause)));
  }

  /** May block, and so may run on any thread: nothing else touches the endpoint until it starts. */
  void connect(PeerAddress peer) {
    LocalPort local = device.local();
    Optional<InetAddress> address = Optional.of(peer.gid().toAddress());
    path = local.agree(local.path("the client asked for it", address, local.ownMarks()), peer);
    queuePair.initialise(path, device.remoteWriteFlags());
    queuePair.arm();
    for (int i = 0; i < Switchboard.RECEIVES; i++) {
      queuePair.postReceive();
    }
    queuePair.connect(path, peer);
  }

  /** Follows {@link #connect}, even one that failed: its receives are still to be drained. */
  void start() {
    device.add(this);
    hearOn(device.loop(), this::onCompletions);
  }

  /** Events wait in the channel while the watch moves, so none is lost. */
  private void hearOn(Reactor loop, Runnable handler) {
    completions.cancel();
    int descriptor = device.inventory().context().channelDescriptor(channel.handle());
    completions = loop.watch(descriptor, Reactor.READABLE, events -> handler.run());
  }

  /** Gives the watch to the oldest intake's poller, or else to the host's. */
  private void moveWatch() {
    try {
      if (intakes.isEmpty()) {
        hearOn(device.loop(), this::onCompletions);
      } else {
        hearOn(intakes.get(0).loop, () -> switchboard.onEvent(this::takeEvent));
      }
    } catch (TransportException e) {
      failSoon(e); // A drain that nobody hears ends at its deadline.
    }
  }

  private void onCompletions() {
    if (!stopped) {
      switchboard.onEvent(this::takeEvent);
    } else if (takeEvent()) {
      drain();
    }
  }

  private boolean takeEvent() {
    return device.inventory().context().takeEvent(channel.handle()) != 0;
  }

  private void onDoorbell() {
    if (!rung.getAndSet(true)) {
      device
          .loop()
          .post(
              () -> {
                rung.set(false);
                if (!stopped) {
                  listener.onDoorbell();
                }
              });
    }
  }

  @Override
  public Optional<RdmaPath> path() {
    return Optional.ofNullable(path);
  }

  @Override
  public byte[] answer() {
    return new VerbsAnswer(
            queuePair.address(path().orElseThrow()),
            pinnedMailbox.address(),
            pinnedMailbox.remoteKey(),
            Switchboard.CREDITS)
        .encode();
  }

  @Override
  public byte[] grant(Region region) {
    checkOpen();
    return domain.grant(region).encode();
  }

  @Override
  public Intake openIntake(Region region, Poller poller, Runnable onPublish) {
    checkOpen();
    VerbsGrant grant = domain.grant(region);
    var intake = new OwnIntake(grant, (Reactor) poller, switchboard.openLine(onPublish));
    intakes.add(intake);
    if (intakes.size() == 1) {
      moveWatch();
    }
    return intake;
  }

  @Override
  public MirrorSource openMirror(ByteBuffer bytes) {
    checkOpen();
    return switchboard.openMirror(bytes);
  }

  private void checkOpen() {
    if (stopped) {
      throw new TransportException(Reason.FAILED, "the endpoint is closed");
    }
  }

  @Override
  public OptionalInt queuePairNumber() {
    return OptionalInt.of(queuePair.number());
  }

  @Override
  public long pinnedBytes() {
    return pinnedMailbox.mapping().footprintBytes() + QUEUE_BYTES;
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
      switchboard.stop();
      if (!intakes.isEmpty()) {
        intakes.clear();
        moveWatch();
      }
      queuePair.stop();
      drainDeadline = device.loop().schedule(QueuePair.DRAIN_TIMEOUT_NS, this::release);
      drain();
    }
  }

  private void drain() {
    if (!queuePair.isDrained()) {
      try {
        queuePair.arm();
      } catch (TransportException e) {
        // What this poll misses ends at the deadline.
      }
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

  private final class OwnIntake implements Intake {
    private final VerbsGrant grant;
    private final Reactor loop;
    private final Switchboard.Line line;

    OwnIntake(VerbsGrant grant, Reactor loop, Switchboard.Line line) {
      this.grant = grant;
      this.loop = loop;
      this.line = line;
    }

    @Override
    public byte[] grant() {
      checkOpen();
      return grant.withIntake(line.number()).encode();
    }

    @Override
    public long poll() {
      return line.poll();
    }

    @Override
    public long sleep() {
      return line.sleep();
    }

    @Override
    public void close() {
      line.close();
      boolean wasOldest = intakes.indexOf(this) == 0;
      intakes.remove(this);
      if (wasOldest) {
        moveWatch();
      }
    }
  }
}
