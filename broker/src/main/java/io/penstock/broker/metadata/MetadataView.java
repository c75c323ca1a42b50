package io.penstock.broker.metadata;

/**
 * Who this broker is, what it knows of the cluster, and whether it may act on that. No method
 * blocks.
 */
public interface MetadataView {
  int brokerId();

  /** The epoch of this run of the broker. */
  long brokerEpoch();

  String clusterId();

  /** The broker that leads the metadata quorum, or -1 if none is known. */
  int controllerId();

  /** The latest image, which is never older than this broker's registration. */
  ClusterImage image();

  /** This broker's defaults for topic configs, as of {@link #image}. */
  TopicDefaults topicDefaults();

  /** Gives the listener the current image before returning, and then each later one. */
  void addListener(MetadataListener listener);

  /**
   * Whether the cluster cannot yet have given up on this broker for its silence. Without the lease
   * a leader may be stale, and must not act as one. Cheap enough for a hot path.
   *
   * @param nowNs a reading of {@link System#nanoTime}
   */
  default boolean holdsLease(long nowNs) {
    return leaseRemainingNs(nowNs) > 0;
  }

  /** How long the lease lasts unless it is renewed; zero or less if it has ended. */
  long leaseRemainingNs(long nowNs);

  /** For how long in all this broker has been without its lease. It never falls. */
  long lapsedNs();

  /** Runs the listener whenever the lease is regained, and shortly after it ends. */
  void addLeaseListener(Runnable listener);
}
