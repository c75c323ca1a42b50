package io.penstock.link.tcp;

import io.penstock.link.Link;
import io.penstock.link.Transport;
import io.penstock.link.network.BrokerConnection;
import io.penstock.link.network.Futures;
import io.penstock.link.wire.SessionApis;
import io.penstock.protocol.control.PassedOver;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicReference;
import org.apache.kafka.common.errors.NetworkException;
import org.jspecify.annotations.Nullable;

/** What both directions share: the connection, and waking the user when a reply arrives. */
abstract class TcpLink implements Link {
  final BrokerConnection connection;
  private final AtomicReference<@Nullable Runnable> wakeup = new AtomicReference<>();

  TcpLink(BrokerConnection connection) {
    this.connection = connection;
    wakeAfter(connection.closed());
  }

  /** Whether polling now would achieve something. */
  abstract boolean hasWork();

  /** Wakes the user once a future is done. */
  final void wakeAfter(CompletableFuture<?> future) {
    var unused =
        future.whenComplete(
            (result, failure) -> {
              Runnable armed = wakeup.getAndSet(null);
              if (armed != null) {
                armed.run();
              }
            });
  }

  final void checkOpen() {
    if (connection.closed().isDone()) {
      throw new NetworkException("The connection to " + connection.remoteAddress() + " has ended");
    }
  }

  static <R> R resultOf(CompletableFuture<R> done) {
    if (done.isCompletedExceptionally()) {
      throw Futures.failureNow(done);
    }
    return Futures.resultNow(done);
  }

  @Override
  public final Transport transport() {
    return Transport.TCP;
  }

  @Override
  public final boolean isPenstock() {
    return connection.isPenstock();
  }

  @Override
  public final void explain(List<PassedOver> faster) {
    var unused = connection.call(SessionApis.explain(faster));
  }

  @Override
  public final boolean armWakeup(Runnable callback) {
    wakeup.set(callback);
    return !hasWork() && !connection.closed().isDone();
  }

  @Override
  public final void close() {
    connection.close();
  }
}
