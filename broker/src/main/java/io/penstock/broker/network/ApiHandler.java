package io.penstock.broker.network;

import java.util.concurrent.CompletableFuture;
import org.apache.kafka.common.protocol.ApiMessage;

/**
 * Serves one Kafka API.
 *
 * @param <T> the generated class of the request
 */
@FunctionalInterface
public interface ApiHandler<T extends ApiMessage> {
  /**
   * Starts work on a request. Called on the connection's event loop, so it must not block.
   *
   * <p>As in Kafka, a connection's next request starts only when this one is answered, unless both
   * are Produce. An exception, thrown or in the future, is sent as that API's error response. If
   * the connection closes first the future is cancelled, except for a Produce.
   *
   * @return the generated response, completed on any thread
   */
  CompletableFuture<? extends ApiMessage> handle(Request<T> request);
}
