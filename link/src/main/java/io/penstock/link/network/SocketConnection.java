package io.penstock.link.network;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.penstock.link.config.ClientSettings;
import io.penstock.link.wire.SessionApis;
import io.penstock.link.wire.WireReader;
import java.io.EOFException;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.nio.channels.SelectionKey;
import java.nio.channels.SocketChannel;
import java.util.ArrayDeque;
import java.util.HashMap;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ScheduledExecutorService;
import java.util.function.LongConsumer;
import javax.net.ssl.SSLHandshakeException;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.errors.NetworkException;
import org.apache.kafka.common.errors.SslAuthenticationException;
import org.apache.kafka.common.errors.TimeoutException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Sends requests and matches replies on one socket. Its state belongs to the network thread. */
final class SocketConnection implements BrokerConnection, EventLoop.Handler {
  private static final Logger LOG = LoggerFactory.getLogger(SocketConnection.class);

  /** One busy socket must not starve the others. */
  private static final int READS_PER_TURN = 16;

  private record Pending(
      CompletableFuture<ByteBuffer> reply,
      int apiKey,
      long sentNs,
      boolean taggedHeader,
      @Nullable Future<?> timer) {}

  /** Only a request that has no reply has {@code written}. */
  private record Unsent(OutgoingFrame frame, @Nullable CompletableFuture<Void> written) {}

  private final EventLoop loop;
  private final Pipe pipe;
  private final SelectionKey key;
  private final InetSocketAddress localAddress;
  private final InetSocketAddress remoteAddress;
  private final ConnectionCounts counts;
  private final String peer;
  private final byte[] clientId;
  private final long requestTimeoutMs;
  private final ReplyFrames replies = new ReplyFrames(this::onReply);
  private final Queue<Unsent> unsent = new ArrayDeque<>();
  private final Queue<Unsent> held = new ArrayDeque<>();
  private final Map<Integer, Pending> pending = new HashMap<>();
  private final CompletableFuture<Void> closed = new CompletableFuture<>();
  private int nextCorrelationId;
  private boolean holding;
  private @Nullable KafkaException failure;
  private volatile boolean penstock;

  /** Takes over a connected socket, on the network thread. */
  SocketConnection(
      EventLoop loop,
      SocketChannel socket,
      Pipe pipe,
      String peer,
      ClientSettings settings,
      ConnectionCounts counts)
      throws IOException {
    this.loop = loop;
    this.pipe = pipe;
    this.localAddress = (InetSocketAddress) socket.getLocalAddress();
    this.remoteAddress = (InetSocketAddress) socket.getRemoteAddress();
    this.peer = peer;
    this.clientId = settings.clientId().getBytes(UTF_8);
    this.requestTimeoutMs = settings.requestTimeoutMs();
    this.key = loop.register(socket, SelectionKey.OP_READ, this);
    this.counts = counts;
    counts.onOpened();
  }

  /** Asks for the broker's versions, which tell whether it is Penstock. */
  CompletableFuture<Void> handshake() {
    return call(SessionApis.apiVersions(SessionApis.softwareVersion(), CONTROL_API_KEY))
        .thenAccept(tagged -> penstock = tagged);
  }

  @Override
  public CompletableFuture<ByteBuffer> send(int apiKey, int version, ByteBuffer body) {
    return send(apiKey, version, body, requestTimeoutMs);
  }

  @Override
  public CompletableFuture<ByteBuffer> send(
      int apiKey, int version, ByteBuffer body, long timeoutMs) {
    CompletableFuture<ByteBuffer> reply = new CompletableFuture<>();
    // ApiVersions keeps the old response header so that any client can read it.
    boolean taggedHeader = isFlexible(apiKey) && apiKey != SessionApis.API_VERSIONS;
    submit(
        new Unsent(frame(apiKey, version, body), null),
        reply,
        nowNs ->
            pending.put(
                nextCorrelationId,
                new Pending(reply, apiKey, nowNs, taggedHeader, startTimer(timeoutMs))));
    return reply;
  }

  @Override
  public CompletableFuture<Void> sendOneWay(int apiKey, int version, ByteBuffer body) {
    CompletableFuture<Void> written = new CompletableFuture<>();
    submit(
        new Unsent(frame(apiKey, version, body), written),
        written,
        nowNs -> {
          counts.onUnanswered(apiKey);
          Future<?> timer = startTimer(requestTimeoutMs);
          var unused = written.whenComplete((result, cause) -> cancel(timer));
        });
    return written;
  }

  private static boolean isFlexible(int apiKey) {
    return apiKey != CONTROL_API_KEY && apiKey != SessionApis.SASL_HANDSHAKE;
  }

  private OutgoingFrame frame(int apiKey, int version, ByteBuffer body) {
    return new OutgoingFrame(apiKey, version, clientId, isFlexible(apiKey), body);
  }

  /** Always queues, even on the network thread, so that requests leave in the order of calls. */
  private void submit(Unsent request, CompletableFuture<?> result, LongConsumer track) {
    try {
      loop.execute(() -> enqueue(request, result, track));
    } catch (RejectedExecutionException e) {
      request.frame().release();
      result.completeExceptionally(new NetworkException("The client is closed", e));
    }
  }

