package io.penstock.broker.metadata;

import java.util.concurrent.CompletableFuture;
import org.apache.kafka.common.Uuid;

/** Hears each new image, in order, on one thread. It must not wait for the metadata service. */
@FunctionalInterface
public interface MetadataListener {
  /**
   * Versions may be skipped, so compare the two images: a topic may have been deleted and created
   * again between them, and an epoch may have grown by more than one.
   *
   * @param previous what this listener last heard; {@link ClusterImage#EMPTY} the first time
   */
  void onImage(ClusterImage previous, ClusterImage current);

  /**
   * Completes once the work that the images so far have started for a topic is done. The answer to
   * a creation waits for it, so that the topic can be used at once. Any thread.
   */
  default CompletableFuture<Void> whenReady(Uuid topicId) {
    return CompletableFuture.completedFuture(null);
  }
}
