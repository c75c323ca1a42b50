package io.penstock.broker.network;

import org.apache.kafka.common.protocol.ApiMessage;

/** Hears of each Kafka request that a handler has finished. Called on event loops. */
@FunctionalInterface
public interface RequestObserver {
  RequestObserver NONE = (api, durationNs) -> {};

  /** The time includes any waiting that the client asked for. */
  void onAnswered(String api, long durationNs);

  /** Sees a response before it is sent, and also one that {@code acks=0} does not ask for. */
  default void onResponse(String api, ApiMessage response) {}
}
