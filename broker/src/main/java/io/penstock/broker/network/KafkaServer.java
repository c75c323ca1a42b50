package io.penstock.broker.network;

import static java.util.Objects.requireNonNull;

import io.netty.bootstrap.ServerBootstrap;
import io.netty.buffer.PooledByteBufAllocator;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelInitializer;
import io.netty.channel.ChannelOption;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.netty.channel.ServerChannelRecvByteBufAllocator;
import io.netty.channel.nio.NioIoHandler;
import io.netty.channel.socket.SocketChannel;
import io.netty.channel.socket.nio.NioServerSocketChannel;
import io.netty.util.concurrent.DefaultThreadFactory;
import io.penstock.broker.config.SettingLayers;
import io.penstock.broker.config.Settings;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.function.Predicate;
import org.apache.kafka.common.KafkaException;
import org.jspecify.annotations.Nullable;

/**
 * The sockets of a broker's listeners. They are bound first, so that the broker knows its ports
 * before it joins a cluster, and accept connections once it is ready.
 */
public final class KafkaServer implements AutoCloseable {
  private static final long SHUTDOWN_TIMEOUT_S = 10;

  private record Service(Apis apis, Authenticator.Factory authenticators) {}

  private final Limits limits;
  private final ConnectionQuota quota;
  private final EventLoopGroup eventLoops;
  private final List<Channel> acceptors = new ArrayList<>();
  private final Set<ClientConnection> open = ConcurrentHashMap.newKeySet();
  private final Listeners listeners;
  private @Nullable SettingLayers limitedBy;
  private volatile @Nullable Service service;
  private volatile Throttle.Factory throttles = (_, _) -> Throttle.NONE;
  private volatile Predicate<InetAddress> withinRate = _ -> true;
  private volatile RequestObserver observer = RequestObserver.NONE;

  /**
   * Binds every listener.
   *
   * @throws KafkaException if one cannot be bound
   */
  public KafkaServer(Settings settings) {
    Listeners wanted = Listeners.from(settings);
    limits = Limits.from(settings);
    quota = new ConnectionQuota(settings);
    eventLoops =
        new MultiThreadIoEventLoopGroup(
            settings.get(NetworkSettings.NETWORK_THREADS),
            new DefaultThreadFactory("penstock-network", Thread.NORM_PRIORITY),
            NioIoHandler.newFactory());
    try {
      List<Listener> bound = new ArrayList<>();
      for (Listener listener : wanted.all()) {
        // Clients that use up the limits must not be able to stop replication.
        boolean exempt = wanted.all().size() > 1 && listener.equals(wanted.interBroker());
        bound.add(bind(listener, exempt, settings));
      }
      listeners = new Listeners(List.copyOf(bound), wanted.interBrokerName());
    } catch (RuntimeException e) {
      close();
      throw e;
    }
  }

  /** The listeners, with the ports that they really have. */
  public Listeners listeners() {
    return listeners;
  }

  /** Starts to accept connections. */
  public void serve(Apis apis, Authenticator.Factory authenticators) {
    service = new Service(apis, authenticators);
    acceptors.forEach(acceptor -> acceptor.config().setAutoRead(true));
  }

  /** Reports the requests of later connections to the observer. */
  public void observe(RequestObserver requestObserver) {
    observer = requestObserver;
  }

  /** Closes each later connection whose address fails the test. */
  public void admit(Predicate<InetAddress> addressIsWithinRate) {
    withinRate = addressIsWithinRate;
  }

  /** Gives each later connection a throttle. */
  public void throttle(Throttle.Factory factory) {
    throttles = factory;
  }

  /**
   * Takes the limits on connections from these settings, if they have changed. One thread at a
   * time.
   */
  public void limitConnections(SettingLayers layers) {
    if (!layers.equals(limitedBy)) {
      limitedBy = layers;
      quota.setLimits(layers.merged());
    }
  }

  /** Every open connection, in no order. */
  public List<OpenConnection> connections() {
    return open.stream().map(ClientConnection::describe).toList();
  }

  public int connectionCount() {
    return quota.total();
  }

  /** The memory held by requests and unsent replies. */
  public long bufferedBytes() {
    return limits.memory().usedBytes();
  }

  /** Closes the listeners and every connection. Closing again does nothing. */
  @Override
  public void close() {
    if (!eventLoops.isShuttingDown()) {
      // An acceptor hands its connections to every loop, so none may end before the last has
      // arrived. A loop runs its tasks in order.
      acceptors.forEach(acceptor -> acceptor.close().awaitUninterruptibly());
      eventLoops.forEach(loop -> loop.submit(() -> {}).awaitUninterruptibly());
    }
    eventLoops.shutdownGracefully(0, SHUTDOWN_TIMEOUT_S, TimeUnit.SECONDS).awaitUninterruptibly();
  }

  private Listener bind(Listener listener, boolean exempt, Settings settings) {
    ServerBootstrap bootstrap =
        new ServerBootstrap()
            .group(eventLoops)
            .channel(NioServerSocketChannel.class)
            .option(ChannelOption.AUTO_READ, false)
            .option(ChannelOption.SO_REUSEADDR, true)
            .childOption(ChannelOption.ALLOCATOR, PooledByteBufAllocator.DEFAULT)
            .childOption(ChannelOption.ALLOW_HALF_CLOSURE, true)
            .childOption(ChannelOption.TCP_NODELAY, true)
            .childOption(ChannelOption.SO_KEEPALIVE, true)
            .childHandler(
                new ChannelInitializer<SocketChannel>() {
                  @Override
                  protected void initChannel(SocketChannel channel) {
                    accept(channel, listener, exempt);
                  }
                });
    if (!exempt) {
      // One at a time, or Netty would accept sixteen before the pacer had seen the first.
      bootstrap
          .option(
              ChannelOption.RECVBUF_ALLOCATOR,
              new ServerChannelRecvByteBufAllocator().maxMessagesPerRead(1))
          .handler(new AcceptPacer(quota));
    }
    int sendBytes = settings.get(NetworkSettings.SEND_BUFFER_BYTES);
    if (sendBytes > 0) {
      bootstrap.childOption(ChannelOption.SO_SNDBUF, sendBytes);
    }
    int receiveBytes = settings.get(NetworkSettings.RECEIVE_BUFFER_BYTES);
    if (receiveBytes > 0) {
      bootstrap.option(ChannelOption.SO_RCVBUF, receiveBytes);
    }
    ChannelFuture binding = bootstrap.bind(listener.address().resolve()).awaitUninterruptibly();
    if (!binding.isSuccess()) {
      throw new KafkaException(
          "Cannot listen on %s (%s); stop what uses it, or change the listeners setting"
              .formatted(listener.address(), binding.cause().getMessage()),
          binding.cause());
    }
    acceptors.add(binding.channel());
    return listener.boundTo(((InetSocketAddress) binding.channel().localAddress()).getPort());
  }

  private void accept(SocketChannel channel, Listener listener, boolean exempt) {
    var connection =
        new ClientConnection(channel, listener, channel.localAddress(), channel.remoteAddress());
    InetAddress address = connection.remoteAddress().getAddress();
    if (!quota.tryAdmit(address, exempt, withinRate)) {
      connection.closeQuietly();
      return;
    }
    connection.onClose(() -> quota.release(address));
    open.add(connection);
    connection.onClose(() -> open.remove(connection));
    Service ready = requireNonNull(service);
    Authenticator authenticator = ready.authenticators().create(listener);
    ConnectionHandler.install(connection, authenticator, ready.apis(), observer, throttles, limits);
  }
}
