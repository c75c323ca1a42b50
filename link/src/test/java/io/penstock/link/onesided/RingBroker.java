package io.penstock.link.onesided;

import static io.penstock.link.onesided.FarBroker.stub;

import io.penstock.link.Transport;
import io.penstock.link.network.BrokerConnection;
import io.penstock.protocol.Words;
import io.penstock.protocol.control.ControlCodec;
import io.penstock.protocol.control.ControlReply;
import io.penstock.protocol.control.ControlRequest;
import io.penstock.protocol.control.Opaque;
import io.penstock.protocol.ring.Ack;
import io.penstock.protocol.ring.RingLayout;
import io.penstock.rdma.Endpoint;
import io.penstock.rdma.Mirror;
import io.penstock.rdma.Outlet;
import io.penstock.rdma.RemoteRegion;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ScheduledExecutorService;

/** A broker with one agent that grants rings on rdma, and does nothing more until it is told to. */
final class RingBroker {
  /** By lease. */
  final List<Ring> rings = new ArrayList<>();

  final Queue<Runnable> registrar = new ArrayDeque<>();
  final Queue<Runnable> timers = new ArrayDeque<>();
  final LinkSession session =
      new LinkSession(Transport.RDMA, connection(), endpoint(), registrar::add);

  /** How many more runs may leave. */
  int credits = Integer.MAX_VALUE;

  private List<ControlRequest.Seen> watched = List.of();
  private CompletableFuture<ControlReply> sleeper = new CompletableFuture<>();

  final class Ring implements Outlet {
    boolean locked;
    boolean released;

    private final int lease = rings.size();
    private final ByteBuffer memory;
    private long published;
    private long sent;
    private long answered;

    private Ring(int capacityBytes) {
      memory = ByteBuffer.allocate(RingLayout.DATA + capacityBytes);
    }

    void consume() {
      Words.put(memory, RingLayout.HEAD, RingLayout.counter(sent));
      if (watched.stream().anyMatch(seen -> seen.lease() == lease && seen.progress() < sent)) {
        sleeper.complete(new ControlReply.Moved(List.of(lease)));
      }
    }

    void answer(long baseOffset) {
      Ack.publish(memory, RingLayout.ackPosition(answered), answered++, (short) 0, baseOffset, -1);
    }

    void recall() {
      Words.put(memory, RingLayout.RECALLED, 1);
    }

    @Override
    public void write(long count, ByteBuffer source, int sourcePosition, int length) {}

    @Override
    public void publish(long count) {
      published = count;
    }

    @Override
    public boolean flush() {
      if (sent < published && credits > 0) {
        credits--;
        sent = published;
      }
      return sent == published;
    }

    @Override
    public long sent() {
      return sent;
    }

    @Override
    public void onConsumed(long count) {}

    @Override
    public void close() {
      locked = false;
    }
  }

  /** Closing it wipes the memory, which a real one unmaps. */
  private record Feedback(ByteBuffer view) implements Mirror {
    @Override
    public byte[] address() {
      return new byte[0];
    }

    @Override
    public void close() {
      view.put(0, new byte[view.capacity()]);
    }
  }

  private CompletableFuture<ControlReply> serve(ControlRequest request) {
    if (request instanceof ControlRequest.Await await) {
      watched = await.seen();
      sleeper = new CompletableFuture<>();
      return sleeper;
    } else if (request instanceof ControlRequest.Heartbeat beat) {
      beat.releases().forEach(lease -> rings.get(lease).released = true);
      return CompletableFuture.completedFuture(new ControlReply.Done());
    }
    var ring = new Ring(request instanceof ControlRequest.OpenRing ? 64 << 10 : 1 << 20);
    rings.add(ring);
    var grant = new Opaque(new byte[] {(byte) ring.lease});
    return CompletableFuture.completedFuture(
        new ControlReply.Granted(ring.lease, RingLayout.VERSION, ring.memory.capacity(), grant));
  }

  private BrokerConnection connection() {
    ScheduledExecutorService scheduler =
        stub(
            ScheduledExecutorService.class,
            (proxy, method, arguments) -> {
              timers.add((Runnable) arguments[0]);
              return null;
            });
    return stub(
        BrokerConnection.class,
        (proxy, method, arguments) ->
            method.getName().equals("scheduler")
                ? scheduler
                : serve(ControlCodec.decodeRequest((ByteBuffer) arguments[2]))
                    .thenApply(ControlCodec::encode));
  }

  private Endpoint endpoint() {
    return stub(
        Endpoint.class,
        (proxy, attach, arguments) -> region(rings.get(((byte[]) arguments[0])[0])));
  }

  private static RemoteRegion region(Ring ring) {
    return stub(
        RemoteRegion.class,
        (proxy, method, arguments) ->
            switch (method.getName()) {
              case "length" -> (long) ring.memory.capacity();
              case "readLong" -> Words.pack(0, 1);
              case "openMirror" ->
                  new Feedback(ring.memory.slice((int) arguments[0], (int) arguments[1]));
              case "openOutlet" -> {
                ring.locked = true;
                yield ring;
              }
              case "close" -> null;
              default -> throw new AssertionError(method);
            });
  }
}
