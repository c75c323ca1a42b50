package io.penstock.broker.share.state;

import io.penstock.broker.config.Setting;
import io.penstock.broker.config.Settings;
import io.penstock.broker.config.Values;
import io.penstock.broker.metadata.TopicInfo;
import io.penstock.broker.metadata.TopicSpec;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * The settings for delivering to share groups, with Kafka's ranges, and for storing their state.
 */
public final class ShareSettings {
  /** A default that each group may override, and the bounds of both. */
  record Bounded(Setting<Integer> usual, Setting<Integer> least, Setting<Integer> most) {
    Stream<Setting<?>> all() {
      return Stream.of(usual, least, most);
    }
  }

  private record Span(int usual, int min, int max) {}

  /**
   * A record has at most two ranges of 20 bytes for each of {@link ShareState#MAX_HELD_RECORDS}.
   */
  private static final int MAX_BATCH_BYTES = 1 << 20;

  static final Bounded LOCK_DURATION_MS =
      bounded(
          "record.lock.duration.ms",
          new Span(30_000, 1000, 3_600_000),
          new Span(15_000, 1000, 30_000),
          new Span(60_000, 30_000, 3_600_000),
          "How long a worker holds a record before it is delivered again.");

  static final Bounded DELIVERY_COUNT_LIMIT =
      bounded(
          "delivery.count.limit",
          new Span(5, 2, 10),
          new Span(2, 2, 5),
          new Span(10, 5, 25),
          "How often a record is delivered before the group gives it up.");

  static final Bounded MAX_RECORD_LOCKS =
      bounded(
          "partition.max.record.locks",
          new Span(2000, 100, 10_000),
          new Span(100, 100, 2000),
          new Span(4000, 2000, 10_000),
          "The most records of one partition that a group may have in flight.");

  /** The broker's defaults for {@link ShareRules}, and their bounds. */
  public static final List<Setting<?>> DELIVERY =
      Stream.of(LOCK_DURATION_MS, DELIVERY_COUNT_LIMIT, MAX_RECORD_LOCKS)
          .flatMap(Bounded::all)
          .toList();

  public static final Setting<Integer> MAX_SESSIONS =
      Setting.ofInt(
          "group.share.max.share.sessions",
          2000,
          1,
          Integer.MAX_VALUE,
          "The most share consumers that one broker serves by request, and the most that it serves through memory.");

  public static final Setting<Integer> MAX_STATES =
      Setting.ofInt(
          "share.coordinator.state.max.count",
          250_000,
          1,
          Integer.MAX_VALUE,
          "A partition of the share state topic that holds this many share-partitions refuses new ones.");

  public static final Setting<Integer> WRITE_TIMEOUT_MS =
      Setting.ofInt(
          "share.coordinator.write.timeout.ms",
          5000,
          1,
          Integer.MAX_VALUE,
          "How long an acknowledgement waits for the replicas of the share state topic.");

  public static final Setting<Integer> TOPIC_PARTITIONS =
      Setting.ofInt(
          "share.coordinator.state.topic.num.partitions",
          4,
          1,
          1000,
          "The partitions of the share state topic, fixed when the first share group creates it.");

  public static final Setting<Optional<Integer>> TOPIC_REPLICAS =
      Setting.optional(
          "share.coordinator.state.topic.replication.factor",
          text -> Values.parseInt(text, 1, Short.MAX_VALUE),
          "The replicas that the share state topic is created with. It always grows to as many as the offsets topic does.");

  public static final Setting<Optional<Integer>> TOPIC_MIN_IN_SYNC =
      Setting.optional(
          "share.coordinator.state.topic.min.isr",
          text -> Values.parseInt(text, 1, Short.MAX_VALUE),
          "The `min.insync.replicas` that the share state topic is created with. Unset, the broker's.");

  public static final Setting<Integer> TOPIC_SEGMENT_BYTES =
      Setting.ofInt(
          "share.coordinator.state.topic.segment.bytes",
          16 << 20,
          MAX_BATCH_BYTES,
          1 << 30,
          "The segment size of the share state topic. Smaller segments are compacted sooner, and so load faster.");

  public static final Setting<String> DEAD_LETTER_PREFIX =
      Setting.ofText(
          "errors.deadletterqueue.topic.name.prefix",
          "dlq.",
          "What the name of a share group's dead-letter topic must begin with.");

  public static final Setting<Boolean> CREATE_DEAD_LETTER_TOPICS =
      Setting.ofBoolean(
          "errors.deadletterqueue.auto.create.topics.enable",
          false,
          "Whether a share group's first dead letter creates its dead-letter topic.");

  /** The configs of a group that have no setting of the broker behind them. */
  public static final class Group {
    public static final Setting<String> RESET =
        Setting.ofText(
            "share.auto.offset.reset",
            "latest",
            "Where a share group begins in a partition: `earliest`, `latest` or `by_duration:PT1H`.");

    public static final Setting<String> ISOLATION =
        Setting.ofText(
            "share.isolation.level",
            "read_uncommitted",
            "With `read_committed`, a share group gets no record of an open or aborted transaction.");

    public static final Setting<Boolean> RENEW =
        Setting.ofBoolean(
            "share.renew.acknowledge.enable", true, "Whether a worker may renew its locks.");

    public static final Setting<String> DEAD_LETTER_TOPIC =
        Setting.ofText(
            "errors.deadletterqueue.topic.name",
            "",
            "The topic that gets a dead letter for each record that is rejected or given up.");

    public static final Setting<Boolean> COPY_DEAD_RECORDS =
        Setting.ofBoolean(
            "errors.deadletterqueue.copy.record.enable",
            false,
            "Whether a dead letter has the key and value of its record.");

    public static final List<Setting<?>> ALL =
        List.of(RESET, ISOLATION, RENEW, DEAD_LETTER_TOPIC, COPY_DEAD_RECORDS);

    private Group() {}
  }

  private ShareSettings() {}

  static TopicSpec topic(Settings settings) {
    Map<String, String> configs = new HashMap<>();
    configs.put("cleanup.policy", "compact");
    configs.put("compression.type", "producer");
    configs.put("segment.bytes", settings.get(TOPIC_SEGMENT_BYTES).toString());
    configs.put("max.message.bytes", Integer.toString(MAX_BATCH_BYTES));
    settings.get(TOPIC_MIN_IN_SYNC).ifPresent(n -> configs.put("min.insync.replicas", "" + n));
    return TopicSpec.of(
        TopicInfo.SHARE_STATE_TOPIC,
        settings.get(TOPIC_PARTITIONS),
        settings.get(TOPIC_REPLICAS).orElse(TopicSpec.DEFAULT),
        configs);
  }

  private static Bounded bounded(String name, Span usual, Span least, Span most, String doc) {
    String bound = "The %s that `group.share." + name + "` may be, here or for one group.";
    return new Bounded(
        setting(name, usual, doc),
        setting("min." + name, least, bound.replace("%s", "least")),
        setting("max." + name, most, bound.replace("%s", "most")));
  }

  private static Setting<Integer> setting(String name, Span span, String doc) {
    return Setting.ofInt("group.share." + name, span.usual(), span.min(), span.max(), doc);
  }
}
