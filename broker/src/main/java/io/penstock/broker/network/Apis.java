package io.penstock.broker.network;

import java.nio.ByteBuffer;
import java.util.EnumMap;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.UnaryOperator;
import org.apache.kafka.common.errors.InvalidRequestException;
import org.apache.kafka.common.errors.UnsupportedVersionException;
import org.apache.kafka.common.protocol.ApiKeys;
import org.apache.kafka.common.protocol.ApiMessage;
import org.jspecify.annotations.Nullable;

/**
 * The handlers of a broker, filled in before it accepts connections. An API that is registered is
 * advertised, with every stable version that kafka-clients knows.
 */
public final class Apis {
  /** Serves other brokers, as {@link ControlHandler#handle} serves clients. */
  @FunctionalInterface
  public interface PeerHandler {
    CompletableFuture<ByteBuffer> handle(Connection connection, ByteBuffer body);
  }

  /** Served by each connection's {@link Authenticator}. */
  static final Set<ApiKeys> SASL = Set.of(ApiKeys.SASL_HANDSHAKE, ApiKeys.SASL_AUTHENTICATE);

  private final Map<ApiKeys, ApiHandler<ApiMessage>> handlers = new EnumMap<>(ApiKeys.class);
  private final Map<Short, PeerHandler> peerServices = new HashMap<>();
  private @Nullable ControlHandler control;

  /** Serves an API whose requests are of the given generated class. */
  public <T extends ApiMessage> Apis register(ApiKeys key, Class<T> type, ApiHandler<T> handler) {
    ApiHandler<ApiMessage> typed =
        request ->
            handler.handle(
                new Request<>(
                    request.connection(),
                    request.version(),
                    request.clientId(),
                    type.cast(request.body())));
    if (handlers.putIfAbsent(key, typed) != null) {
      throw new IllegalStateException(key + " already has a handler");
    }
    return this;
  }

  /** Puts another handler around an API's own, if it is served. */
  public void wrap(ApiKeys key, UnaryOperator<ApiHandler<ApiMessage>> wrapper) {
    handlers.computeIfPresent(key, (_, handler) -> wrapper.apply(handler));
  }

  /** Serves Penstock's control messages. */
  public Apis registerControl(ControlHandler handler) {
    control = handler;
    return this;
  }

  /** Serves the control requests whose header has {@code id} in place of a version. */
  public Apis registerPeerService(short id, PeerHandler handler) {
    peerServices.put(id, handler);
    return this;
  }

  /** The Kafka APIs that are served, in order of key. */
  public Set<ApiKeys> served() {
    Set<ApiKeys> keys = EnumSet.copyOf(SASL);
    keys.addAll(handlers.keySet());
    return keys;
  }

  public Optional<ControlHandler> control() {
    return Optional.ofNullable(control);
  }

  CompletableFuture<ByteBuffer> handleControl(
      Connection connection, short version, String clientId, ByteBuffer body) {
    PeerHandler service = peerServices.get(version);
    if (service != null) {
      return service.handle(connection, body);
    }
    return control()
        .orElseThrow(() -> new InvalidRequestException("control is not served"))
        .handle(connection, version, clientId, body);
  }

  CompletableFuture<? extends ApiMessage> handle(ApiKeys key, Request<ApiMessage> request) {
    ApiHandler<ApiMessage> handler = handlers.get(key);
    if (handler == null) {
      throw new UnsupportedVersionException("Penstock does not serve " + key.name);
    }
    return handler.handle(request);
  }
}
