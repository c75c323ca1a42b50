package io.penstock.systemtest.onesided;

import io.penstock.link.network.BrokerConnection;
import io.penstock.protocol.control.ControlCodec;
import io.penstock.systemtest.harness.Machine;
import io.penstock.systemtest.harness.Threads;
import java.io.DataInputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.kafka.common.protocol.ApiKeys;

/** Stands at a broker's advertised address, and counts every request that reaches the broker. */
public final class CountingProxy implements AutoCloseable {
  private static final int CLIENT_ID = 8;

  private final ServerSocket server;
  private final int brokerPort;
  private final String source;
  private final Map<String, Integer> counts = new ConcurrentHashMap<>();
  private final Map<String, CompletableFuture<?>> holds = new ConcurrentHashMap<>();
  private final AtomicLong bytes = new AtomicLong();

  public CountingProxy(int brokerPort) {
    this(brokerPort, Machine.address());
  }

  /** The broker sees this proxy's clients as coming from {@code source}, a local address. */
  public CountingProxy(int brokerPort, String source) {
    this.source = source;
    this.brokerPort = brokerPort;
    try {
      server = new ServerSocket(0, 50, InetAddress.getByName(Machine.address()));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    start(this::accept);
  }

  public String address() {
    return Machine.address() + ":" + port();
  }

  int port() {
    return server.getLocalPort();
  }

  /** Forgets the requests so far. */
  public void reset() {
    counts.clear();
  }

  /** Holds up each such request, and what follows on its connection, until the future is done. */
  public void hold(String name, CompletableFuture<?> until) {
    holds.put(name, until);
  }

  /** All that has passed, both ways. */
  public long bytes() {
    return bytes.get();
  }

  /** By Kafka's name for the API, or by the name of the control request. */
  public Map<String, Integer> counts() {
    return new TreeMap<>(counts);
  }

  @Override
  public void close() throws IOException {
    server.close();
  }

  private void accept() throws IOException {
    while (true) {
      Socket client = server.accept();
      start(() -> serve(client));
    }
  }

  /** While the broker is down, a client is turned away and the proxy goes on. */
  private void serve(Socket client) throws IOException {
    try (client) {
      Socket broker = new Socket(Machine.address(), brokerPort, InetAddress.getByName(source), 0);
      client.setTcpNoDelay(true);
      broker.setTcpNoDelay(true);
      start(() -> forwardRequests(client, broker));
      byte[] replies = new byte[64 << 10];
      for (int length; (length = broker.getInputStream().read(replies)) >= 0; ) {
        bytes.addAndGet(length);
        client.getOutputStream().write(replies, 0, length);
      }
    }
  }

  private void forwardRequests(Socket client, Socket broker) throws IOException {
    try (broker) {
      var in = new DataInputStream(client.getInputStream());
      while (true) {
        byte[] request = in.readNBytes(in.readInt());
        String name = name(ByteBuffer.wrap(request));
        counts.merge(name, 1, Integer::sum);
        holds.getOrDefault(name, CompletableFuture.completedFuture(null)).join();
        var frame = ByteBuffer.allocate(4 + request.length).putInt(request.length).put(request);
        bytes.addAndGet(frame.capacity());
        broker.getOutputStream().write(frame.array());
      }
    }
  }

  private static String name(ByteBuffer request) {
    short key = request.getShort(0);
    if (key != BrokerConnection.CONTROL_API_KEY) {
      return ApiKeys.forId(key).name;
    }
    request.position(CLIENT_ID + Short.BYTES + Math.max(0, request.getShort(CLIENT_ID)));
    return ControlCodec.decodeRequest(request).getClass().getSimpleName();
  }

  private interface Pump {
    void run() throws IOException;
  }

  private static void start(Pump pump) {
    Threads.daemon(
            "proxy",
            () -> {
              try {
                pump.run();
              } catch (IOException ignored) {
                // One of the sockets has closed, and the pump has closed the other.
              }
            })
        .start();
  }
}
