package io.penstock.broker.metadata;

/**
 * The levels of {@link ClusterImage#level}. Every broker of a cluster reads all that belongs to its
 * level, so a new kind of record, command or stored state is written only from its level on.
 */
public final class MetadataLevel {
  /** The first release. Its metadata names no level, and its brokers state none. */
  public static final int FIRST = 1;

  /** Adds the level itself, records of discarded replicas, eligible leaders, and transactions. */
  public static final int SECOND = 2;

  /** The highest level that this Penstock reads. */
  public static final int NEWEST = SECOND;

  /** The level's name among the features that Kafka's clients can ask a broker for. */
  public static final String FEATURE = "penstock.metadata.level";

  private MetadataLevel() {}
}
