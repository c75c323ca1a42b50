package io.penstock.broker.partition;

import io.penstock.broker.config.Settings;
import io.penstock.broker.metadata.ClusterImage;
import io.penstock.broker.metadata.MetadataListener;
import io.penstock.broker.metadata.MetadataService;
import io.penstock.broker.metadata.PartitionInfo;
import io.penstock.broker.metadata.TopicDefaults;
import io.penstock.broker.metadata.TopicInfo;
import io.penstock.storage.Excerpt;
import io.penstock.storage.folder.DataFolder;
import io.penstock.storage.folder.StoredPartition;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.Collection;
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
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.errors.KafkaStorageException;
import org.apache.kafka.common.errors.NotLeaderOrFollowerException;
import org.apache.kafka.common.errors.UnknownTopicIdException;
import org.apache.kafka.common.errors.UnknownTopicOrPartitionException;
import org.apache.kafka.common.protocol.Errors;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The replicas on this broker, kept in step with the metadata. Roles change on the metadata
 * listeners' thread. Logs are opened and deleted on workers, so that thread never waits for them.
 */
public final class Partitions implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(Partitions.class);
  private static final int FLUSHERS = 4;
  private static final int CLOSERS = 16;

  private final Map<ReplicaKey, Replica> replicas = new ConcurrentHashMap<>();
  private final Set<Replica> troubled = ConcurrentHashMap.newKeySet();
  private final AtomicBoolean reviewDue = new AtomicBoolean();
  private final DataFolder folder;
  private final MetadataService metadata;
  private final ScheduledExecutorService flushers = Upkeep.newThreads("penstock-flush-", FLUSHERS);
  private final DataAgents agents;
  private final Upkeep upkeep;
  private final RollbackGuard guard;
  private final ReplicaMarks marks;
  private final LogWorkers workers;
  private final Replica.Context context;

  // Guarded by this.
  private final Disposal disposal;
  private volatile TransactionEnder ender =
      (_, _, _, _) -> CompletableFuture.failedFuture(Errors.NOT_COORDINATOR.exception());
  private ClusterImage applied = ClusterImage.EMPTY;
  private TopicDefaults defaults;
  private long producerIdExpirationMs;
  private boolean closed;

  private Partitions(
      Settings settings,
      DataFolder folder,
      MetadataService metadata,
      Consumer<FollowedLog> follower) {
    this.folder = folder;
    this.metadata = metadata;
    marks = new ReplicaMarks(folder.path());
    guard = new RollbackGuard(folder.path());
    int cores = Runtime.getRuntime().availableProcessors();
    workers =
        new LogWorkers(
            settings.get(PartitionSettings.RECOVERY_THREADS).orElse(Math.max(2, cores)),
            this::recordDiskWork);
    context = new Replica.Context(folder, workers, marks, follower, troubled, this::reviewSoon);
    disposal = new Disposal(folder, metadata, guard, workers, marks);
    defaults = new TopicDefaults(settings);
    producerIdExpirationMs = settings.get(PartitionSettings.PRODUCER_ID_EXPIRATION_MS);
    long maxLagNs = TimeUnit.MILLISECONDS.toNanos(settings.get(PartitionSettings.REPLICA_LAG_MS));
    Duration spin = Duration.of(settings.get(PartitionSettings.AGENT_SPIN_US), ChronoUnit.MICROS);
    agents =
        new DataAgents(PartitionSettings.agentCount(settings), spin, metadata, flushers, maxLagNs);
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

  /** Until this is called, no client can open a transaction in any partition. */
  public void verifyTransactionsWith(TransactionVerifier verifier) {
    agents.verifyTransactionsWith(verifier);
  }

  public void endTransactionsWith(TransactionEnder next) {
    ender = next;
  }

  TransactionEnder ender() {
    return ender;
  }

  /** This broker's replica, whatever its role, or null if it has none that is open. */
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
        "Broker "
            + metadata.brokerId()
            + (replica == null ? " holds no replica of " : " is still opening ")
            + name);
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
      if (closed) {
        return;
      }
      closed = true;
    }
    replicas.values().forEach(Replica::retire);
    agents.caughtUp().join();
    workers.close();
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
  Collection<Replica> replicas() {
    return Collections.unmodifiableCollection(replicas.values());
  }

  /** A live view of the replicas that are offline, held back or out of room. */
  Set<Replica> troubled() {
    return Collections.unmodifiableSet(troubled);
  }

  DataFolder folder() {
    return folder;
  }

  private void begin(Settings settings) {
    takeStock(metadata.image());
    metadata.addListener(new ImageListener());
    metadata.addLeaseListener(
        () -> {
          agents.onLeaseChanged();
          all().forEach(partition -> partition.withFollowed(FollowedLog::publishSoon));
        });
    workers.await();
    agents.caughtUp().join();
    upkeep.start(settings, this::review, guard::isPaused);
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

  private synchronized void apply(ClusterImage image) {
    if (closed || image.version() < applied.version()) {
      return;
    }
    guard.see(image);
    List<Replica> retired = new ArrayList<>();
    applied.topicsNotSharedWith(image).forEach(topic -> retireUnassigned(topic, image, retired));
    ClusterImage known = adoptSettings(image) ? ClusterImage.EMPTY : applied;
    List<TopicInfo> changed = image.topicsNotSharedWith(known);
    changed.forEach(topic -> assignChanged(known.topic(topic.id()), topic));
    if (!retired.isEmpty() || !changed.isEmpty()) {
      // The broker's next heartbeat says that it acts on this image, and no log goes while it is
      // led.
      agents.caughtUp().join();
    }
    retired.forEach(replica -> disposal.dispose(replica, applied, image));
    applied = image;
    disposal.confirm(image);
  }

  /** Whether the live settings have changed, and with them perhaps the rules of every topic. */
  private boolean adoptSettings(ClusterImage image) {
    TopicDefaults next = defaults.asOf(image, metadata.brokerId());
    if (next.layers().equals(defaults.layers())) {
      return false;
    }
    defaults = next;
    producerIdExpirationMs =
        next.layers().merged().get(PartitionSettings.PRODUCER_ID_EXPIRATION_MS);
    return true;
  }

  @SuppressWarnings("ReferenceEquality") // Images share whatever is unchanged.
  private void retireUnassigned(TopicInfo before, ClusterImage image, List<Replica> retired) {
    TopicInfo topic = image.topic(before.id());
    for (PartitionInfo old : before.partitions()) {
      PartitionInfo info = topic == null ? null : topic.partition(old.index());
      if (info != old && !isAssigned(info)) {
        Replica replica = replicas.remove(new ReplicaKey(before.id(), old.index()));
        if (replica != null) {
          replica.retire();
          retired.add(replica);
        }
      }
    }
  }

  @SuppressWarnings("ReferenceEquality") // Images share whatever is unchanged.
  private void assignChanged(@Nullable TopicInfo before, TopicInfo topic) {
    TopicInfo alike = before != null && before.configs().equals(topic.configs()) ? before : null;
    TopicRules rules = rulesOf(topic);
    for (PartitionInfo info : topic.partitions()) {
      if ((alike == null || info != alike.partition(info.index())) && isAssigned(info)) {
        replicaOf(topic, info.index()).assign(info, rules);
      }
    }
  }

  private void reviewSoon() {
    if (reviewDue.compareAndSet(false, true)) {
      flushers.execute(this::review);
    }
  }

  /** Gives each replica that is offline, under repair or out of room another look at its role. */
  private void review() {
    reviewDue.set(false);
    // A copy, since a review takes a replica out of the set and may put it back.
    List.copyOf(folder.room().shortage().isPresent() ? replicas.values() : troubled)
        .forEach(Replica::review);
    synchronized (this) {
      if (closed || applied.version() == 0) {
        return;
      }
      guard.see(applied);
    }
    recordDiskWork();
  }

  /** Marks the folders that were made, and confirms those that were deleted. */
  private void recordDiskWork() {
    marks.save();
    synchronized (this) {
      if (!closed) {
        disposal.confirm(applied);
      }
    }
  }

  private Replica replicaOf(TopicInfo topic, int index) {
    return replicas.computeIfAbsent(
        new ReplicaKey(topic.id(), index),
        _ ->
            new Replica(
                new TopicPartition(topic.name(), index),
                topic.id(),
                context,
                agents.sharedBy(topic.id(), index)));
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
    return TopicRules.of(
        defaults.resolve(topic),
        TopicDefaults.minInSync(topic, defaults.minInSync()),
        producerIdExpirationMs);
  }

  private final class ImageListener implements MetadataListener {
    @Override
    public void onImage(ClusterImage previous, ClusterImage current) {
      apply(current);
    }

    @Override
    public CompletableFuture<Void> whenReady(Uuid topicId) {
      // Off the agent, which would otherwise run whatever depends on the answer. Agents that have
      // stopped leave nothing to wait for.
      return workers
          .whenDone(topicId)
          .thenCompose(_ -> agents.caughtUp())
          .handleAsync((_, _) -> null);
    }
  }
}
