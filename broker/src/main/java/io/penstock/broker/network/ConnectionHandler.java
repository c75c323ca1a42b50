package io.penstock.broker.network;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import io.netty.buffer.ByteBuf;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.socket.ChannelInputShutdownEvent;
import io.netty.handler.codec.DecoderException;
import io.netty.handler.ssl.NotSslRecordException;
import io.netty.handler.ssl.SslHandler;
import io.netty.handler.ssl.SslHandshakeCompletionEvent;
import io.netty.handler.stream.ChunkedWriteHandler;
import java.io.IOException;
import java.util.concurrent.Future;
import org.apache.kafka.common.errors.InvalidRequestException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Moves one connection's bytes through its assembler and pipeline, with back pressure. */
final class ConnectionHandler extends ChannelInboundHandlerAdapter {
  private static final Logger LOG = LoggerFactory.getLogger(ConnectionHandler.class);
  private static final int MAX_UNAUTHENTICATED_BYTES = 64 << 10;
  private static final long STALL_TIMEOUT_NS = SECONDS.toNanos(30);
  private static final long MEMORY_RETRY_MS = 5;

  private final ClientConnection connection;
  private final Channel channel;
  private final Authenticator authenticator;
  private final Limits limits;
  private final MemoryBudget.Account account;
  private final FrameAssembler assembler;
  private final RequestPipeline pipeline;
  private final long openedNs = System.nanoTime();
  private long activeNs = openedNs;
  private boolean pumping;
  private boolean pumpAgain;
  private boolean awaitingMemory;
  private boolean inputEnded;

  private ConnectionHandler(
      ClientConnection connection,
      Authenticator authenticator,
      Apis apis,
      RequestObserver observer,
      Throttle.Factory throttles,
      Limits limits) {
    this.connection = connection;
    this.channel = connection.channel();
    this.authenticator = authenticator;
    this.limits = limits;
    this.account = limits.memory().open(connection::close);
    this.assembler = new FrameAssembler(channel.alloc(), account);
    this.pipeline =
        new RequestPipeline(
            connection, authenticator, apis, account, observer, throttles, this::onProgress);
  }

  /** Starts to serve a connection. Called on its event loop. */
  static void install(
      ClientConnection connection,
      Authenticator authenticator,
      Apis apis,
      RequestObserver observer,
      Throttle.Factory throttles,
      Limits limits) {
    var tls = authenticator.newTlsEngine();
    var handler =
        new ConnectionHandler(connection, authenticator, apis, observer, throttles, limits);
    Channel channel = connection.channel();
    if (tls.isPresent()) {
      channel.pipeline().addLast(new SslHandler(tls.get()), new ChunkedWriteHandler());
    } else {
      channel.config().setRecvByteBufAllocator(new FrameReceiveAllocator(handler.assembler));
    }
    channel.pipeline().addLast(handler);
    long periodNs = Math.min(limits.maxIdleNs(), STALL_TIMEOUT_NS) / 4;
    // All connections' timers fall due together, so that an idle broker wakes once for them.
    long firstNs = periodNs - Math.floorMod(System.nanoTime(), periodNs);
    Future<?> timer =
        channel.eventLoop().scheduleAtFixedRate(handler::expire, firstNs, periodNs, NANOSECONDS);
    connection.onClose(() -> timer.cancel(false));
  }

  @Override
  public void channelRead(ChannelHandlerContext context, Object message) {
    assembler.add((ByteBuf) message);
    onProgress();
  }

  @Override
  public void userEventTriggered(ChannelHandlerContext context, Object event) {
    if (event instanceof ChannelInputShutdownEvent) {
      inputEnded = true;
      onProgress();
    } else if (event instanceof SslHandshakeCompletionEvent handshake) {
      if (handshake.isSuccess()) {
        authenticator.onTlsEstablished(
            context.pipeline().get(SslHandler.class).engine().getSession());
        authenticator.principal().ifPresent(connection::authenticatedAs);
        onProgress();
      } else if (handshake.cause() instanceof NotSslRecordException) {
        // Its message is a dump of what was sent, which may be a password.
        connection.close("it does not speak TLS; check its security.protocol");
      } else {
        connection.close("the TLS handshake failed: " + handshake.cause().getMessage());
      }
    }
  }

