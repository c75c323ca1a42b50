package io.penstock.broker.group;

/** The settings that the state machine follows; {@link GroupSettings} describes each. */
record GroupLimits(
    int minSessionTimeoutMs,
    int maxSessionTimeoutMs,
    int initialRebalanceDelayMs,
    int maxMembers,
    int maxGroups,
    int maxMetadataBytes,
    long retentionMs,
    long retentionCheckIntervalMs) {

  /** The most that a group's subscriptions and assignments may weigh: they are one record. */
  static final int MAX_GENERATION_BYTES = 4 << 20;
}
