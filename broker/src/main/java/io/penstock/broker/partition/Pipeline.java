package io.penstock.broker.partition;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.penstock.broker.metadata.ClusterImage;
import io.penstock.broker.metadata.MetadataView;
import io.penstock.broker.metadata.TopicInfo;
import io.penstock.broker.network.Connection;
import io.penstock.broker.security.Authorizer;
import io.penstock.protocol.Words;
import io.penstock.protocol.record.Batch;
import io.penstock.protocol.record.BatchValidator;
import java.nio.ByteBuffer;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.atomic.AtomicInteger;
import org.agrona.collections.Long2ObjectHashMap;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.acl.AclOperation;
import org.apache.kafka.common.errors.ClusterAuthorizationException;
import org.apache.kafka.common.errors.InvalidTopicException;
import org.apache.kafka.common.errors.NotLeaderOrFollowerException;
import org.apache.kafka.common.errors.UnknownServerException;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.resource.ResourceType;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One writer's way to the logs, whether its batches arrive on a socket or in a ring.
 *
 * <pre>
 * socket ─┐
 *         ├─&gt; admit ─&gt; validate ─&gt; append ─&gt; publish ─&gt; acknowledge
 * ring ───┘   └─── this class ──┘  └─ Term, on the partition's agent ─┘
 * </pre>
 *
 * <p>One thread calls it: the socket's event loop, or the ring's agent. That thread also validates,
 * unless a batch must be decompressed or recoded. Such a batch goes by way of a worker, and so do
 * the writer's later ones until it is appended, which keeps their order. A batch that opens a
 * transaction waits on the agent, in a {@link TransactionGate}.
 */
public final class Pipeline {
  private static final Logger LOG = LoggerFactory.getLogger(Pipeline.class);
  private static final ThreadLocal<BatchValidator> VALIDATOR =
      ThreadLocal.withInitial(BatchValidator::new);

  private final Connection connection;
  private final MetadataView metadata;
  private final Partitions partitions;
  private final Authorizer authorizer;

  // What has been admitted since the metadata last changed, ACLs included. So the usual batch costs
  // one look-up and no garbage.
  private final Long2ObjectHashMap<Partition> writable = new Long2ObjectHashMap<>();
  private final Long2ObjectHashMap<Partition> followed = new Long2ObjectHashMap<>();
  private @Nullable String admittedTransactionalId;
  private long admittedVersion = -1;

  /** The batches that went to a worker, and have been neither appended nor refused. */
  private final AtomicInteger detours = new AtomicInteger();

  private final Runnable endDetour = detours::decrementAndGet;
  private CompletableFuture<?> lastDetour = completedFuture(null);

  public Pipeline(
      Connection connection, MetadataView metadata, Partitions partitions, Authorizer authorizer) {
    this.connection = connection;
    this.metadata = metadata;
    this.partitions = partitions;
    this.authorizer = authorizer;
  }

  /**
   * The partition for a batch, or Kafka's exception for why the writer may not have it. Every
   * client's batch passes here, so this is the place for any rule about who may write, or how much.
   */
  public Partition admit(long topicIdHigh, long topicIdLow, int index) {
    return find(AclOperation.WRITE, topicIdHigh, topicIdLow, index);
  }

  /** The same by name. Permission comes first, so that a refusal does not say what exists. */
  public Partition admit(String topicName, int index) {
    TopicInfo topic = metadata.image().topic(topicName);
    if (topic == null) {
      requireWrite(topicName);
      throw Errors.UNKNOWN_TOPIC_OR_PARTITION.exception();
    }
    return admit(topic.id().getMostSignificantBits(), topic.id().getLeastSignificantBits(), index);
  }

  /** The same for a follower's report of its progress. */
  public Partition admitReport(long topicIdHigh, long topicIdLow, int index) {
    return find(AclOperation.CLUSTER_ACTION, topicIdHigh, topicIdLow, index);
  }

  /** Takes an admitted batch through the rest of the pipeline, after those submitted before it. */
  public void submit(Partition partition, Produce produce) {
    if (!admitTransaction(produce)) {
      return;
    }
    if (needsNoWorker(partition, produce.batch, produce.position, produce.lengthBytes)) {
      store(partition, produce);
      return;
    }
    detours.incrementAndGet();
    produce.onTurnOver = endDetour;
    // One task at a time, so the workers' queue is short, and writers take turns batch by batch.
    lastDetour =
        lastDetour
            .thenRunAsync(() -> store(partition, produce), partition.workers())
            .exceptionally(
                failure -> {
                  if (failure.getCause() instanceof RejectedExecutionException) {
                    produce.refuse(shuttingDown());
                  } else {
                    LOG.error("Unexpected failure in a write to {}", partition, failure);
                  }
                  return null;
                });
  }

  /**
   * Whether {@link #submitInPlace} may take a batch.
   *
   * @param header holds at least the batch's header, from index 0
   */
  public boolean canFinishInPlace(Partition partition, ByteBuffer header, int lengthBytes) {
    return partition.agent().inAgentThread()
        && needsNoWorker(partition, header, 0, lengthBytes)
        && (lengthBytes < Batch.HEADER_BYTES || partition.appendsAtOnce(header));
  }

