package io.penstock.link.network;

import io.penstock.link.wire.Call;
import io.penstock.link.wire.OffsetApis;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.common.Node;
import org.apache.kafka.common.TopicPartition;

/** Sends short requests, over one shared connection per broker. Safe for any thread. */
public interface Brokers {
  /** Connects if need be. A failure is not retried. */
  <R> CompletableFuture<R> call(Node broker, Call<R> call);

  /** Where an epoch ends in a leader's log. The replica id is -1 for a consumer. */
  default CompletableFuture<OffsetApis.EpochEnd> endOffsetForEpoch(
      Node leader, TopicPartition partition, int replicaId, int currentLeaderEpoch, int epoch) {
    return call(leader, OffsetApis.endOfEpoch(partition, replicaId, currentLeaderEpoch, epoch));
  }
}
