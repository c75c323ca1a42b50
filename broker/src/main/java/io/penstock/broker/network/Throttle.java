package io.penstock.broker.network;

import org.apache.kafka.common.protocol.ApiMessage;

/** Holds one connection's Kafka requests to its client's quotas. Called on its event loop. */
public interface Throttle {
  Throttle NONE = new Throttle() {};

  /** Makes a connection's throttle. */
  @FunctionalInterface
  interface Factory {
    /** {@code wake} has the connection ask again about a request that was held. */
    Throttle create(Connection connection, Runnable wake);
  }

  /** Whether the connection's next request must wait. */
  default boolean holds(String clientId, ApiMessage request) {
    return false;
  }

  /** The request that was last asked about starts. It may be changed to ask for less. */
  default void onStart(ApiMessage request, int sizeBytes) {}

  /** Counts a reply, and notes in it how long the connection will now wait. */
  default void onReply(ApiMessage request, ApiMessage reply) {}
}
