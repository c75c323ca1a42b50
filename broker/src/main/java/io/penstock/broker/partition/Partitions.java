package io.penstock.broker.partition;

import io.penstock.broker.config.Settings;
import io.penstock.broker.metadata.ClusterImage;
import io.penstock.broker.metadata.MetadataService;
import io.penstock.broker.metadata.PartitionInfo;
import io.penstock.broker.metadata.TopicDefaults;
import io.penstock.broker.metadata.TopicInfo;
import io.penstock.storage.Excerpt;
import io.penstock.storage.folder.DataFolder;
import io.penstock.storage.folder.StoredPartition;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.errors.KafkaStorageException;
import org.apache.kafka.common.errors.NotLeaderOrFollowerException;
import org.apache.kafka.common.errors.UnknownTopicIdException;
import org.apache.kafka.common.errors.UnknownTopicOrPartitionException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The replicas on this broker, kept in step with the metadata. Logs are opened and deleted on the
 * metadata listeners' thread, so a topic can be used as soon as its creation has been answered.
 */
public final class Partitions implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(Partitions.class);
  private static final int FLUSHERS = 4;
  private static final int CLOSERS = 16;

  private final Map<ReplicaKey, Replica> replicas = new ConcurrentHashMap<>();
  private final DataFolder folder;
  private final MetadataService metadata;
  private final Consumer<FollowedLog> follower;
  private final long producerIdExpirationMs;
  private final ScheduledExecutorService flushers = Upkeep.newThreads("penstock-flush-", FLUSHERS);
  private final DataAgents agents;
  private final Upkeep upkeep;
  private final RollbackGuard guard;

  // Guarded by this.
  private final ReplicaMarks marks;
  private final Disposal disposal;
  private ClusterImage applied = ClusterImage.EMPTY;
  private boolean closed;

  private Partitions(
      Settings settings,
      DataFolder folder,
      MetadataService metadata,
      Consumer<FollowedLog> follower) {
    this.folder = folder;
    this.metadata = metadata;
    this.follower = follower;
    marks = new ReplicaMarks(folder.path());
    guard = new RollbackGuard(folder.path());
    disposal = new Disposal(folder, metadata, guard);
    producerIdExpirationMs = settings.get(PartitionSettings.PRODUCER_ID_EXPIRATION_MS);
    long maxLagNs = TimeUnit.MILLISECONDS.toNanos(settings.get(PartitionSettings.REPLICA_LAG_MS));
    Duration spin = Duration.of(settings.get(PartitionSettings.AGENT_SPIN_US), ChronoUnit.MICROS);
    agents = new DataAgents(1, spin, metadata, flushers, maxLagNs);
    upkeep = new Upkeep(replicas.values(), folder.room());
  }

  /**
   * Starts the data agents and recovers the logs that the metadata gives this broker.
   *
   * @param follower is given each log that must be copied from another broker; it must not block
   */
  public static Partitions start(
      Settings settings,
      DataFolder folder,
      MetadataService metadata,
      Consumer<FollowedLog> follower) {
    Partitions partitions = new Partitions(settings, folder, metadata, follower);
    try {
      partitions.begin(settings);
      return partitions;
    } catch (RuntimeException e) {
      partitions.close();
      throw e;
    }
  }

  /** The threads that append, in the order of their numbers. They stop when this is closed. */
  public List<DataAgent> agents() {
    return agents.all();
  }

  /** Adds a listener, and tells it of the terms in progress before returning. Not on an agent. */
  public void addListener(PartitionListener listener) {
    agents.addListener(listener);
  }

  /** This broker's replica, whatever its role, or null if it has none or could not open it. */
  public @Nullable Partition find(Uuid topicId, int index) {
    Replica replica = replicas.get(new ReplicaKey(topicId, index));
    return replica == null ? null : replica.partition();
  }

  /** As {@link #find}, but throws the error that Kafka gives in place of returning null. */
  public Partition get(Uuid topicId, int index) {
    Replica replica = replicas.get(new ReplicaKey(topicId, index));
    if (replica != null) {
      Partition partition = replica.partition();
      if (partition != null) {
        return partition;
      }
      KafkaStorageException failure = replica.failure();
      if (failure != null) {
        throw failure;
      }
    }
    TopicInfo topic = metadata.image().topic(topicId);
    if (topic == null) {
      throw new UnknownTopicIdException("No topic has id " + topicId);
    }
    String name = topic.name() + "-" + index;
    if (topic.partition(index) == null) {
      throw new UnknownTopicOrPartitionException("There is no partition " + name);
    }
    throw new NotLeaderOrFollowerException(
        "Broker " + metadata.brokerId() + " holds no replica of " + name);
  }

  /** As {@link #get(Uuid, int)}, by name. */
  public Partition get(TopicPartition partition) {
    TopicInfo topic = metadata.image().topic(partition.topic());
    if (topic == null) {
      throw new UnknownTopicOrPartitionException("There is no topic " + partition.topic());
    }
    return get(topic.id(), partition.partition());
  }

  /** Every replica that could be opened, in no order. */
  public List<Partition> all() {
    return replicas.values().stream().map(Replica::partition).filter(Objects::nonNull).toList();
  }

  /** How many replicas are offline, because they are damaged or lost, or their disk has failed. */
  public int offlineCount() {
    return (int) replicas.values().stream().filter(replica -> replica.failure() != null).count();
  }

  /** How many replicas have damage that awaits a repair. */
  public int damagedCount() {
    return (int) replicas.values().stream().filter(replica -> !replica.damage().isEmpty()).count();
  }

  /** What this broker has of a partition, for another's repair. Waits for the disk. */
  public Excerpt excerpt(Uuid topicId, int index, long offset) {
    Replica replica = replicas.get(new ReplicaKey(topicId, index));
    return replica == null ? Excerpt.NONE : replica.excerpt(offset);
  }

  /** How many logs are set aside, because the metadata knows nothing of them. */
  public int setAsideCount() {
    return folder.setAside().count();
  }

  /** Whether retention and compaction wait for an operator, after a rollback of the metadata. */
  public boolean isCleanupPaused() {
    return guard.isPaused();
  }

  /** Ends every term, fails the produces that still wait, and flushes and closes every log. */
  @Override
  public void close() {
    upkeep.stop();
    synchronized (this) {
      closed = true;
    }
    // Each log ends with an fsync, and a disk serves many of those at once.
    try (ExecutorService closers = Executors.newFixedThreadPool(CLOSERS)) {
      replicas.values().stream()
          .map(replica -> CompletableFuture.runAsync(replica::close, closers))
          .toList()
          .forEach(CompletableFuture::join);
    }
    upkeep.close();
    flushers.close();
    agents.close();
  }

  /** A live view. */
  Map<ReplicaKey, Replica> replicas() {
    return Collections.unmodifiableMap(replicas);
  }

  private void begin(Settings settings) {
    takeStock(metadata.image());
    metadata.addListener((_, image) -> apply(image));
    metadata.addLeaseListener(agents::onLeaseChanged);
    upkeep.start(settings, this::attend, guard::isPaused);
  }

  /** Compares the logs on the disk with those that the metadata gives this broker. */
  private synchronized void takeStock(ClusterImage image) {
    guard.see(image);
    marks.load(assignedIn(image));
    Set<ReplicaKey> present = new HashSet<>();
    for (StoredPartition stored : folder.partitions()) {
      present.add(new ReplicaKey(stored.topicId(), stored.partition()));
      if (!isAssigned(image.partition(stored.topicId(), stored.partition()))) {
        disposal.dispose(stored, image);
      }
    }
    for (StoredPartition kept : folder.setAside().logs()) {
      ReplicaKey key = new ReplicaKey(kept.topicId(), kept.partition());
      // With a mark, the broker has had a newer log since.
      if (isAssigned(image.partition(kept.topicId(), kept.partition()))
          && !marks.contains(key)
          && present.add(key)) {
        LOG.info("Taking back {}, which the metadata knows again", kept.path());
        folder.setAside().takeBack(kept);
      }
    }
    for (TopicInfo topic : image.topics()) {
      for (PartitionInfo info : topic.partitions()) {
        ReplicaKey key = new ReplicaKey(topic.id(), info.index());
        if (isAssigned(info) && present.contains(key)) {
          replicaOf(topic, info.index()).markInherited();
        } else if (marks.contains(key)) {
          LOG.warn("The folder of {}-{} has been lost", topic.name(), info.index());
          replicaOf(topic, info.index()).markLost();
        } else if (info.candidates().contains(metadata.brokerId())) {
          LOG.warn("The log of {}-{} is missing, and starts empty", topic.name(), info.index());
          replicaOf(topic, info.index()).markMissing();
        }
      }
    }
    // So that the next image is compared with one that has these replicas.
    apply(image);
  }

  @SuppressWarnings("ReferenceEquality") // Images share whatever is unchanged.
  private synchronized void apply(ClusterImage image) {
    if (closed || image.version() < applied.version()) {
      return;
    }
    guard.see(image);
    for (TopicInfo topic : applied.topics()) {
      if (image.topic(topic.id()) != topic) {
        for (PartitionInfo info : topic.partitions()) {
          if (!isAssigned(image.partition(topic.id(), info.index()))) {
            remove(topic, info.index(), image);
          }
        }
      }
    }
    for (TopicInfo topic : image.topics()) {
      TopicInfo before = applied.topic(topic.id());
      if (before == topic) {
        continue;
      }
      TopicRules rules = rulesOf(topic);
      boolean reconfigured = before == null || !before.configs().equals(topic.configs());
      for (PartitionInfo info : topic.partitions()) {
        if (isAssigned(info)
            && (reconfigured || info != applied.partition(topic.id(), info.index()))) {
          update(topic, info, rules);
        }
      }
    }
    applied = image;
    marks.save();
    disposal.confirm(image);
  }

  /**
   * Gives each replica that is offline, under repair or out of room another look at the metadata.
   */
  private synchronized void attend() {
    if (closed || applied.version() == 0) {
      return;
    }
    replicas.forEach(
        (key, replica) -> {
          TopicInfo topic = applied.topic(key.topicId());
          if (topic != null && replica.needsAttention()) {
            update(topic, topic.partitions().get(key.index()), rulesOf(topic));
          }
        });
    marks.save();
    guard.see(applied);
    disposal.confirm(applied);
  }

  private void update(TopicInfo topic, PartitionInfo info, TopicRules rules) {
    Replica replica = replicaOf(topic, info.index());
    replica.update(info, rules);
    if (replica.partition() != null) {
      marks.add(new ReplicaKey(topic.id(), info.index()));
    }
  }

  private Replica replicaOf(TopicInfo topic, int index) {
    return replicas.computeIfAbsent(
        new ReplicaKey(topic.id(), index),
        _ ->
            new Replica(
                new TopicPartition(topic.name(), index),
                topic.id(),
                folder,
                agents.sharedBy(topic.id(), index),
                follower,
                () -> flushers.execute(this::attend)));
  }

  private void remove(TopicInfo topic, int index, ClusterImage image) {
    ReplicaKey key = new ReplicaKey(topic.id(), index);
    Replica replica = replicas.remove(key);
    marks.remove(key);
    if (replica != null) {
      disposal.dispose(replica, topic.name(), key, applied, image);
    }
  }

  private List<ReplicaKey> assignedIn(ClusterImage image) {
    return image.topics().stream()
        .flatMap(
            topic ->
                topic.partitions().stream()
                    .filter(this::isAssigned)
                    .map(info -> new ReplicaKey(topic.id(), info.index())))
        .toList();
  }

  private boolean isAssigned(@Nullable PartitionInfo info) {
    return info != null && info.replicas().contains(metadata.brokerId());
  }

  private TopicRules rulesOf(TopicInfo topic) {
    TopicDefaults defaults = metadata.topicDefaults();
    return TopicRules.of(
        defaults.resolve(topic),
        TopicDefaults.minInSync(topic, defaults.minInSync()),
        producerIdExpirationMs);
  }
}
