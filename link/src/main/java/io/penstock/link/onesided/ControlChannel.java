package io.penstock.link.onesided;

import io.penstock.link.TransportUnavailableException;
import io.penstock.link.TransportUnavailableException.Reason;
import io.penstock.link.network.BrokerConnection;
import io.penstock.link.wire.ErrorCodes;
import io.penstock.protocol.control.ControlCodec;
import io.penstock.protocol.control.ControlReply;
import io.penstock.protocol.control.ControlReply.Done;
import io.penstock.protocol.control.ControlReply.Moved;
import io.penstock.protocol.control.ControlReply.Refused;
import io.penstock.protocol.control.ControlRequest;
import io.penstock.protocol.control.ControlRequest.Await;
import io.penstock.protocol.control.ControlRequest.AwaitPages;
import io.penstock.protocol.control.ControlRequest.BytesRead;
import io.penstock.protocol.control.ControlRequest.Heartbeat;
import io.penstock.protocol.control.ControlRequest.ReportReads;
import io.penstock.protocol.control.ControlRequest.Seen;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicReference;
import org.apache.kafka.common.KafkaException;
import org.jspecify.annotations.Nullable;

/** The request side of a session: grants, releases, heartbeats and wake-ups. */
@SuppressWarnings(
    "FutureReturnValueIgnored") // A failed send ends the connection, which is watched.
public final class ControlChannel {
  private static final int HEARTBEATS_PER_TIMEOUT = 4;
  private static final long LAST_REPORT_TIMEOUT_MS = 1000;

  private final BrokerConnection connection;
  private final Queue<Integer> releases = new ConcurrentLinkedQueue<>();
  private final ReadTallies reads = new ReadTallies();
  private final AtomicReference<@Nullable Runnable> wakeup = new AtomicReference<>();

  /** What the broker is waiting on for us, or null. */
  private final AtomicReference<@Nullable List<Seen>> awaited = new AtomicReference<>();

  private CompletableFuture<Done> lastHeartbeat = CompletableFuture.completedFuture(new Done());
  private volatile boolean overdue;
  private long heartbeatIntervalMs;

  /** Speaks on a connection to a Penstock broker. */
  public ControlChannel(BrokerConnection connection) {
    this.connection = connection;
  }

  /** Sends a request. A refusal fails the future with the exception that it stands for. */
  public <R extends ControlReply> CompletableFuture<R> ask(ControlRequest request, Class<R> reply) {
    return connection
        .send(BrokerConnection.CONTROL_API_KEY, ControlCodec.VERSION, ControlCodec.encode(request))
        .thenApply(body -> expect(body, reply));
  }

  void startHeartbeats(int timeoutMs) {
    long intervalMs = Math.max(1, timeoutMs / HEARTBEATS_PER_TIMEOUT);
    heartbeatIntervalMs = intervalMs;
    var timer =
        connection
            .scheduler()
            .scheduleWithFixedDelay(this::beat, intervalMs, intervalMs, TimeUnit.MILLISECONDS);
    connection.closed().thenRun(() -> timer.cancel(false));
  }

  long heartbeatIntervalMs() {
    return heartbeatIntervalMs;
  }

  /** Whether the broker has left a heartbeat unanswered until the next was due. */
  boolean isOverdue() {
    return overdue;
  }

  /** Ends a lease with the next request that can say so. */
  void release(int lease) {
    releases.add(lease);
  }

  List<Integer> takeReleases() {
    List<Integer> taken = new ArrayList<>();
    for (Integer lease; (lease = releases.poll()) != null; ) {
      taken.add(lease);
    }
    return taken;
  }

  /** Sends the releases that no other request has taken along. */
  void flushReleases() {
    if (!releases.isEmpty()) {
      ask(new Heartbeat(takeReleases()), Done.class);
    }
  }

  ReadTallies reads() {
    return reads;
  }

  /**
   * Tells the broker what has been read since the last heartbeat, if anything has. It waits for the
   * answer, since a broker that sees the endpoint close reads no more of the connection.
   */
  void reportLastReads() {
    List<BytesRead> taken = reads.take();
    if (taken.isEmpty() || overdue) {
      return;
    }
    try {
      ask(new ReportReads(taken), Done.class).get(LAST_REPORT_TIMEOUT_MS, TimeUnit.MILLISECONDS);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    } catch (ExecutionException | TimeoutException e) {
      // Only the broker's metrics miss it.
    }
  }

  /** Has the next {@link #wake} run {@code callback}. Look for work only after calling this. */
  void onWake(Runnable callback) {
    wakeup.set(callback);
  }

  void wake() {
    Runnable callback = wakeup.getAndSet(null);
    if (callback != null) {
      callback.run();
    }
  }

  /** Has the broker {@link #wake} us once one of these leases moves on. */
  void await(List<Seen> seen) {
    // An idle reader comes back after each of its own timeouts; its earlier request still stands.
    if (seen.isEmpty() || seen.equals(awaited.get())) {
      return;
    }
    awaited.set(seen);
    sendAwait(new Await(seen))
        .thenRun(
            () -> {
              if (awaited.compareAndSet(seen, null)) {
                wake();
              }
            });
  }

  /** Adds to the leases that the broker watches, and completes when any of those has moved on. */
  CompletableFuture<Moved> watch(List<Seen> seen, boolean paged) {
    return sendAwait(paged ? new AwaitPages(seen) : new Await(seen))
        .thenApply(body -> expect(body, Moved.class));
  }

  private CompletableFuture<ByteBuffer> sendAwait(ControlRequest request) {
    return connection.send(
        BrokerConnection.CONTROL_API_KEY,
        ControlCodec.VERSION,
        ControlCodec.encode(request),
        BrokerConnection.NO_TIMEOUT);
  }

  private void beat() {
    if (lastHeartbeat.isDone()) {
      List<BytesRead> taken = reads.take();
      if (taken.isEmpty()) {
        lastHeartbeat = ask(new Heartbeat(takeReleases()), Done.class);
      } else {
        lastHeartbeat = ask(new ReportReads(taken), Done.class);
        flushReleases();
      }
      lastHeartbeat.thenRun(() -> overdue = false);
    } else {
      overdue = true;
      wake();
    }
  }

  private static <R extends ControlReply> R expect(ByteBuffer body, Class<R> type) {
    ControlReply reply = ControlCodec.decodeReply(body);
    if (reply instanceof Refused refused) {
      throw toException(refused);
    }
    return type.cast(reply);
  }

  private static KafkaException toException(Refused refused) {
    String message = refused.message();
    return switch (refused.errorCode()) {
      case Refused.NOT_OFFERED -> new TransportUnavailableException(Reason.NOT_OFFERED, message);
      case Refused.UNREACHABLE -> new TransportUnavailableException(Reason.UNREACHABLE, message);
      case Refused.EXHAUSTED -> new TransportUnavailableException(Reason.EXHAUSTED, message);
      default -> ErrorCodes.toException(refused.errorCode(), message);
    };
  }
}
