package io.penstock.rdma.shm;

import io.penstock.rdma.HostEndpoint;
import io.penstock.rdma.Intake;
import io.penstock.rdma.MirrorSource;
import io.penstock.rdma.Pager;
import io.penstock.rdma.Poller;
import io.penstock.rdma.Region;
import io.penstock.rdma.TransportException;
import io.penstock.rdma.TransportException.Reason;
import io.penstock.rdma.linux.CounterWatch;
import io.penstock.rdma.linux.Descriptor;
import io.penstock.rdma.linux.Reactor;
import io.penstock.rdma.linux.Reactor.Registration;
import io.penstock.rdma.linux.UnixSocket;
import io.penstock.rdma.wire.Envelope;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import org.jspecify.annotations.Nullable;

/**
 * Sends descriptors to one peer, and hears its doorbells.
 *
 * <p>The peer shares a doorbell's flags and count, so it could make a read of it block. The host
 * therefore never reads it: an edge-triggered watch fires on every write.
 */
final class ShmHostEndpoint implements HostEndpoint {
  /** A descriptor of this endpoint's own, that the socket has not taken yet. */
  private record Parcel(long id, Descriptor descriptor) {}

  /** The doorbell of an intake. */
  private record Bell(Descriptor counter, Registration watch) {}

  private final ShmDomain domain;
  private final Reactor loop;
  private final Gate gate;
  private final Listener listener;
  private final ShmAnswer invitation;
  private final Deque<Parcel> unsent = new ArrayDeque<>();
  private final Map<Intake, Bell> intakes = new HashMap<>();
  private @Nullable UnixSocket socket;
  private @Nullable Descriptor doorbell;
  private ShmPager.@Nullable HostLine pager;
  private Registration socketWatch = Registration.NONE;
  private Registration doorbellWatch = Registration.NONE;
  private Registration lateFailure = Registration.NONE;
  private long lastGrantId;
  private boolean closed;

  ShmHostEndpoint(ShmDomain domain, Reactor loop, Gate gate, Listener listener) {
    this.domain = domain;
    this.loop = loop;
    this.gate = gate;
    this.listener = listener;
    this.invitation = gate.invite(this::admit);
  }

  private void admit(UnixSocket admitted) {
    socket = admitted;
    try {
      if (admitted.peer().gainsWriteAccess() && !listener.admitsPeerThatCouldWrite()) {
        admitted.send(encode(ShmAnswer.REFUSED_ID), null);
        close();
        return;
      }
      doorbell = Descriptor.eventCounter();
      unsent.addFirst(new Parcel(ShmAnswer.DOORBELL_ID, doorbell.duplicate()));
      doorbellWatch =
          loop.watch(
              doorbell.number(),
              Reactor.READABLE | Reactor.EDGE_TRIGGERED,
              ready -> listener.onDoorbell());
      socketWatch =
          loop.watch(admitted.number(), Reactor.WRITABLE | Reactor.EDGE_TRIGGERED, this::onSocket);
    } catch (TransportException e) {
      fail(e);
      return;
    }
    sendUnsent();
  }

  private void onSocket(int events) {
    if ((events & Reactor.HUNG_UP) != 0) {
      fail(new TransportException(Reason.FAILED, "the peer closed its shared-memory endpoint"));
    } else {
      sendUnsent();
    }
  }

  private void sendUnsent() {
    try {
      while (socket != null && !unsent.isEmpty()) {
        Parcel next = unsent.getFirst();
        if (!socket.send(encode(next.id()), next.descriptor())) {
          return;
        }
        unsent.removeFirst().descriptor().close();
      }
    } catch (TransportException e) {
      // This may be inside grant, and listeners are called from the poller alone.
      lateFailure.cancel();
      lateFailure = loop.schedule(0, () -> fail(e));
    }
  }

  private static byte[] encode(long id) {
    return ByteBuffer.allocate(Long.BYTES).putLong(id).array();
  }

