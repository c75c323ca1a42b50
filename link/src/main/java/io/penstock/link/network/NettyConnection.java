package io.penstock.link.network;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.netty.buffer.ByteBuf;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.SimpleChannelInboundHandler;
import io.netty.handler.codec.DecoderException;
import io.netty.handler.ssl.NotSslRecordException;
import io.penstock.link.config.ClientSettings;
import io.penstock.link.wire.SessionApis;
import io.penstock.link.wire.WireReader;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ScheduledExecutorService;
import javax.net.ssl.SSLHandshakeException;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.errors.NetworkException;
import org.apache.kafka.common.errors.SslAuthenticationException;
import org.apache.kafka.common.errors.TimeoutException;
import org.jspecify.annotations.Nullable;

/** Frames requests and matches replies on one channel. Its state belongs to the network thread. */
final class NettyConnection extends SimpleChannelInboundHandler<ByteBuf>
    implements BrokerConnection {
  private static final int CORRELATION_ID_POSITION = 8;

  private record Pending(
      CompletableFuture<ByteBuffer> reply, boolean taggedHeader, @Nullable Future<?> timer) {}

  private final Channel channel;
  private final String peer;
  private final byte[] clientId;
  private final long requestTimeoutMs;
  private final Map<Integer, Pending> pending = new HashMap<>();
  private final CompletableFuture<Void> closed = new CompletableFuture<>();
  private int nextCorrelationId;
  private @Nullable KafkaException failure;
  private volatile boolean penstock;

  NettyConnection(Channel channel, String peer, ClientSettings settings) {
    this.channel = channel;
    this.peer = peer;
    this.clientId = settings.clientId().getBytes(UTF_8);
    this.requestTimeoutMs = settings.requestTimeoutMs();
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
    ByteBuf frame = frame(apiKey, version, body);
    submit(
        frame,
        reply,
        () -> {
          pending.put(nextCorrelationId, new Pending(reply, taggedHeader, startTimer(timeoutMs)));
          write(frame, () -> {});
        });
    return reply;
  }

  @Override
  public CompletableFuture<Void> sendOneWay(int apiKey, int version, ByteBuffer body) {
    CompletableFuture<Void> written = new CompletableFuture<>();
    ByteBuf frame = frame(apiKey, version, body);
    submit(
        frame,
        written,
        () -> {
          Future<?> timer = startTimer(requestTimeoutMs);
          write(
              frame,
              () -> {
                cancel(timer);
                if (failure == null) {
                  written.complete(null);
                } else {
                  written.completeExceptionally(failure);
                }
              });
        });
    return written;
  }

  private static boolean isFlexible(int apiKey) {
    return apiKey != CONTROL_API_KEY && apiKey != SessionApis.SASL_HANDSHAKE;
  }

  private ByteBuf frame(int apiKey, int version, ByteBuffer body) {
    int tagBytes = isFlexible(apiKey) ? 1 : 0;
    int size = 3 * Short.BYTES + Integer.BYTES + clientId.length + tagBytes + body.remaining();
    ByteBuf frame = channel.alloc().ioBuffer(Integer.BYTES + size);
    frame.writeInt(size).writeShort(apiKey).writeShort(version).writeInt(0);
    frame.writeShort(clientId.length).writeBytes(clientId).writeZero(tagBytes);
    return frame.writeBytes(body.duplicate());
  }

  /** Always queues, even on the network thread, so that requests leave in the order of calls. */
  private void submit(ByteBuf frame, CompletableFuture<?> result, Runnable task) {
    try {
      channel
          .eventLoop()
          .execute(
              () -> {
                if (failure == null) {
                  task.run();
                } else {
                  frame.release();
                  result.completeExceptionally(failure);
                }
              });
    } catch (RejectedExecutionException e) {
      frame.release();
      result.completeExceptionally(new NetworkException("The client is closed", e));
    }
  }

  private void write(ByteBuf frame, Runnable whenDone) {
    channel
        .writeAndFlush(frame.setInt(CORRELATION_ID_POSITION, nextCorrelationId++))
        .addListener(
            write -> {
              if (!write.isSuccess()) {
                fail(translate(write.cause()));
              }
              whenDone.run();
            });
  }

  private @Nullable Future<?> startTimer(long timeoutMs) {
    if (timeoutMs == NO_TIMEOUT) {
      return null;
    }
    Runnable expire =
        () -> fail(new TimeoutException(peer + " did not answer within " + timeoutMs + " ms"));
    return channel.eventLoop().schedule(expire, timeoutMs, MILLISECONDS);
  }

  private static void cancel(@Nullable Future<?> timer) {
    if (timer != null) {
      timer.cancel(false);
    }
  }

  @Override
  protected void channelRead0(ChannelHandlerContext context, ByteBuf frame) {
    int correlationId = frame.readInt();
    Pending request = pending.get(correlationId);
    if (request == null) {
      fail(new NetworkException(peer + " answered a request that was never sent"));
      return;
    }
    byte[] bytes = new byte[frame.readableBytes()];
    frame.readBytes(bytes);
    ByteBuffer body = ByteBuffer.wrap(bytes);
    if (request.taggedHeader()) {
      new WireReader(body).end();
    }
    // Only now, so that a malformed header fails this request with the others.
    pending.remove(correlationId);
    cancel(request.timer());
    request.reply().complete(body.slice());
  }

  @Override
  public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
    fail(translate(cause));
  }

  @Override
  public void channelInactive(ChannelHandlerContext context) {
    fail(new NetworkException("The connection to " + peer + " was closed"));
  }

  private KafkaException translate(Throwable cause) {
    Throwable inner = cause instanceof DecoderException ? cause.getCause() : cause;
    if (inner instanceof SSLHandshakeException) {
      return new SslAuthenticationException(
          "The TLS handshake with " + peer + " failed: " + inner.getMessage(), inner);
    } else if (inner instanceof NotSslRecordException) {
      return new SslAuthenticationException(
          peer + " does not speak TLS; check security.protocol", inner);
    }
    return new NetworkException("The connection to " + peer + " failed: " + cause, cause);
  }

  /** Ends the connection and every request on it. The first cause stands. */
  void fail(KafkaException cause) {
    if (failure != null) {
      return;
    }
    failure = cause;
    close();
    List<Pending> unanswered = List.copyOf(pending.values());
    pending.clear();
    closed.complete(null);
    for (Pending request : unanswered) {
      cancel(request.timer());
      request.reply().completeExceptionally(cause);
    }
  }

  @Override
  public boolean isPenstock() {
    return penstock;
  }

  @Override
  public InetSocketAddress localAddress() {
    return (InetSocketAddress) channel.localAddress();
  }

  @Override
  public InetSocketAddress remoteAddress() {
    return (InetSocketAddress) channel.remoteAddress();
  }

  @Override
  public ScheduledExecutorService scheduler() {
    return channel.eventLoop();
  }

  @Override
  public CompletableFuture<Void> closed() {
    return closed;
  }

  @Override
  public void close() {
    if (channel.isOpen()) {
      var unused = channel.close();
    }
  }
}