  // Netty calls this from a task of its own, so never in the middle of a pump.
  @Override
  public void handlerRemoved(ChannelHandlerContext context) {
    account.close();
    assembler.close();
    pipeline.close();
  }

  @Override
  public void exceptionCaught(ChannelHandlerContext context, Throwable failure) {
    switch (failure) {
      case InvalidRequestException invalid ->
          connection.close(String.valueOf(invalid.getMessage()));
      case DecoderException _ -> connection.close("it sent an invalid TLS record");
      case IOException _ -> connection.closeQuietly();
      default -> {
        LOG.error("Closing {} after an unexpected failure", connection, failure);
        connection.closeQuietly();
      }
    }
  }

  private void onProgress() {
    activeNs = System.nanoTime();
    // Writing a reply or completing a future can lead back here.
    pumpAgain = true;
    if (pumping) {
      return;
    }
    pumping = true;
    try {
      while (pumpAgain && channel.isOpen()) {
        pumpAgain = false;
        pump();
      }
    } catch (RuntimeException | OutOfMemoryError e) {
      channel.pipeline().fireExceptionCaught(e);
    } finally {
      pumping = false;
    }
  }

  private void pump() {
    pipeline.advance();
    while (pipeline.hasRoom() && channel.isOpen()) {
      boolean authenticated = authenticator.principal().isPresent();
      int maxBytes = authenticated ? limits.maxRequestBytes() : MAX_UNAUTHENTICATED_BYTES;
      RequestFrame frame = assembler.poll(maxBytes, pipeline.isEmpty());
      if (frame == null) {
        checkPartialKey();
        break;
      }
      pipeline.add(frame);
      pipeline.advance();
    }
    if (!channel.isOpen()) {
      return; // Input that is left now does not wait for memory, and must cost no one theirs.
    }
    boolean lacksMemory = pipeline.lacksMemory() || (pipeline.hasRoom() && assembler.hasInput());
    account.excuse(pipeline.waitsForBroker(lacksMemory));
    if (lacksMemory) {
      awaitMemory();
    }
    channel.config().setAutoRead(pipeline.hasRoom() && !assembler.hasInput() && !inputEnded);
    // A producer with acks=0 may hang up as soon as it has written, and its records must be kept.
    if (inputEnded && !pipeline.hasProduceWaiting() && !awaitingMemory) {
      connection.closeQuietly();
    }
  }

  private void checkPartialKey() {
    short key = assembler.partialApiKey();
    if (key != ControlHandler.API_KEY && !authenticator.expectsBareToken()) {
      // Refuses noise now, rather than after all the bytes that it claims.
      ParsedRequest.knownKey(key);
    }
  }

  private void awaitMemory() {
    if (!awaitingMemory) {
      awaitingMemory = true;
      limits.memory().evictStalled();
      Runnable retry =
          () -> {
            awaitingMemory = false;
            onProgress();
          };
      var _ = channel.eventLoop().schedule(retry, MEMORY_RETRY_MS, MILLISECONDS);
    }
  }

  private void expire() {
    long nowNs = System.nanoTime();
    long quietNs = nowNs - activeNs;
    if (authenticator.principal().isEmpty() && nowNs - openedNs > STALL_TIMEOUT_NS) {
      connection.close("it did not authenticate in time");
    } else if (assembler.isMidFrame() && pipeline.hasRoom() && quietNs > STALL_TIMEOUT_NS) {
      connection.close("it stopped in the middle of a request");
    } else if (pipeline.throttledNs(nowNs) > limits.maxIdleNs()) {
      connection.close("its quota has held a request for " + NetworkSettings.MAX_IDLE_MS);
    } else if (!pipeline.isWorking() && quietNs > limits.maxIdleNs()) {
      connection.closeQuietly();
    }
  }
}
