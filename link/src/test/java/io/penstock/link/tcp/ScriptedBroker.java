package io.penstock.link.tcp;

import io.penstock.link.network.BrokerConnection;
import io.penstock.link.wire.Call;
import io.penstock.link.wire.Generated;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ScheduledExecutorService;
import org.apache.kafka.common.protocol.ApiMessage;
import org.apache.kafka.common.protocol.MessageUtil;

/** A connection whose requests go through Kafka's generated classes, and which a test answers. */
final class ScriptedBroker implements BrokerConnection {
  private final CompletableFuture<Void> closed = new CompletableFuture<>();
  private ApiMessage request;
  private short version;
  private CompletableFuture<ByteBuffer> reply;

  /** The last request, or null once it has been answered. */
  ApiMessage request() {
    return request;
  }

  void answer(ApiMessage response) {
    request = null;
    reply.complete(MessageUtil.toByteBufferAccessor(response, version).buffer());
  }

  @Override
  public CompletableFuture<ByteBuffer> send(int key, int version, ByteBuffer body, long ms) {
    this.version = (short) version;
    request = Generated.request(new Call<>(key, version, body, in -> in));
    reply = new CompletableFuture<>();
    return reply;
  }

  @Override
  public CompletableFuture<ByteBuffer> send(int key, int version, ByteBuffer body) {
    throw new UnsupportedOperationException();
  }

  @Override
  public CompletableFuture<Void> sendOneWay(int key, int version, ByteBuffer body) {
    throw new UnsupportedOperationException();
  }

  @Override
  public boolean isPenstock() {
    return false;
  }

  @Override
  public InetSocketAddress localAddress() {
    throw new UnsupportedOperationException();
  }

  @Override
  public InetSocketAddress remoteAddress() {
    throw new UnsupportedOperationException();
  }

  @Override
  public ScheduledExecutorService scheduler() {
    throw new UnsupportedOperationException();
  }

  @Override
  public CompletableFuture<Void> closed() {
    return closed;
  }

  @Override
  public void close() {
    closed.complete(null);
  }
}
