package io.penstock.broker.partition;

import io.penstock.broker.metadata.ClusterImage;
import io.penstock.broker.metadata.Discard;
import io.penstock.broker.metadata.MetadataLevel;
import io.penstock.broker.metadata.MetadataService;
import io.penstock.storage.folder.DataFolder;
import io.penstock.storage.folder.StoredPartition;
import java.nio.file.Path;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * What becomes of a log that the metadata does not give this broker. That alone proves nothing,
 * since the metadata may be the older of the two. So a log is deleted only for a {@link Discard},
 * and is otherwise set aside. The caller decides, and a worker touches the disk.
 */
final class Disposal {
  private static final Logger LOG = LoggerFactory.getLogger(Disposal.class);

  private final DataFolder folder;
  private final MetadataService metadata;
  private final RollbackGuard guard;
  private final LogWorkers workers;
  private final ReplicaMarks marks;

  /** Disposals that are under way, or have failed. Any of them holds back the confirmation. */
  private final AtomicInteger unfinished = new AtomicInteger();

  // One thread at a time confirms.
  private CompletableFuture<?> confirmation = CompletableFuture.completedFuture(true);
  private long versionWithoutDiscards = -1;

  Disposal(
      DataFolder folder,
      MetadataService metadata,
      RollbackGuard guard,
      LogWorkers workers,
      ReplicaMarks marks) {
    this.folder = folder;
    this.metadata = metadata;
    this.guard = guard;
    this.workers = workers;
    this.marks = marks;
  }

  /** Disposes of a log that was found at start-up. */
  void dispose(StoredPartition log, ClusterImage image) {
    ReplicaKey key = new ReplicaKey(log.topicId(), log.partition());
    if (isDiscarded(key, image)) {
      LOG.info("Deleting {}, which was deleted or moved to another broker", log.path());
      submit(key, () -> folder.deleteLog(log.topic(), key.index(), key.topicId()));
    } else {
      submit(key, () -> setAside(log.topic(), key));
    }
  }

  /** Disposes of a retired replica that was this broker's in one image, and is not in the next. */
  void dispose(Replica replica, ClusterImage before, ClusterImage image) {
    ReplicaKey key = replica.key();
    String topic = Objects.requireNonNull(before.topic(key.topicId())).name();
    // The first level records no discards. There, to see the change happen is the evidence.
    boolean witnessed = before.level() == MetadataLevel.FIRST && !guard.isPaused();
    if (witnessed || isDiscarded(key, image)) {
      submit(key, () -> folder.deleteLog(topic, key.index(), key.topicId()));
    } else {
      submit(
          key,
          () -> {
            replica.close();
            setAside(topic, key);
          });
    }
  }

  /** Lets the metadata forget this broker's discards, if it has acted on the whole image. */
  void confirm(ClusterImage image) {
    if (unfinished.get() > 0
        || !confirmation.isDone()
        || image.version() == versionWithoutDiscards) {
      return;
    }
    int self = metadata.brokerId();
    if (image.discards().keySet().stream().anyMatch(discard -> discard.brokerId() == self)) {
      confirmation = metadata.confirmDiscards(image.version());
    } else {
      versionWithoutDiscards = image.version();
    }
  }

  /** A deleted topic never returns. But metadata that was rolled back may have lost a move back. */
  private boolean isDiscarded(ReplicaKey key, ClusterImage image) {
    return image
            .discards()
            .containsKey(new Discard(metadata.brokerId(), key.topicId(), key.index()))
        && (image.topic(key.topicId()) == null || !guard.isPaused());
  }

  private void setAside(String topic, ReplicaKey key) {
    Path kept = folder.setLogAside(topic, key.index(), key.topicId());
    LOG.warn(
        "The metadata neither gives this broker {}-{} nor shows that it was deleted, so its log is"
            + " set aside in {}; restore newer metadata to get it back, or delete it",
        topic,
        key.index(),
        kept);
  }

  private void submit(ReplicaKey key, Runnable disposal) {
    unfinished.incrementAndGet();
    workers.submit(
        key,
        () -> {
          try {
            marks.remove(key);
            disposal.run();
            unfinished.decrementAndGet();
          } catch (RuntimeException e) {
            LOG.warn("A former partition's files stay until the next start: {}", e.getMessage());
          }
        });
  }
}
