package io.penstock.broker.raft;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;

/** Stands before a port on loopback, as a slow network or a firewall would. */
final class Relay implements AutoCloseable {
  private final ServerSocket listener = new ServerSocket(0, 50, InetAddress.getLoopbackAddress());
  private final List<Socket> sockets = new CopyOnWriteArrayList<>();

  /** How long the port's answers take. */
  volatile long replyDelayNs;

  /** Whether what comes, either way, goes no further. */
  volatile boolean cut;

  Relay(int port) throws IOException {
    Thread.startVirtualThread(() -> accept(port));
  }

  int port() {
    return listener.getLocalPort();
  }

  /** Refuses new connections, and leaves the open ones alone. */
  void reject() throws IOException {
    listener.close();
  }

  @Override
  public void close() throws IOException {
    reject();
    for (Socket socket : sockets) {
      socket.close();
    }
  }

  private void accept(int port) {
    while (!listener.isClosed()) {
      try {
        Socket caller = listener.accept();
        sockets.add(caller);
        try {
          Socket callee = new Socket(listener.getInetAddress(), port);
          sockets.add(callee);
          Thread.startVirtualThread(() -> copy(caller, callee, false));
          Thread.startVirtualThread(() -> copy(callee, caller, true));
        } catch (IOException refused) {
          caller.close();
        }
      } catch (IOException closed) {
        // The loop's condition tells.
      }
    }
  }

  private void copy(Socket from, Socket to, boolean replies) {
    byte[] buffer = new byte[16_384];
    try (to;
        ExecutorService inOrder = Executors.newSingleThreadExecutor(Thread.ofVirtual().factory())) {
      for (int count; (count = from.getInputStream().read(buffer)) > 0; ) {
        if (cut) {
          continue;
        }
        byte[] bytes = Arrays.copyOf(buffer, count);
        long dueNs = System.nanoTime() + (replies ? replyDelayNs : 0);
        var _ =
            inOrder.submit(
                () -> {
                  TimeUnit.NANOSECONDS.sleep(dueNs - System.nanoTime());
                  to.getOutputStream().write(bytes);
                  return null;
                });
      }
    } catch (IOException closed) {
      // The other direction ends with it.
    }
  }
}