  /** As {@link #submit}, and is done with the batch's bytes when it returns. Allocates nothing. */
  public void submitInPlace(Partition partition, Produce produce) {
    if (admitTransaction(produce)) {
      store(partition, produce);
    }
  }

  /** Has this broker's coordinator end a transaction, if the writer may use its id. */
  public CompletableFuture<TransactionEnder.Successor> endTransaction(
      String id, long producerId, short producerEpoch, boolean commit) {
    var _ = currentImage();
    return mayUse(id)
        ? partitions.ender().end(id, producerId, producerEpoch, commit)
        : CompletableFuture.failedFuture(Errors.TRANSACTIONAL_ID_AUTHORIZATION_FAILED.exception());
  }

  /** Validates on this thread, and appends on the partition's agent. */
  static void store(Partition partition, Produce produce) {
    try {
      validate(partition, produce);
    } catch (RuntimeException e) {
      produce.refuse(e);
      return;
    }
    handToAgent(partition, produce);
  }

  static void handToAgent(Partition partition, Produce produce) {
    DataAgent agent = partition.agent();
    if (agent.inAgentThread()) {
      partition.append(produce);
    } else if (!agent.post(() -> partition.append(produce))) { // Senders bound what is in flight.
      produce.refuse(shuttingDown());
    }
  }

  private static void validate(Partition partition, Produce produce) {
    TopicRules rules = partition.rules();
    produce.validatedMs = System.currentTimeMillis();
    try {
      VALIDATOR
          .get()
          .validate(
              produce.batch,
              produce.position,
              produce.lengthBytes,
              rules.batch(),
              produce.validatedMs);
      ByteBuffer recoded = rules.recode(produce.batch, produce.position);
      if (recoded != null) {
        produce.batch = recoded;
        produce.position = 0;
      }
    } catch (Error e) { // Snappy has an Error of its own, which is no LinkageError.
      LOG.error(
          "Cannot check a batch for {}: {}. A codec needs a TMPDIR that is writable and not noexec",
          partition,
          e.toString());
      throw new UnknownServerException("The broker cannot run the batch's codec", e);
    }
  }

  /** Refuses a transactional batch whose writer may not use its transactional id. */
  private boolean admitTransaction(Produce produce) {
    if (produce.lengthBytes < Batch.HEADER_BYTES
        || Batch.magic(produce.batch, produce.position) != Batch.MAGIC
        || !Batch.isTransactional(produce.batch, produce.position)) {
      return true;
    }
    if (produce.transactionalId != null && mayUse(produce.transactionalId)) {
      return true;
    }
    produce.refuse(Errors.TRANSACTIONAL_ID_AUTHORIZATION_FAILED.exception());
    return false;
  }

  private boolean mayUse(String id) {
    if (id.equals(admittedTransactionalId)
        || authorizer.authorize(
            connection, AclOperation.WRITE, ResourceType.TRANSACTIONAL_ID, id)) {
      admittedTransactionalId = id;
      return true;
    }
    return false;
  }

  private boolean needsNoWorker(Partition partition, ByteBuffer batch, int position, int length) {
    return detours.get() == 0 && partition.rules().isQuickToCheck(batch, position, length);
  }

  private Partition find(AclOperation operation, long topicIdHigh, long topicIdLow, int index) {
    ClusterImage image = currentImage();
    Long2ObjectHashMap<Partition> known = operation == AclOperation.WRITE ? writable : followed;
    long key = Words.mix(topicIdHigh ^ topicIdLow, index);
    Partition partition = known.get(key);
    if (partition == null
        || !partition.isOnline()
        || partition.topicId().getMostSignificantBits() != topicIdHigh
        || partition.topicId().getLeastSignificantBits() != topicIdLow
        || partition.topicPartition().partition() != index) {
      var topicId = new Uuid(topicIdHigh, topicIdLow);
      authorize(operation, image.topic(topicId));
      partition = partitions.get(topicId, index);
      known.put(key, partition);
    }
    return partition;
  }

  /** Forgets what was admitted under an earlier one. */
  private ClusterImage currentImage() {
    ClusterImage image = metadata.image();
    if (image.version() != admittedVersion) {
      admittedVersion = image.version();
      writable.clear();
      followed.clear();
      admittedTransactionalId = null;
    }
    return image;
  }

  private void authorize(AclOperation operation, @Nullable TopicInfo topic) {
    if (topic == null) {
      throw Errors.UNKNOWN_TOPIC_ID.exception();
    } else if (operation == AclOperation.WRITE) {
      requireWrite(topic.name());
      if (topic.isInternal()) {
        throw new InvalidTopicException("Only the broker writes to " + topic.name());
      }
    } else if (!authorizer.authorizeCluster(connection, operation)) {
      throw new ClusterAuthorizationException("Only a broker may report progress");
    }
  }

  private void requireWrite(String topicName) {
    if (!authorizer.authorizeTopic(connection, AclOperation.WRITE, topicName)) {
      throw Errors.TOPIC_AUTHORIZATION_FAILED.exception();
    }
  }

  private static RuntimeException shuttingDown() {
    return new NotLeaderOrFollowerException("The broker is shutting down");
  }
}