  private void enqueue(Unsent request, CompletableFuture<?> result, LongConsumer track) {
    if (failure != null) {
      request.frame().release();
      result.completeExceptionally(failure);
      return;
    }
    long nowNs = System.nanoTime();
    counts.onRequest(request.frame(), nowNs);
    track.accept(nowNs);
    request.frame().setCorrelationId(nextCorrelationId++);
    (holding && !passesLogin(request.frame().apiKey()) ? held : unsent).add(request);
    if ((key.interestOps() & SelectionKey.OP_WRITE) == 0) {
      write();
    }
  }

  /** Keeps Kafka's requests back until {@link #resume}: Kafka allows none during a login. */
  void hold() {
    holding = true;
  }

  void resume() {
    holding = false;
    unsent.addAll(held);
    held.clear();
    write();
  }

  /** Control requests go on under the old login, so a one-sided session never pauses. */
  private static boolean passesLogin(int apiKey) {
    return apiKey == CONTROL_API_KEY
        || apiKey == SessionApis.SASL_HANDSHAKE
        || apiKey == SessionApis.SASL_AUTHENTICATE;
  }

  private @Nullable Future<?> startTimer(long timeoutMs) {
    if (timeoutMs == NO_TIMEOUT) {
      return null;
    }
    Runnable expire =
        () -> fail(new TimeoutException(peer + " did not answer within " + timeoutMs + " ms"));
    return loop.schedule(expire, timeoutMs, MILLISECONDS);
  }

  private static void cancel(@Nullable Future<?> timer) {
    if (timer != null) {
      timer.cancel(false);
    }
  }

  @Override
  public void onReady(SelectionKey ready) {
    if (failure == null && ready.isReadable()) {
      read();
    }
    // After a read too: TLS may have an answer to give, or have ended its handshake.
    if (failure == null) {
      write();
    }
  }

  private void read() {
    try {
      for (int i = 0; i < READS_PER_TURN && pipe.read(replies); i++) {}
    } catch (IOException | RuntimeException | Error e) {
      fail(translate(e));
    }
  }

  private void write() {
    try {
      pipe.flush();
      while (!unsent.isEmpty() && unsent.element().frame().writeTo(pipe)) {
        Unsent sent = unsent.remove();
        sent.frame().release();
        if (sent.written() != null) {
          sent.written().complete(null);
        }
      }
      key.interestOps(SelectionKey.OP_READ | (pipe.isFull() ? SelectionKey.OP_WRITE : 0));
    } catch (IOException e) {
      read(); // A peer that hung up may have said why, as when it refuses a certificate.
      fail(translate(e));
    } catch (RuntimeException | Error e) {
      fail(translate(e));
    }
  }

  private void onReply(int correlationId, ByteBuffer body) throws ProtocolException {
    Pending request = pending.get(correlationId);
    if (request == null) {
      throw new ProtocolException("it answered a request that was never sent");
    }
    if (request.taggedHeader()) {
      new WireReader(body).end();
    }
    // Only now, so that a malformed header fails this request with the others.
    pending.remove(correlationId);
    cancel(request.timer());
    counts.onReply(request.apiKey(), request.sentNs(), 2 * Integer.BYTES + body.limit(), body);
    request.reply().complete(body.slice());
  }

  private KafkaException translate(Throwable cause) {
    if (cause instanceof EOFException) {
      return wasClosed();
    } else if (cause instanceof TlsPipe.NotTlsException) {
      return new SslAuthenticationException(
          peer + " does not speak TLS; check security.protocol", cause);
    } else if (cause instanceof SSLHandshakeException) {
      return new SslAuthenticationException(
          "The TLS handshake with " + peer + " failed: " + cause.getMessage(), cause);
    }
    return new NetworkException("The connection to " + peer + " failed: " + cause, cause);
  }

  private KafkaException wasClosed() {
    return new NetworkException("The connection to " + peer + " was closed");
  }

  /** Ends the connection and every request on it. The first cause stands. */
  void fail(KafkaException cause) {
    if (failure != null) {
      return;
    }
    failure = cause;
    try {
      pipe.close();
    } catch (IOException | RuntimeException e) {
      LOG.debug("Could not take leave of {}", peer, e);
    }
    counts.onClosed();
    closed.complete(null);
    unsent.addAll(held);
    held.clear();
    for (Unsent request; (request = unsent.poll()) != null; ) {
      request.frame().release();
      if (request.written() != null) {
        request.written().completeExceptionally(cause);
      }
    }
    for (Pending request : pending.values()) {
      cancel(request.timer());
      counts.onUnanswered(request.apiKey());
      request.reply().completeExceptionally(cause);
    }
    pending.clear();
  }

  @Override
  public void onShutdown() {
    fail(wasClosed());
  }

  @Override
  public boolean isPenstock() {
    return penstock;
  }

  @Override
  public InetSocketAddress localAddress() {
    return localAddress;
  }

  @Override
  public InetSocketAddress remoteAddress() {
    return remoteAddress;
  }

  @Override
  public ScheduledExecutorService scheduler() {
    return loop;
  }

  @Override
  public CompletableFuture<Void> closed() {
    return closed;
  }

  @Override
  public void close() {
    try {
      loop.execute(this::onShutdown);
    } catch (RejectedExecutionException e) {
      // The loop closes every connection as it ends.
    }
  }
}
