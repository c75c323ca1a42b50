package io.penstock.link.network;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.penstock.link.config.ClientSettings;
import io.penstock.link.counts.SocketCounts;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.UnknownHostException;
import java.nio.ByteBuffer;
import java.nio.channels.SocketChannel;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ScheduledExecutorService;
import javax.net.ssl.SSLHandshakeException;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.Node;
import org.apache.kafka.common.errors.AuthenticationException;
import org.apache.kafka.common.errors.NetworkException;
import org.apache.kafka.common.errors.RetriableException;
import org.apache.kafka.common.errors.SslAuthenticationException;
import org.apache.kafka.common.errors.TimeoutException;
import org.apache.kafka.common.security.auth.SecurityProtocol;
import org.jspecify.annotations.Nullable;

/** One client's network thread, a daemon, and every connection on it. */
public final class Network implements Dialer, AutoCloseable {
  private static final int READ_BYTES = 128 << 10;
  private static final long SHUTDOWN_TIMEOUT_MS = 2000;

  private final ClientSettings settings;
  private final @Nullable ClientTls tls;
  private final @Nullable SaslLogin sasl;
  private final SocketCounts counts;
  private final EventLoop loop;

  /** Where the bytes of each connection in turn arrive in the clear. */
  private final ByteBuffer arrived;

  /** With OAUTHBEARER this waits for the first token, as Kafka's clients do. */
  public Network(ClientSettings settings) {
    this.settings = settings;
    SecurityProtocol protocol = settings.securityProtocol();
    this.sasl = protocol.name().startsWith("SASL") ? new SaslLogin(settings) : null;
    try {
      this.tls = protocol.name().endsWith("SSL") ? new ClientTls(settings) : null;
    } catch (RuntimeException e) {
      closeLogin();
      throw e;
    }
    this.arrived =
        tls == null
            ? ByteBuffer.allocateDirect(READ_BYTES)
            : ByteBuffer.allocate(TlsPipe.BUFFER_BYTES);
    this.counts = new SocketCounts(settings.sampling());
    this.loop = new EventLoop("penstock-client", counts);
  }

  @Override
  public ClientSettings settings() {
    return settings;
  }

  public SocketCounts counts() {
    return counts;
  }

  @Override
  public CompletableFuture<BrokerConnection> connect(Node broker) {
    return resolve(broker).thenCompose(addresses -> connectToFirst(broker, addresses));
  }

  /** Looks a name up on a thread of its own, since that can block for seconds. */
  private static CompletableFuture<List<InetAddress>> resolve(Node broker) {
    return CompletableFuture.supplyAsync(
        () -> {
          try {
            return List.of(InetAddress.getAllByName(broker.host()));
          } catch (UnknownHostException e) {
            throw new NetworkException("Cannot resolve the host name " + broker.host(), e);
          }
        },
        task -> Daemons.start("penstock-resolver", task));
  }

  private CompletableFuture<BrokerConnection> connectToFirst(
      Node broker, List<InetAddress> addresses) {
    CompletableFuture<BrokerConnection> attempt = connectTo(broker, addresses.get(0));
    if (addresses.size() == 1) {
      return attempt;
    }
    return attempt.exceptionallyCompose(
        failure ->
            Failures.unwrap(failure) instanceof RetriableException
                ? connectToFirst(broker, addresses.subList(1, addresses.size()))
                : CompletableFuture.failedFuture(failure));
  }

  private CompletableFuture<BrokerConnection> connectTo(Node broker, InetAddress address) {
    CompletableFuture<BrokerConnection> result = new CompletableFuture<>();
    InetSocketAddress target = new InetSocketAddress(address, broker.port());
    try {
      loop.execute(() -> dial(broker, target, result));
    } catch (RejectedExecutionException e) {
      result.completeExceptionally(new NetworkException("The client is closed", e));
    }
    return result;
  }

  private void dial(
      Node broker, InetSocketAddress address, CompletableFuture<BrokerConnection> result) {
    String peer = broker.host() + ":" + broker.port();
    var unused =
        Dial.start(loop, address, settings)
            .whenComplete(
                (socket, failure) -> {
                  if (failure != null) {
                    result.completeExceptionally(cannotConnect(peer, failure));
                    return;
                  }
                  try {
                    Pipe pipe = pipe(socket, broker);
                    var own = new ConnectionCounts(counts, broker.id());
                    greet(
                        new SocketConnection(loop, socket, pipe, peer, settings, own),
                        peer,
                        result);
                  } catch (IOException | RuntimeException e) {
                    Dial.abandon(socket, e);
                    result.completeExceptionally(cannotConnect(peer, e));
                  }
                });
  }

  private Pipe pipe(SocketChannel socket, Node broker) throws IOException {
    return tls == null
        ? new PlainPipe(socket, arrived)
        : new TlsPipe(socket, tls.newEngine(broker), arrived);
  }

  private static KafkaException cannotConnect(String peer, Throwable cause) {
    String message = "Cannot connect to " + peer + ": " + cause.getMessage();
    return cause instanceof SSLHandshakeException
        ? new SslAuthenticationException(message, cause)
        : new NetworkException(message, cause);
  }

  /** A frozen broker's kernel still accepts connections, so the greeting has a deadline too. */
  private void greet(
      SocketConnection connection, String peer, CompletableFuture<BrokerConnection> result) {
    long timeoutMs = settings.connectTimeoutMs();
    Runnable expire =
        () ->
            connection.fail(
                new TimeoutException(peer + " did not answer within " + timeoutMs + " ms"));
    Future<?> timer = loop.schedule(expire, timeoutMs, MILLISECONDS);
    var unused =
        connection
            .handshake()
            .thenCompose(versions -> logIn(connection))
            .whenComplete(
                (greeted, failure) -> {
                  timer.cancel(false);
                  countLogin(failure);
                  if (failure == null) {
                    result.complete(connection);
                  } else {
                    connection.close();
                    result.completeExceptionally(Failures.unwrap(failure));
                  }
                });
  }

  private CompletableFuture<Void> logIn(SocketConnection connection) {
    SaslLogin login = sasl;
    return login == null
        ? CompletableFuture.completedFuture(null)
        : login
            .logIn(connection, settings.requestTimeoutMs())
            .thenAccept(lifetimeMs -> Renewal.start(connection, login, counts, lifetimeMs));
  }

  private void countLogin(@Nullable Throwable failure) {
    if (failure == null && (tls != null || sasl != null)) {
      counts.authenticated.add(System.nanoTime(), 1);
    } else if (failure != null && Failures.unwrap(failure) instanceof AuthenticationException) {
      counts.refused.add(System.nanoTime(), 1);
    }
  }

  @Override
  public ScheduledExecutorService scheduler() {
    return loop;
  }

  /** Closes every connection and ends the thread. */
  @Override
  public void close() {
    loop.shutdown();
    if (!loop.isCurrentThread()) {
      awaitEnd();
    }
    closeLogin();
    if (tls != null) {
      tls.close();
    }
  }

  private void closeLogin() {
    if (sasl != null) {
      sasl.close();
    }
  }

  /** A caller that was interrupted still expects its sockets to be closed on return. */
  private void awaitEnd() {
    boolean interrupted = Thread.interrupted();
    try {
      loop.awaitTermination(SHUTDOWN_TIMEOUT_MS, MILLISECONDS);
    } catch (InterruptedException e) {
      interrupted = true;
    }
    if (interrupted) {
      Thread.currentThread().interrupt();
    }
  }
}