  @Override
  public byte[] answer() {
    return invitation.encode();
  }

  @Override
  public byte[] grant(Region region) {
    return send(region).encode();
  }

  @Override
  public Intake openIntake(Region region, Poller poller, Runnable onPublish) {
    checkOpen();
    ByteBuffer header = domain.own(region).view().slice(0, Intake.HEADER_BYTES);
    Descriptor counter = Descriptor.eventCounter();
    try {
      int events = Reactor.READABLE | Reactor.EDGE_TRIGGERED;
      Registration watch =
          ((Reactor) poller).watch(counter.number(), events, ready -> onPublish.run());
      var intake = new ShmIntake(header, () -> grant(region, counter), this::forget);
      intakes.put(intake, new Bell(counter, watch));
      return intake;
    } catch (TransportException e) {
      counter.close();
      throw e;
    }
  }

  private byte[] grant(Region region, Descriptor bell) {
    ShmGrant grant = send(region).withDoorbell();
    send(bell);
    return grant.encode();
  }

  private void forget(Intake intake) {
    Bell bell = intakes.remove(intake);
    if (bell != null) {
      bell.watch().cancel();
      bell.counter().close();
    }
  }

  @Override
  public MirrorSource openMirror(ByteBuffer bytes) {
    return MirrorSource.SHARED;
  }

  @Override
  public Optional<Pager.Line> openPager() {
    checkOpen();
    if (pager != null) {
      return Optional.empty();
    }
    Descriptor counter = Descriptor.eventCounter();
    try (CounterWatch watch = CounterWatch.of(counter)) {
      long id = send(watch.descriptor());
      byte[] grant = Envelope.SHM_PAGER.create(Long.BYTES).putLong(id).array();
      pager = new ShmPager.HostLine(counter, grant);
      return Optional.of(pager);
    } catch (TransportException e) {
      counter.close();
      throw e;
    }
  }

  private void checkOpen() {
    if (closed) {
      throw new TransportException(Reason.FAILED, "the endpoint is closed");
    }
  }

  private ShmGrant send(Region region) {
    checkOpen();
    ShmDomain.ShmRegion own = domain.own(region);
    if (unsent.size() >= ShmGrant.MAX_UNATTACHED) {
      throw new TransportException(
          Reason.LIMIT, "the peer has " + unsent.size() + " grants that it has not attached");
    }
    return own.grant(send(own.descriptor()));
  }

  /** Sends a copy of a descriptor, and returns its id. */
  private long send(Descriptor descriptor) {
    Descriptor copy = descriptor.duplicate();
    unsent.addLast(new Parcel(++lastGrantId, copy));
    sendUnsent();
    return lastGrantId;
  }

  @Override
  public OptionalInt queuePairNumber() {
    return OptionalInt.empty();
  }

  @Override
  public long pinnedBytes() {
    return 0;
  }

  private void fail(TransportException cause) {
    close();
    listener.onFailure(cause);
  }

  @Override
  public void close(Runnable onPeerLetGo) {
    UnixSocket connected = closed ? null : socket;
    socket = null;
    close();
    if (connected == null) {
      onPeerLetGo.run();
    } else {
      gate.awaitHangUp(connected, onPeerLetGo);
    }
  }

  /** The one way out, however far set-up came. Each step may be repeated. */
  @Override
  public void close() {
    closed = true;
    gate.withdraw(invitation);
    lateFailure.cancel();
    socketWatch.cancel();
    doorbellWatch.cancel();
    List.copyOf(intakes.keySet()).forEach(Intake::close);
    unsent.forEach(parcel -> parcel.descriptor().close());
    unsent.clear();
    if (socket != null) {
      socket.close();
    }
    if (doorbell != null) {
      doorbell.close();
    }
    if (pager != null) {
      pager.close();
    }
    domain.forget(this);
  }
}
