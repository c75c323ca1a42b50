package io.penstock.client;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.SECONDS;

import io.penstock.client.cluster.ClusterView;
import io.penstock.client.cluster.Metadata;
import io.penstock.client.link.Fallback;
import io.penstock.client.read.SinglePartitionReader;
import io.penstock.client.runtime.ClientRuntime;
import io.penstock.client.runtime.PublicTypes;
import io.penstock.client.write.SinglePartitionWriter;
import io.penstock.client.write.WriteSettings;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import java.util.function.Predicate;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.PartitionInfo;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.TimeoutException;
import org.apache.kafka.common.errors.UnknownTopicOrPartitionException;
import org.jspecify.annotations.Nullable;

/**
 * Opens zero-copy readers and writers, which share its network thread and metadata. Safe for any
 * thread.
 *
 * <p>It takes Kafka's client settings, of which only {@code bootstrap.servers} is required, and
 * {@code penstock.transport}: {@code auto} (the default), {@code shm}, {@code rdma} or {@code tcp}.
 */
public final class PenstockClient implements AutoCloseable {
  /** A topic that was created a moment ago may not have reached every broker yet. */
  private static final long MISSING_GRACE_NS = SECONDS.toNanos(1);

  private final Map<String, ?> settings;
  private final ClientRuntime runtime;
  private final Set<PartitionReader> readers = ConcurrentHashMap.newKeySet();
  private final Set<PartitionWriter> writers = ConcurrentHashMap.newKeySet();
  private volatile boolean closed;

  /** Checks the settings, but connects only on first use. */
  public PenstockClient(Map<String, ?> settings) {
    this.settings = new HashMap<>(settings);
    this.runtime = new ClientRuntime(settings);
  }

  /**
   * Opens a reader at an offset, {@link PartitionReader#EARLIEST} or {@link
   * PartitionReader#LATEST}. Waits up to {@code default.api.timeout.ms} for the cluster.
   */
  public PartitionReader openReader(TopicPartition partition, long offset) {
    PartitionReader reader =
        withTopic(
            partition.topic(),
            partition.partition(),
            unused ->
                new SinglePartitionReader(
                    runtime.newReadEngine(),
                    partition,
                    runtime.settings().apiTimeoutMs(),
                    readers::remove));
    readers.add(reader);
    try {
      reader.seek(offset);
    } catch (RuntimeException e) {
      reader.close();
      throw e;
    }
    return reader;
  }

  /**
   * Opens a writer, which is transactional if the settings have a {@code transactional.id}. Waits
   * up to {@code default.api.timeout.ms} for the cluster.
   */
  public PartitionWriter openWriter(TopicPartition partition) {
    return openWriter(partition, WriteSettings.forPartitionWriter(settings));
  }

  /** Opens a transactional writer. Writers that are open together need an id each. */
  public PartitionWriter openWriter(TopicPartition partition, String transactionalId) {
    Map<String, Object> own = new HashMap<>(settings);
    own.put("transactional.id", requireNonNull(transactionalId));
    return openWriter(partition, WriteSettings.forPartitionWriter(own));
  }

  private PartitionWriter openWriter(TopicPartition partition, WriteSettings writeSettings) {
    PartitionWriter writer =
        withTopic(
            partition.topic(),
            partition.partition(),
            unused ->
                new SinglePartitionWriter(
                    wakeup -> runtime.newWriteEngine(writeSettings, wakeup),
                    partition,
                    writers::remove));
    writers.add(writer);
    return writer;
  }

  /** A topic's partitions, in order. Waits up to {@code default.api.timeout.ms} for the cluster. */
  public List<PartitionInfo> partitionsFor(String topic) {
    return withTopic(topic, 0, view -> view.partitions(topic));
  }

  /** How often {@code auto} passed over or left a transport, by transport and reason. */
  public Map<Fallback, Long> fallbacks() {
    return PublicTypes.fallbacks(runtime.links());
  }

  private <R> R withTopic(String topic, int partition, Function<ClusterView, R> action) {
    if (closed) {
      throw new IllegalStateException("The client is closed");
    } else if (partition < 0) {
      throw new IllegalArgumentException("The partition " + partition + " is negative");
    }
    Metadata metadata = runtime.metadata();
    int timeoutMs = runtime.settings().apiTimeoutMs();
    metadata.watch(topic);
    try {
      ClusterView view = metadata.await(new Exists(topic, partition), timeoutMs);
      if (view == null) {
        throw new TimeoutException(
            "No metadata for topic %s within %d ms.%s"
                .formatted(topic, timeoutMs, metadata.diagnosis()));
      }
      return action.apply(view);
    } finally {
      metadata.unwatch(topic);
    }
  }

  /** Closes the readers and writers that are still open, which no other thread may be using. */
  @Override
  public void close() {
    closed = true;
    try (runtime) {
      readers.forEach(PartitionReader::close);
      closeAll(List.copyOf(writers));
    }
  }

  /** One writer's failure must not lose what the others still hold. */
  private static void closeAll(List<PartitionWriter> open) {
    RuntimeException first = null;
    for (PartitionWriter writer : open) {
      try {
        writer.close();
      } catch (RuntimeException e) {
        first = first == null ? e : first;
      }
    }
    if (first != null) {
      throw first;
    }
  }

  /** True once a partition exists; throws once it is clear that it does not. */
  private static final class Exists implements Predicate<ClusterView> {
    private final String topic;
    private final int partition;
    private @Nullable Long absentSinceNs;

    Exists(String topic, int partition) {
      this.topic = topic;
      this.partition = partition;
    }

    @Override
    public boolean test(ClusterView view) {
      KafkaException refusal = view.refusal(topic);
      int count = view.partitionCount(topic);
      if (refusal != null) {
        throw refusal;
      } else if (partition < count) {
        return true;
      } else if (count == 0 && !view.isMissing(topic)) {
        return false;
      } else if (absentSinceNs == null) {
        absentSinceNs = System.nanoTime();
      } else if (System.nanoTime() - absentSinceNs > MISSING_GRACE_NS) {
        throw new UnknownTopicOrPartitionException(
            count == 0
                ? "Topic " + topic + " does not exist; create it with penstock topics create"
                : "Topic %s has partitions 0 to %d, not %d".formatted(topic, count - 1, partition));
      }
      return false;
    }
  }
}
