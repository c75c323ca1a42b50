package io.penstock.link.onesided;

import io.penstock.link.Transport;
import io.penstock.link.TransportUnavailableException;
import io.penstock.link.TransportUnavailableException.Reason;
import io.penstock.link.network.BrokerConnection;
import io.penstock.link.wire.SessionApis;
import io.penstock.protocol.control.ControlReply.Done;
import io.penstock.protocol.control.ControlReply.Granted;
import io.penstock.protocol.control.ControlRequest.ConnectMirror;
import io.penstock.protocol.control.Opaque;
import io.penstock.protocol.control.PassedOver;
import io.penstock.rdma.Endpoint;
import io.penstock.rdma.Mirror;
import io.penstock.rdma.RemoteRegion;
import io.penstock.rdma.TransportException;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.Executor;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.locks.ReentrantLock;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.errors.NetworkException;
import org.jspecify.annotations.Nullable;

/**
 * A control connection and the endpoint that lives and dies with it.
 *
 * <p>The endpoint is touched only between {@link #enter} and {@link #leave}. The lock behind them
 * is never contended until the session ends; it is what lets another thread release everything
 * while the application is not calling at all.
 */
final class LinkSession implements AutoCloseable {
  private static final long RETRY_MS = 20;

  private final Transport transport;
  private final BrokerConnection connection;
  private final ControlChannel control;
  private final Endpoint endpoint;
  private final Executor registrar;
  private final ReentrantLock lock = new ReentrantLock();
  private final AtomicReference<@Nullable KafkaException> failure = new AtomicReference<>();

  /** Views of mappings that the application may be reading outside the lock. */
  private int lentViews;

  LinkSession(
      Transport transport, BrokerConnection connection, Endpoint endpoint, Executor registrar) {
    this.registrar = registrar;
    this.transport = transport;
    this.connection = connection;
    this.control = new ControlChannel(connection);
    this.endpoint = endpoint;
  }

  Transport transport() {
    return transport;
  }

  ControlChannel control() {
    return control;
  }

  Endpoint endpoint() {
    return endpoint;
  }

  void explain(List<PassedOver> faster) {
    var unused = connection.call(SessionApis.explain(faster));
  }

  /** On rdma, the thread that may open an outlet and its mirror without {@link #enter}. */
  Executor registrar() {
    return registrar;
  }

  /** Takes the endpoint, or throws what ended the session. */
  void enter() {
    if (!tryEnter()) {
      throw Objects.requireNonNull(failure.get());
    }
  }

  /** Takes the endpoint, unless the session has ended. */
  boolean tryEnter() {
    lock.lock();
    if (hasFailed()) {
      lock.unlock();
      return false;
    }
    return true;
  }

  void leave() {
    lock.unlock();
  }

  boolean hasFailed() {
    return failure.get() != null;
  }

  /** Counts views handed out (positive) or taken back (negative). */
  void lendViews(int count) {
    lentViews += count;
  }

  /** Opens a table, a ring or slots. */
  RemoteRegion attach(Granted granted, int knownLayoutVersion) {
    if (granted.layoutVersion() != knownLayoutVersion) {
      throw new TransportUnavailableException(
          Reason.UNSUPPORTED,
          "The broker's memory has layout version %d and this client reads version %d; upgrade it"
              .formatted(granted.layoutVersion(), knownLayoutVersion));
    }
    return endpoint.attach(granted.grant().bytes());
  }

  /** Mirrors a part of a lease's region, and has the broker keep it up to date. */
  @SuppressWarnings("FutureReturnValueIgnored") // Its failure is handled.
  Mirror mirror(int lease, RemoteRegion region, int position, int length) {
    Mirror mirror = region.openMirror(position, length);
    byte[] address = mirror.address();
    if (address.length > 0) {
      control
          .ask(new ConnectMirror(lease, new Opaque(address)), Done.class)
          .whenComplete(
              (done, refusal) -> {
                if (refusal != null) {
                  connection.close(); // Nothing would ever arrive.
                }
              });
    }
    return mirror;
  }

  /**
   * Runs a quick task with the endpoint after a delay, unless the session has ended by then. It is
   * on the network thread, which does not wait for the endpoint, but comes back.
   */
  @SuppressWarnings("FutureReturnValueIgnored") // The end of the session cancels nothing.
  void whenFree(long delayMs, Runnable task) {
    Runnable attempt =
        () -> {
          if (!lock.tryLock()) {
            whenFree(RETRY_MS, task);
            return;
          }
          try {
            if (!hasFailed()) {
              task.run();
            }
          } catch (TransportException e) {
            broken(e);
          } finally {
            lock.unlock();
          }
        };
    try {
      connection.scheduler().schedule(attempt, delayMs, TimeUnit.MILLISECONDS);
    } catch (RejectedExecutionException e) {
      // The client is closing, and its sessions with it.
    }
  }

  /**
   * Ends the session after an operation failed. A broker that merely restarted breaks queue pairs
   * too, so whether the transport is gone is for the next connection to find out.
   */
  KafkaException broken(TransportException cause) {
    return fail(
        cause.reason() == TransportException.Reason.LIMIT
            ? new TransportUnavailableException(Reason.EXHAUSTED, message(cause), cause)
            : new NetworkException("The " + transport + " link failed: " + message(cause), cause));
  }

  /** Ends the session, and returns the first cause that it was given. Any thread. */
  KafkaException fail(KafkaException cause) {
    KafkaException first = failure.compareAndExchange(null, cause);
    if (first != null) {
      return first;
    }
    endpoint.abort(message(cause));
    connection.close();
    control.wake();
    return cause;
  }

  /** Releases the endpoint now that the connection has ended, unless views of it are in use. */
  void disconnected() {
    var unused =
        fail(new NetworkException("The broker at " + connection.remoteAddress() + " disconnected"));
    lock.lock();
    try {
      if (lentViews == 0) {
        endpoint.close();
      }
    } finally {
      lock.unlock();
    }
  }

  @Override
  public void close() {
    if (failure.get() == null) {
      control.reportLastReads();
    }
    var unused = fail(new NetworkException("The link is closed"));
    lock.lock();
    try {
      endpoint.close();
    } finally {
      lock.unlock();
    }
  }

  static String message(Throwable cause) {
    return String.valueOf(cause.getMessage());
  }
}
