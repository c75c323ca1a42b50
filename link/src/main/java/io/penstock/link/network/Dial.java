package io.penstock.link.network;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.penstock.link.config.ClientSettings;
import java.io.IOException;
import java.net.ConnectException;
import java.net.InetSocketAddress;
import java.net.SocketOption;
import java.net.StandardSocketOptions;
import java.nio.channels.SelectionKey;
import java.nio.channels.SocketChannel;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;

/** Connects one socket within a deadline, on the network thread. */
final class Dial implements EventLoop.Handler {
  private final SocketChannel socket;
  private final CompletableFuture<SocketChannel> connected = new CompletableFuture<>();

  private Dial(SocketChannel socket) {
    this.socket = socket;
  }

  /** Completes on the network thread. Whoever takes the socket must register it or close it. */
  static CompletableFuture<SocketChannel> start(
      EventLoop loop, InetSocketAddress address, ClientSettings settings) {
    Dial dial;
    try {
      dial = new Dial(SocketChannel.open());
    } catch (IOException e) {
      return CompletableFuture.failedFuture(e);
    }
    try {
      dial.connect(loop, address, settings);
    } catch (IOException | RuntimeException e) {
      dial.fail(e);
    }
    return dial.connected;
  }

  private void connect(EventLoop loop, InetSocketAddress address, ClientSettings settings)
      throws IOException {
    socket.configureBlocking(false);
    socket.setOption(StandardSocketOptions.TCP_NODELAY, true);
    socket.setOption(StandardSocketOptions.SO_KEEPALIVE, true);
    setBuffer(StandardSocketOptions.SO_SNDBUF, settings.getInt("send.buffer.bytes"));
    setBuffer(StandardSocketOptions.SO_RCVBUF, settings.getInt("receive.buffer.bytes"));
    if (socket.connect(address)) {
      connected.complete(socket);
      return;
    }
    loop.register(socket, SelectionKey.OP_CONNECT, this);
    long timeoutMs = Math.max(1, settings.connectTimeoutMs());
    Runnable expire = () -> fail(new ConnectException("timed out after " + timeoutMs + " ms"));
    Future<?> timer = loop.schedule(expire, timeoutMs, MILLISECONDS);
    var unused = connected.whenComplete((result, failure) -> timer.cancel(false));
  }

  /** Without a size the kernel tunes the buffer itself, which beats any fixed one. */
  private void setBuffer(SocketOption<Integer> option, int bytes) throws IOException {
    if (bytes > 0) {
      socket.setOption(option, bytes);
    }
  }

  @Override
  public void onReady(SelectionKey key) {
    try {
      if (socket.finishConnect()) {
        connected.complete(socket);
      }
    } catch (IOException e) {
      fail(e);
    }
  }

  @Override
  public void onShutdown() {
    fail(new ConnectException("the client is closed"));
  }

  private void fail(Exception cause) {
    abandon(socket, cause);
    connected.completeExceptionally(cause);
  }

  /** Closes a socket that is of no use because of {@code cause}. */
  static void abandon(SocketChannel socket, Exception cause) {
    try {
      socket.close();
    } catch (IOException e) {
      cause.addSuppressed(e);
    }
  }
}
