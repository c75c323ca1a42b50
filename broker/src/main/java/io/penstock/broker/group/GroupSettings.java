package io.penstock.broker.group;

import io.penstock.broker.config.Setting;
import io.penstock.broker.config.Settings;
import java.util.concurrent.TimeUnit;
import org.apache.kafka.common.config.ConfigException;

/** The settings of the group coordinator and of the offsets topic. */
public final class GroupSettings {
  private static final int MAX = Integer.MAX_VALUE;

  public static final Setting<Integer> MIN_SESSION_TIMEOUT_MS =
      Setting.ofInt(
          "group.min.session.timeout.ms",
          6_000,
          1,
          MAX,
          "The shortest session timeout that a member may ask for.");

  public static final Setting<Integer> MAX_SESSION_TIMEOUT_MS =
      Setting.ofInt(
          "group.max.session.timeout.ms",
          1_800_000,
          1,
          MAX,
          "The longest session timeout that a member may ask for.");

  public static final Setting<Integer> INITIAL_REBALANCE_DELAY_MS =
      Setting.ofInt(
          "group.initial.rebalance.delay.ms",
          0,
          0,
          MAX,
          "How long an empty group waits for more members before it assigns partitions.");

  public static final Setting<Integer> MAX_MEMBERS =
      Setting.ofInt("group.max.size", 10_000, 1, MAX, "The most members that one group may have.");

  public static final Setting<Integer> MAX_GROUPS =
      Setting.ofInt(
          "group.max.count",
          100_000,
          1,
          MAX,
          "A broker that coordinates this many groups refuses new ones.");

  public static final Setting<Integer> MAX_METADATA_BYTES =
      Setting.ofInt(
          "offset.metadata.max.bytes",
          4096,
          0,
          Short.MAX_VALUE,
          "The longest metadata that may be committed with an offset.");

  public static final Setting<Integer> RETENTION_MINUTES =
      Setting.ofInt(
          "offsets.retention.minutes",
          10_080,
          1,
          MAX,
          "How long an offset is kept once no member of its group reads the topic.");

  public static final Setting<Long> RETENTION_CHECK_INTERVAL_MS =
      Setting.ofLong(
          "offsets.retention.check.interval.ms",
          600_000,
          1,
          MAX,
          "How often expired offsets and unused groups are deleted.");

  public static final Setting<Integer> COMMIT_TIMEOUT_MS =
      Setting.ofInt(
          "offsets.commit.timeout.ms",
          5_000,
          1,
          MAX,
          "How long a commit waits for the replicas of the offsets topic.");

  public static final Setting<Integer> TOPIC_PARTITIONS =
      Setting.ofInt(
          "offsets.topic.num.partitions",
          4,
          1,
          1000,
          "The partitions of the offsets topic, fixed when the first group creates it.");

  public static final Setting<Integer> TOPIC_SEGMENT_BYTES =
      Setting.ofInt(
          "offsets.topic.segment.bytes",
          16 << 20,
          8 << 20,
          1 << 30,
          "The segment size of the offsets topic. Smaller segments are compacted sooner, and so load faster.");

  private GroupSettings() {}

  static GroupLimits limits(Settings settings) {
    if (settings.get(MIN_SESSION_TIMEOUT_MS) > settings.get(MAX_SESSION_TIMEOUT_MS)) {
      throw new ConfigException(
          MIN_SESSION_TIMEOUT_MS + " must not be above " + MAX_SESSION_TIMEOUT_MS);
    }
    return new GroupLimits(
        settings.get(MIN_SESSION_TIMEOUT_MS),
        settings.get(MAX_SESSION_TIMEOUT_MS),
        settings.get(INITIAL_REBALANCE_DELAY_MS),
        settings.get(MAX_MEMBERS),
        settings.get(MAX_GROUPS),
        settings.get(MAX_METADATA_BYTES),
        TimeUnit.MINUTES.toMillis(settings.get(RETENTION_MINUTES)),
        settings.get(RETENTION_CHECK_INTERVAL_MS));
  }
}
