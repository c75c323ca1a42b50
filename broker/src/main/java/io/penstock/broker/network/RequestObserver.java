package io.penstock.broker.network;

/** Hears of each Kafka request that a handler has finished. Called on event loops. */
@FunctionalInterface
public interface RequestObserver {
  RequestObserver NONE = (api, durationNs) -> {};

  /** The time includes any waiting that the client asked for. */
  void onAnswered(String api, long durationNs);
}
