package io.penstock.link.network;

import io.penstock.link.wire.Call;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ScheduledExecutorService;

/**
 * An authenticated connection to a broker's Kafka listener, safe for any thread. Requests leave in
 * the order of the calls that one thread makes; replies are matched by correlation id, so they may
 * come in any order.
 *
 * <p>Bodies exclude the request and response headers. {@link #CONTROL_API_KEY} and SaslHandshake
 * use the old headers; any other API must be sent at one of its flexible versions.
 */
public interface BrokerConnection extends AutoCloseable {
  /** Penstock's private API, and the tag by which its ApiVersions reply is known. */
  int CONTROL_API_KEY = 32000;

  /** The timeout of a request that may stay unanswered for as long as the connection lasts. */
  long NO_TIMEOUT = Long.MAX_VALUE;

  /** As {@link #send(int, int, ByteBuffer, long)}, with {@code request.timeout.ms}. */
  CompletableFuture<ByteBuffer> send(int apiKey, int version, ByteBuffer body);

  /**
   * Sends the remaining bytes of {@code body}, which are copied before this returns.
   *
   * @return the reply, in a heap buffer that starts at 0 and is the caller's to keep. It fails with
   *     Kafka's {@code NetworkException} if the connection ends, or with its {@code
   *     TimeoutException}, which also ends the connection.
   */
  CompletableFuture<ByteBuffer> send(int apiKey, int version, ByteBuffer body, long timeoutMs);

  /** Sends a request and parses its reply on the network thread. */
  default <R> CompletableFuture<R> call(Call<R> call) {
    return send(call.apiKey(), call.version(), call.body()).thenApply(call::parse);
  }

  /** Sends a request that has no reply. The future completes once the socket has taken it. */
  CompletableFuture<Void> sendOneWay(int apiKey, int version, ByteBuffer body);

  /** Whether the peer serves {@link #CONTROL_API_KEY}. */
  boolean isPenstock();

  InetSocketAddress localAddress();

  InetSocketAddress remoteAddress();

  /** The network thread. Tasks must not block. */
  ScheduledExecutorService scheduler();

  /** Completes normally when the connection has ended, for whatever reason. */
  CompletableFuture<Void> closed();

  /** Ends the connection without waiting. */
  @Override
  void close();
}
