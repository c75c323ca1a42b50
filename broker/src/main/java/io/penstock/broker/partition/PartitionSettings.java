package io.penstock.broker.partition;

import io.penstock.broker.config.Setting;
import io.penstock.broker.config.Settings;
import io.penstock.broker.config.Values;
import io.penstock.protocol.ring.RingLayout;
import java.util.Optional;

/** How a broker writes and looks after its logs. */
public final class PartitionSettings {
  public static final Setting<Optional<Integer>> AGENT_THREADS =
      Setting.optional(
          "agent.threads",
          text -> Values.parseInt(text, 1, RingLayout.MAX_AGENTS),
          "How many threads append, each to its share of the partitions. Unset: one for every two cores, up to 16.");
  public static final Setting<Integer> AGENT_SPIN_US =
      Setting.ofInt(
          "agent.spin.us",
          1000,
          0,
          60_000_000,
          "How long the threads that append and replicate keep polling after their last work. More lowers latency and costs CPU.");

  public static final Setting<Optional<Integer>> RECOVERY_THREADS =
      Setting.optional(
          "num.recovery.threads.per.data.dir",
          text -> Values.parseInt(text, 1, 1024),
          "The threads that create, recover and delete logs. By default one for each core, and at least 2.");

  public static final Setting<Long> REPLICA_LAG_MS =
      Setting.ofLong(
          "replica.lag.time.max.ms",
          10_000,
          1,
          Integer.MAX_VALUE,
          "How long a follower may trail its leader before it leaves the in-sync set.");

  public static final Setting<Long> LEADER_THROTTLED_RATE =
      Setting.ofLong(
              "leader.replication.throttled.rate",
              Long.MAX_VALUE,
              0,
              Long.MAX_VALUE,
              "The bytes a second that throttled replicas may copy from this broker. In files, it must be the same on every broker.")
          .in(Setting.Scope.LIVE);

  public static final Setting<Long> FOLLOWER_THROTTLED_RATE =
      Setting.ofLong(
              "follower.replication.throttled.rate",
              Long.MAX_VALUE,
              0,
              Long.MAX_VALUE,
              "The bytes a second that this broker may copy into its throttled replicas.")
          .in(Setting.Scope.LIVE);

  public static final Setting<Long> CHECKPOINT_INTERVAL_MS =
      Setting.ofLong(
          "log.flush.offset.checkpoint.interval.ms",
          60_000,
          1,
          Long.MAX_VALUE,
          "How often logs are flushed and checkpointed, which bounds the recovery after a crash.");

  public static final Setting<Long> RETENTION_INTERVAL_MS =
      Setting.ofLong(
          "log.retention.check.interval.ms",
          300_000,
          1,
          Long.MAX_VALUE,
          "How often retention is applied.");

  public static final Setting<Long> COMPACTION_INTERVAL_MS =
      Setting.ofLong(
          "log.cleaner.backoff.ms",
          15_000,
          1,
          Long.MAX_VALUE,
          "How often compacted topics are checked for work.");

  public static final Setting<Long> SCRUB_INTERVAL_MS =
      Setting.ofLong(
          "log.scrub.interval.ms",
          7 * 86_400_000L,
          0,
          Long.MAX_VALUE,
          "How often every stored batch is checked for damage. 0 is never.");

  public static final Setting<Long> SCRUB_BYTES_PER_SECOND =
      Setting.ofLong(
          "log.scrub.bytes.per.second",
          16L << 20,
          1,
          Long.MAX_VALUE,
          "How fast the broker reads its logs for that check.");

  public static final Setting<Long> PRODUCER_ID_EXPIRATION_MS =
      Setting.ofLong(
              "producer.id.expiration.ms",
              86_400_000,
              1,
              Long.MAX_VALUE,
              "How long a partition remembers an idle idempotent producer.")
          .in(Setting.Scope.LIVE);

  private static final int MAX_DEFAULT_AGENTS = 16;

  private PartitionSettings() {}

  /** A busy agent takes a whole core, and sockets, followers and local clients need theirs too. */
  static int agentCount(Settings settings) {
    int cores = Runtime.getRuntime().availableProcessors();
    return settings.get(AGENT_THREADS).orElse(Math.clamp(cores / 2, 1, MAX_DEFAULT_AGENTS));
  }
}
