package io.penstock.console.cluster;

import io.penstock.link.config.ClientSettings;
import io.penstock.link.network.ConnectionPool;
import io.penstock.link.network.Network;
import io.penstock.link.wire.SessionApis;
import io.penstock.operations.PartialAnswers;
import java.time.Duration;
import java.util.Collection;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.apache.kafka.common.Node;

/**
 * Asks each broker itself whether it is there. The cluster's own word is not enough: without a
 * quorum, nobody is left to declare a broker down.
 */
final class Pinger implements AutoCloseable {
  private final Network network;
  private final ConnectionPool connections;

  Pinger(Map<String, Object> settings) {
    network = new Network(new ClientSettings(settings));
    connections = new ConnectionPool(network);
  }

  /** The round trip in milliseconds of each broker that answers in time. */
  Map<Integer, Double> ping(Collection<Node> brokers, Duration wait) throws InterruptedException {
    Map<Integer, CompletableFuture<Double>> asked = new HashMap<>();
    for (Node broker : brokers) {
      // The first trip may include connecting and logging in.
      var second = roundTripMs(broker).thenCompose(_ -> roundTripMs(broker));
      asked.put(broker.id(), second.orTimeout(wait.toMillis(), TimeUnit.MILLISECONDS));
    }
    Map<Integer, Double> answered = new HashMap<>();
    for (var trip : asked.entrySet()) {
      PartialAnswers.ifAny(trip.getValue()).ifPresent(ms -> answered.put(trip.getKey(), ms));
    }
    return answered;
  }

  @Override
  public void close() {
    network.close();
  }

  /** An ApiVersions request, which needs no ACL and no leader. Its answer does not matter. */
  private CompletableFuture<Double> roundTripMs(Node broker) {
    long startNs = System.nanoTime();
    return connections
        .call(broker, SessionApis.featureLevel("metadata.version"))
        .thenApply(_ -> (System.nanoTime() - startNs) / 1e6);
  }
}
