package io.penstock.link.network;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.netty.bootstrap.Bootstrap;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelInitializer;
import io.netty.channel.ChannelOption;
import io.netty.channel.EventLoop;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.netty.channel.nio.NioIoHandler;
import io.netty.channel.socket.nio.NioSocketChannel;
import io.netty.handler.codec.LengthFieldBasedFrameDecoder;
import io.netty.util.concurrent.DefaultThreadFactory;
import io.penstock.link.config.ClientSettings;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.UnknownHostException;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ScheduledExecutorService;
import org.apache.kafka.common.Node;
import org.apache.kafka.common.errors.NetworkException;
import org.apache.kafka.common.errors.RetriableException;
import org.apache.kafka.common.errors.TimeoutException;
import org.apache.kafka.common.security.auth.SecurityProtocol;
import org.jspecify.annotations.Nullable;

/** One client's network thread, a daemon, and every connection on it. */
public final class Network implements Dialer, AutoCloseable {
  private static final int MAX_REPLY_BYTES = 1 << 30;
  private static final long SHUTDOWN_TIMEOUT_MS = 2000;

  private final ClientSettings settings;
  private final @Nullable ClientTls tls;
  private final @Nullable SaslLogin sasl;
  private final EventLoopGroup group;
  private final EventLoop loop;

  public Network(ClientSettings settings) {
    this.settings = settings;
    SecurityProtocol protocol = settings.securityProtocol();
    this.sasl = protocol.name().startsWith("SASL") ? new SaslLogin(settings) : null;
    this.tls = protocol.name().endsWith("SSL") ? new ClientTls(settings) : null;
    this.group =
        new MultiThreadIoEventLoopGroup(
            1, new DefaultThreadFactory("penstock-client", true), NioIoHandler.newFactory());
    this.loop = group.next();
  }

  @Override
  public ClientSettings settings() {
    return settings;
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
    try {
      loop.execute(() -> dial(broker, new InetSocketAddress(address, broker.port()), result));
    } catch (RejectedExecutionException e) {
      result.completeExceptionally(new NetworkException("The client is closed", e));
    }
    return result;
  }

  private void dial(
      Node broker, InetSocketAddress address, CompletableFuture<BrokerConnection> result) {
    String peer = broker.host() + ":" + broker.port();
    ChannelFuture connecting = bootstrap(broker, peer).connect(address);
    connecting.addListener(
        done -> {
          if (connecting.isSuccess()) {
            greet(connecting.channel().pipeline().get(NettyConnection.class), peer, result);
          } else {
            Throwable cause = connecting.cause();
            result.completeExceptionally(
                new NetworkException(
                    "Cannot connect to " + peer + ": " + cause.getMessage(), cause));
          }
        });
  }

  private Bootstrap bootstrap(Node broker, String peer) {
    Bootstrap bootstrap = new Bootstrap().group(loop).channel(NioSocketChannel.class);
    bootstrap.option(ChannelOption.TCP_NODELAY, true).option(ChannelOption.SO_KEEPALIVE, true);
    bootstrap.option(
        ChannelOption.CONNECT_TIMEOUT_MILLIS,
        (int) Math.max(1, Math.min(settings.connectTimeoutMs(), Integer.MAX_VALUE)));
    setBuffer(bootstrap, ChannelOption.SO_SNDBUF, settings.getInt("send.buffer.bytes"));
    setBuffer(bootstrap, ChannelOption.SO_RCVBUF, settings.getInt("receive.buffer.bytes"));
    return bootstrap.handler(
        new ChannelInitializer<Channel>() {
          @Override
          protected void initChannel(Channel channel) {
            if (tls != null) {
              channel.pipeline().addLast(tls.newHandler(broker));
            }
            channel
                .pipeline()
                .addLast(new LengthFieldBasedFrameDecoder(MAX_REPLY_BYTES, 0, 4, 0, 4))
                .addLast(new NettyConnection(channel, peer, settings));
          }
        });
  }

  /** Without a size the kernel tunes the buffer itself, which beats any fixed one. */
  private static void setBuffer(Bootstrap bootstrap, ChannelOption<Integer> option, int bytes) {
    if (bytes > 0) {
      bootstrap.option(option, bytes);
    }
  }

  /** A frozen broker's kernel still accepts connections, so the greeting has a deadline too. */
  private void greet(
      NettyConnection connection, String peer, CompletableFuture<BrokerConnection> result) {
    long timeoutMs = settings.connectTimeoutMs();
    Runnable expire =
        () ->
            connection.fail(
                new TimeoutException(peer + " did not answer within " + timeoutMs + " ms"));
    Future<?> timer = loop.schedule(expire, timeoutMs, MILLISECONDS);
    var unused =
        connection
            .handshake()
            .thenCompose(
                versions ->
                    sasl == null ? CompletableFuture.completedFuture(null) : sasl.logIn(connection))
            .whenComplete(
                (greeted, failure) -> {
                  timer.cancel(false);
                  if (failure == null) {
                    result.complete(connection);
                  } else {
                    connection.close();
                    result.completeExceptionally(Failures.unwrap(failure));
                  }
                });
  }

  @Override
  public ScheduledExecutorService scheduler() {
    return loop;
  }

  /** Closes every connection and ends the thread. */
  @Override
  public void close() {
    var ended = group.shutdownGracefully(0, SHUTDOWN_TIMEOUT_MS, MILLISECONDS);
    if (!loop.inEventLoop()) {
      ended.awaitUninterruptibly(SHUTDOWN_TIMEOUT_MS);
    }
    if (tls != null) {
      tls.close();
    }
  }
}
