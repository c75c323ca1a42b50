package io.penstock.broker.metadata;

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
}
