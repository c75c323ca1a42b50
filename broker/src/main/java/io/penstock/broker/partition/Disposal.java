package io.penstock.broker.partition;

import io.penstock.broker.metadata.ClusterImage;
import io.penstock.broker.metadata.Discard;
import io.penstock.broker.metadata.MetadataLevel;
import io.penstock.broker.metadata.MetadataService;
import io.penstock.storage.folder.DataFolder;
import io.penstock.storage.folder.StoredPartition;
import java.nio.file.Path;
import java.util.concurrent.CompletableFuture;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * What becomes of a log that the metadata does not give this broker. That alone proves nothing,
 * since the metadata may be the older of the two. So a log is deleted only for a {@link Discard},
 * and is otherwise set aside. One thread at a time may use this.
 */
final class Disposal {
  private static final Logger LOG = LoggerFactory.getLogger(Disposal.class);

  private final DataFolder folder;
  private final MetadataService metadata;
  private final RollbackGuard guard;
  private CompletableFuture<?> confirmation = CompletableFuture.completedFuture(true);
  private boolean failed;

  Disposal(DataFolder folder, MetadataService metadata, RollbackGuard guard) {
    this.folder = folder;
    this.metadata = metadata;
    this.guard = guard;
  }

  /** Disposes of a log that was found at start-up. */
  void dispose(StoredPartition log, ClusterImage image) {
    ReplicaKey key = new ReplicaKey(log.topicId(), log.partition());
    attempt(
        () -> {
          if (isDiscarded(key, image)) {
            LOG.info("Deleting {}, which was deleted or moved to another broker", log.path());
            folder.deleteLog(log.topic(), log.partition(), log.topicId());
          } else {
            setAside(log.topic(), key);
          }
        });
  }

  /** Disposes of a replica that was this broker's in one image, and is not in the next. */
  void dispose(
      Replica replica, String topic, ReplicaKey key, ClusterImage before, ClusterImage image) {
    // The first level records no discards. There, to see the change happen is the evidence.
    boolean witnessed = before.level() == MetadataLevel.FIRST && !guard.isPaused();
    attempt(
        () -> {
          if (witnessed || isDiscarded(key, image)) {
            replica.delete();
          } else {
            replica.close();
            setAside(topic, key);
          }
        });
  }

  /** Lets the metadata forget this broker's discards, once it has acted on the whole image. */
  void confirm(ClusterImage image) {
    int self = metadata.brokerId();
    if (!failed
        && confirmation.isDone()
        && image.discards().keySet().stream().anyMatch(discard -> discard.brokerId() == self)) {
      confirmation = metadata.confirmDiscards(image.version());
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

  private void attempt(Runnable disposal) {
    try {
      disposal.run();
    } catch (RuntimeException e) {
      failed = true;
      LOG.warn("A former partition's files stay until the next start: {}", e.getMessage());
    }
  }
}
