package io.penstock.broker.group;

import io.penstock.broker.config.Setting;
import io.penstock.broker.config.Settings;
import io.penstock.broker.share.state.ShareSettings;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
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
          "The shortest session timeout that a classic member may ask for.");

  public static final Setting<Integer> MAX_SESSION_TIMEOUT_MS =
      Setting.ofInt(
          "group.max.session.timeout.ms",
          1_800_000,
          1,
          MAX,
          "The longest session timeout that a classic member may ask for.");

  public static final Setting<Integer> INITIAL_REBALANCE_DELAY_MS =
      Setting.ofInt(
          "group.initial.rebalance.delay.ms",
          0,
          0,
          MAX,
          "How long an empty classic group waits for more members before it assigns partitions.");

  public static final Setting<Integer> MAX_MEMBERS =
      Setting.ofInt(
          "group.max.size", 10_000, 1, MAX, "The most members that one classic group may have.");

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

  /** Those of consumer, streams and share groups, which only Kafka's coordinator reads. */
  public static final List<Setting<?>> NEWER_PROTOCOLS =
      Stream.of(
              timing("consumer", 10_000, MAX),
              Stream.<Setting<?>>of(
                  Setting.ofList(
                      "group.consumer.assignors",
                      "uniform,range",
                      GroupSettings::assignor,
                      "The assignors that members of a consumer group may ask for. The first is the default."),
                  Setting.of(
                      "group.consumer.migration.policy",
                      "bidirectional",
                      oneOf("bidirectional", "upgrade", "downgrade", "disabled"),
                      "Whether a group with members may change protocol: `bidirectional`, `upgrade`, `downgrade` or `disabled`.")),
              timing("streams", 10_000, MAX),
              Stream.<Setting<?>>of(
                  Setting.ofInt(
                      "group.streams.initial.rebalance.delay.ms",
                      0,
                      0,
                      MAX,
                      "How long an empty streams group waits for more members before it assigns tasks."),
                  Setting.ofInt(
                      "group.streams.num.standby.replicas",
                      0,
                      0,
                      MAX,
                      "The standby replicas of each stateful task."),
                  Setting.ofInt(
                      "group.streams.max.standby.replicas",
                      2,
                      0,
                      MAX,
                      "The most standby replicas that one group may be given."),
                  Setting.ofList(
                      "group.streams.rack.aware.assignment.tags",
                      "",
                      tag -> tag,
                      "The client tags across whose values standby replicas are spread.")),
              timing("share", 200, 1000),
              Stream.<Setting<?>>of(
                  Setting.ofList(
                      "group.share.assignors",
                      "simple",
                      GroupSettings::shareAssignor,
                      "The assignor of share groups. There is only `simple`."),
                  Setting.ofInt(
                      "group.share.initialize.retry.interval.ms",
                      5000,
                      1,
                      MAX,
                      "How long a share group waits for the state of a new partition before it asks again.")))
          .<Setting<?>>flatMap(settings -> settings)
          .toList();

  private GroupSettings() {}

  /** Refuses settings that contradict each other now, rather than when the first group comes. */
  static void check(Settings settings) {
    if (settings.get(MIN_SESSION_TIMEOUT_MS) > settings.get(MAX_SESSION_TIMEOUT_MS)) {
      throw new ConfigException(
          MIN_SESSION_TIMEOUT_MS + " must not be above " + MAX_SESSION_TIMEOUT_MS);
    }
    if (forNewerProtocols().anyMatch(settings::isSet)) {
      try {
        var _ = GroupConfigs.forBroker(settings);
        var _ = GroupConfigs.forShares(settings);
      } catch (IllegalArgumentException e) {
        throw new ConfigException(e.getMessage());
      }
    }
  }

  /** What Kafka's coordinator takes, by the names that it shares with Penstock. */
  static Map<String, String> forKafka(Settings settings) {
    return Stream.concat(
            forNewerProtocols(),
            Stream.of(
                MIN_SESSION_TIMEOUT_MS,
                MAX_SESSION_TIMEOUT_MS,
                INITIAL_REBALANCE_DELAY_MS,
                MAX_MEMBERS,
                MAX_METADATA_BYTES,
                RETENTION_MINUTES,
                RETENTION_CHECK_INTERVAL_MS))
        .collect(Collectors.toMap(Setting::name, settings::text));
  }

  /** With those that share-partitions read, which Kafka's coordinator checks group configs by. */
  static Stream<Setting<?>> forNewerProtocols() {
    return Stream.of(NEWER_PROTOCOLS, ShareSettings.DELIVERY, List.of(ShareSettings.MAX_SESSIONS))
        .flatMap(List::stream);
  }

  private static Stream<Setting<?>> timing(String kind, int usualSize, int maxSize) {
    return Stream.of(
            bounded(
                kind,
                "session.timeout.ms",
                45_000,
                45_000,
                60_000,
                "How long a member of a %s group may be silent before it is removed."),
            bounded(
                kind,
                "heartbeat.interval.ms",
                5000,
                5000,
                15_000,
                "How often a member of a %s group sends a heartbeat, which is when it hears of a change."),
            bounded(
                kind,
                "assignment.interval.ms",
                1000,
                0,
                15_000,
                "The least time between two assignments of a %s group."),
            Stream.of(
                Setting.ofInt(
                    "group.%s.max.size".formatted(kind),
                    usualSize,
                    1,
                    maxSize,
                    "The most members that one %s group may have.".formatted(kind))))
        .flatMap(settings -> settings);
  }

  /** A default that each group may override, and the bounds of both. */
  private static Stream<Setting<Integer>> bounded(
      String kind, String name, int usual, int least, int most, String doc) {
    String prefix = "group." + kind + ".";
    int floor = Math.min(least, 1);
    return Stream.of(
        Setting.ofInt(prefix + name, usual, floor, MAX, doc.replace("%s", kind)),
        Setting.ofInt(
            prefix + "min." + name,
            least,
            floor,
            MAX,
            "The least that `%s` may be, here or for one group.".formatted(prefix + name)),
        Setting.ofInt(
            prefix + "max." + name,
            most,
            floor,
            MAX,
            "The most that `%s` may be, here or for one group.".formatted(prefix + name)));
  }

  /** Kafka's own may also be named by their classes. */
  private static String assignor(String text) {
    String builtIn = "org.apache.kafka.coordinator.group.assignor.";
    return List.of(builtIn + "UniformAssignor", builtIn + "RangeAssignor").contains(text)
        ? text
        : oneOf("uniform", "range").apply(text);
  }

  private static String shareAssignor(String text) {
    return text.equals("org.apache.kafka.coordinator.group.assignor.SimpleAssignor")
        ? text
        : oneOf("simple").apply(text);
  }

  private static Function<String, String> oneOf(String... choices) {
    return text -> {
      if (Stream.of(choices).noneMatch(text.toLowerCase(Locale.ROOT)::equals)) {
        throw new IllegalArgumentException("expected one of " + String.join(", ", choices));
      }
      return text;
    };
  }
}
