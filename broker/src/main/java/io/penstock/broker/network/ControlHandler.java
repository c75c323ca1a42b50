package io.penstock.broker.network;

import java.nio.ByteBuffer;
import java.util.concurrent.CompletableFuture;

/**
 * Serves Penstock's control messages, which share the Kafka listener so that TLS and SASL cover
 * them. They use request header v1 and response header v0, are not advertised as an API, and are
 * answered in any order.
 */
public interface ControlHandler {
  /** The API key of a control request. */
  short API_KEY = 32_000;

  /** The tagged field of an ApiVersions response that marks the broker as Penstock. */
  int API_VERSIONS_TAG = 32_000;

  /** The content of that tagged field. The connection may not have authenticated yet. */
  byte[] advertisement(Connection connection);

  /**
   * Starts work on a request from an authenticated connection. Called on its event loop, so it must
   * not block. An exception, thrown or in the future, closes the connection.
   *
   * @param version the API version in the request header
   * @param body a heap copy that the handler may keep
   * @return the body of the response, completed on any thread
   */
  CompletableFuture<ByteBuffer> handle(
      Connection connection, short version, String clientId, ByteBuffer body);
}
