package io.penstock.operations.records;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.penstock.link.config.ClientSettings;
import io.penstock.link.network.ConnectionPool;
import io.penstock.link.network.Network;
import io.penstock.link.wire.Call;
import io.penstock.link.wire.MetadataApi;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.SequencedSet;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.Node;
import org.apache.kafka.common.errors.DisconnectException;
import org.apache.kafka.common.errors.RetriableException;
import org.apache.kafka.common.errors.TimeoutException;
import org.jspecify.annotations.Nullable;

/**
 * One user's connections to the brokers, which any number of scans share. A consumer would not do
 * for them: it reads ahead in every partition, only forwards, and copies whole records.
 */
public final class LogAccess implements AutoCloseable {
  /** After this a second broker is asked for the leaders as well, since the first may be frozen. */
  private static final long HEDGE_MS = 500;

  private final ClientSettings settings;

  /** Whom to ask for the leaders. Whoever fails to answer goes to the back. */
  private final SequencedSet<Node> guides;

  private @Nullable Network network;
  private @Nullable ConnectionPool pool;
  private boolean closed;

  /** Connects when it is first used. */
  public LogAccess(Map<String, Object> settings) {
    this.settings = new ClientSettings(settings);
    guides = new LinkedHashSet<>(this.settings.bootstrapServers());
  }

  /** Abandons whatever is in flight. */
  @Override
  public synchronized void close() {
    closed = true;
    if (network != null) {
      network.close();
    }
  }

  synchronized <R> CompletableFuture<R> call(Node broker, Call<R> call) {
    if (closed) {
      throw new DisconnectException("The connections to the brokers were closed");
    }
    if (pool == null) {
      network = new Network(settings);
      pool = new ConnectionPool(network);
    }
    return pool.call(broker, call);
  }

  MetadataApi.Reply describe(String topic) throws InterruptedException {
    var first = new CompletableFuture<MetadataApi.Reply>();
    List<CompletableFuture<?>> calls = new ArrayList<>();
    for (Node guide : guides()) {
      var call =
          call(guide, MetadataApi.call(List.of(topic), /* allowAutoCreate= */ false))
              .thenApply(this::learnBrokers)
              .thenApply(first::complete);
      calls.add(call);
      var _ = await(CompletableFuture.anyOf(first, call), MILLISECONDS.toNanos(HEDGE_MS));
      if (first.isDone()) {
        return first.resultNow();
      }
      demote(guide);
    }
    var all = CompletableFuture.allOf(calls.toArray(CompletableFuture<?>[]::new));
    long waitNs = MILLISECONDS.toNanos(settings.apiTimeoutMs());
    var _ = await(CompletableFuture.anyOf(first, all), waitNs);
    if (!first.isDone()) {
      throw new TimeoutException("No broker answered");
    }
    return first.resultNow();
  }

  /** Empty for a failure that may pass. */
  static <T> Optional<T> await(Future<T> call, long waitNs) throws InterruptedException {
    try {
      return Optional.ofNullable(call.get(waitNs, NANOSECONDS));
    } catch (java.util.concurrent.TimeoutException _) {
      return Optional.empty();
    } catch (ExecutionException e) {
      if (e.getCause() instanceof RetriableException) {
        return Optional.empty();
      }
      throw e.getCause() instanceof KafkaException known ? known : new KafkaException(e.getCause());
    }
  }

  private synchronized List<Node> guides() {
    return List.copyOf(guides);
  }

  private synchronized void demote(Node guide) {
    guides.addLast(guide);
  }

  /** Forgets those that have left, so that the list doesn't grow. */
  private synchronized MetadataApi.Reply learnBrokers(MetadataApi.Reply reply) {
    Set<Node> known = new LinkedHashSet<>(settings.bootstrapServers());
    known.addAll(reply.brokers().values());
    guides.retainAll(known);
    guides.addAll(known);
    return reply;
  }
}
