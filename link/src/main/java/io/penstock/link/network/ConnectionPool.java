package io.penstock.link.network;

import io.penstock.link.wire.Call;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.kafka.common.Node;

/** Keeps a connection to each broker that has been called, until the connection ends. */
public final class ConnectionPool implements Brokers {
  private record Address(String host, int port) {}

  private final Dialer dialer;
  private final Map<Address, CompletableFuture<BrokerConnection>> connections =
      new ConcurrentHashMap<>();

  public ConnectionPool(Dialer dialer) {
    this.dialer = dialer;
  }

  @Override
  public <R> CompletableFuture<R> call(Node broker, Call<R> call) {
    CompletableFuture<BrokerConnection> connection =
        connections.compute(
            new Address(broker.host(), broker.port()),
            (node, old) -> old == null || hasEnded(old) ? dialer.connect(broker) : old);
    return connection.thenCompose(open -> open.call(call));
  }

  private static boolean hasEnded(CompletableFuture<BrokerConnection> connection) {
    return connection.isDone()
        && (connection.isCompletedExceptionally() || connection.join().closed().isDone());
  }
}
