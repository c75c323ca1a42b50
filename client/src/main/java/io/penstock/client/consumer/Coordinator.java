package io.penstock.client.consumer;

import io.penstock.client.runtime.ClientRuntime;
import io.penstock.link.network.Failures;
import io.penstock.link.wire.Call;
import io.penstock.link.wire.GroupApis;
import io.penstock.link.wire.SessionApis;
import java.util.Collection;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.apache.kafka.clients.consumer.ConsumerGroupMetadata;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.Node;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.RetriableException;
import org.jspecify.annotations.Nullable;

/** The way to a group's coordinator. Each future signals the consumer's thread when it is done. */
public final class Coordinator {
  private final String group;
  private final boolean serverAssigned;
  private final ClientRuntime runtime;
  private final Waiter waiter;
  private volatile @Nullable Node known;

  public Coordinator(String group, boolean serverAssigned, ClientRuntime runtime, Waiter waiter) {
    this.group = group;
    this.serverAssigned = serverAssigned;
    this.runtime = runtime;
    this.waiter = waiter;
  }

  String group() {
    return group;
  }

  CompletableFuture<Map<TopicPartition, @Nullable OffsetAndMetadata>> committed(
      Collection<TopicPartition> partitions) {
    return call(GroupApis.committed(group, partitions));
  }

  CompletableFuture<?> commit(
      ConsumerGroupMetadata member, Map<TopicPartition, OffsetAndMetadata> offsets) {
    return call(GroupApis.commit(member, serverAssigned, offsets));
  }

  public <R> CompletableFuture<R> call(Call<R> call) {
    return use(node -> runtime.brokers().call(node, call));
  }

  /** Runs one attempt. If it fails in a way that may pass, the next looks the coordinator up. */
  <R> CompletableFuture<R> use(Function<Node, CompletableFuture<R>> attempt) {
    return waiter.signalling(
        find()
            .thenCompose(attempt)
            .whenComplete(
                (result, failure) -> {
                  if (failure != null && Failures.unwrap(failure) instanceof RetriableException) {
                    known = null;
                    runtime.metadata().refresh();
                  }
                }));
  }

  private CompletableFuture<Node> find() {
    Node node = known;
    if (node != null) {
      return CompletableFuture.completedFuture(node);
    }
    return runtime
        .brokers()
        .call(runtime.metadata().responsiveBroker(), SessionApis.findCoordinator(group))
        .thenApply(
            found -> {
              known = found;
              return found;
            });
  }
}
