package io.penstock.client.consumer;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.penstock.client.cluster.ClusterView;
import io.penstock.link.network.Futures;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.apache.kafka.clients.consumer.ConsumerConfig;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.errors.RetriableException;
import org.jspecify.annotations.Nullable;

/**
 * Finds the topics that match a subscription's pattern. A stock consumer that holds a pattern
 * itself waits for fresh metadata before each join, and so may never join if its polls cannot wait.
 */
final class TopicPattern {
  private static final Set<String> INTERNAL =
      Set.of("__consumer_offsets", "__transaction_state", "__share_group_state");

  private final Pattern pattern;
  private final Lookups lookups;
  private final boolean excludeInternal;
  private final long maxAgeNs;
  private final long backoffNs;
  private @Nullable CompletableFuture<ClusterView> answer;
  private @Nullable Set<String> matching;
  private long askAtNs = System.nanoTime();

  TopicPattern(Pattern pattern, ConsumerConfig config, Lookups lookups) {
    this.pattern = pattern;
    this.lookups = lookups;
    excludeInternal = config.getBoolean("exclude.internal.topics");
    maxAgeNs = MILLISECONDS.toNanos(config.getLong("metadata.max.age.ms"));
    backoffNs = MILLISECONDS.toNanos(config.getLong("retry.backoff.ms"));
  }

  /** Looks again soon. Members that do so at each rebalance come to agree on the topics. */
  void refresh() {
    askAtNs = System.nanoTime();
  }

  /** The topics that matched when a broker last listed them; null until one has. Does not wait. */
  @Nullable Set<String> poll(long nowNs) {
    CompletableFuture<ClusterView> asked = answer;
    if (asked == null && nowNs - askAtNs >= 0) {
      askAtNs = nowNs + maxAgeNs;
      answer = lookups.describeAll();
    }
    if (asked == null || !asked.isDone()) {
      return matching;
    }
    answer = null;
    if (!asked.isCompletedExceptionally()) {
      matching =
          Futures.resultNow(asked).topics().stream()
              .filter(this::matches)
              .collect(Collectors.toSet());
      return matching;
    }
    askAtNs = nowNs + backoffNs;
    KafkaException failure = Futures.failureNow(asked);
    if (failure instanceof RetriableException) {
      return matching;
    }
    throw failure;
  }

  private boolean matches(String topic) {
    return pattern.matcher(topic).matches() && !(excludeInternal && INTERNAL.contains(topic));
  }
}
