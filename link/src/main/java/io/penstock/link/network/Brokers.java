package io.penstock.link.network;

import io.penstock.link.wire.Call;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.common.Node;

/** Sends short requests, over one shared connection per broker. Safe for any thread. */
public interface Brokers {
  /** Connects if need be. A failure is not retried. */
  <R> CompletableFuture<R> call(Node broker, Call<R> call);
}
