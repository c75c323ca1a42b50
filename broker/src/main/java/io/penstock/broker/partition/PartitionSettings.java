package io.penstock.broker.partition;

import io.penstock.broker.config.Setting;
import io.penstock.broker.config.Values;
import java.util.Optional;

/** How a broker writes and looks after its logs. */
public final class PartitionSettings {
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
          "How long a partition remembers an idle idempotent producer.");

  private PartitionSettings() {}
}
