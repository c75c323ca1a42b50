package io.penstock.broker.metadata;

import static org.apache.kafka.common.config.ConfigDef.Type.BOOLEAN;
import static org.apache.kafka.common.config.ConfigDef.Type.DOUBLE;
import static org.apache.kafka.common.config.ConfigDef.Type.INT;
import static org.apache.kafka.common.config.ConfigDef.Type.LIST;
import static org.apache.kafka.common.config.ConfigDef.Type.LONG;
import static org.apache.kafka.common.config.ConfigDef.Type.STRING;

import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.common.config.ConfigException;
import org.jspecify.annotations.Nullable;

/**
 * Every topic config that Kafka 4 knows. Those that mean nothing here are still checked and stored,
 * because Kafka Streams and MirrorMaker set them.
 */
public enum TopicSetting {
  CLEANUP_POLICY(
      "cleanup.policy",
      LIST,
      "delete",
      eachMatches("compact|delete", "compact, delete or both"),
      "Whether old records are deleted, compacted or both."),
  RETENTION_MS(
      "retention.ms", LONG, 604_800_000, atLeast(-1), "How long records are kept; -1 is for ever."),
  RETENTION_BYTES(
      "retention.bytes", LONG, -1, any(), "How much a partition keeps; -1 is no limit."),
  SEGMENT_BYTES("segment.bytes", INT, 1 << 30, atLeast(1024), "The size of a segment file."),
  SEGMENT_MS("segment.ms", LONG, 604_800_000, atLeast(1), "The age at which a segment is rolled."),
  INDEX_INTERVAL_BYTES("index.interval.bytes", INT, 4096, atLeast(0), null),
  FLUSH_MESSAGES(
      "flush.messages",
      LONG,
      Long.MAX_VALUE,
      atLeast(1),
      "How many records may wait for an fsync."),
  FLUSH_MS(
      "flush.ms", LONG, Long.MAX_VALUE, atLeast(0), "How long a record may wait for an fsync."),
  MAX_MESSAGE_BYTES("max.message.bytes", INT, 1_048_588, atLeast(0), "The largest batch."),
  MAX_DECOMPRESSED_MESSAGE_BYTES(
      "max.decompressed.message.bytes",
      INT,
      Integer.MAX_VALUE - 8,
      atLeast(1),
      "The largest record in a compressed batch, once decompressed."),
  MIN_INSYNC_REPLICAS(
      "min.insync.replicas",
      INT,
      1,
      atLeast(1),
      "The smallest in-sync set that commits records. Unset, it is 2 for a partition with three replicas or more."),
  DELETE_RETENTION_MS(
      "delete.retention.ms",
      LONG,
      86_400_000,
      atLeast(0),
      "How long compaction keeps a tombstone."),
  MIN_COMPACTION_LAG_MS(
      "min.compaction.lag.ms", LONG, 0, atLeast(0), "How long a record is safe from compaction."),
  MAX_COMPACTION_LAG_MS(
      "max.compaction.lag.ms",
      LONG,
      Long.MAX_VALUE,
      atLeast(1),
      "How long a record may wait for compaction."),
  MIN_CLEANABLE_DIRTY_RATIO(
      "min.cleanable.dirty.ratio",
      DOUBLE,
      0.5,
      between(0, 1),
      "The share of new records that starts a compaction."),
  TIMESTAMP_TYPE(
      "message.timestamp.type",
      STRING,
      "CreateTime",
      ConfigDef.ValidString.in("CreateTime", "LogAppendTime"),
      "Whose clock stamps a record."),
  TIMESTAMP_BEFORE_MAX_MS(
      "message.timestamp.before.max.ms",
      LONG,
      Long.MAX_VALUE,
      atLeast(0),
      "How far in the past a timestamp may be."),
  TIMESTAMP_AFTER_MAX_MS(
      "message.timestamp.after.max.ms",
      LONG,
      3_600_000,
      atLeast(0),
      "How far in the future a timestamp may be."),
  COMPRESSION_TYPE(
      "compression.type",
      STRING,
      "producer",
      ConfigDef.ValidString.in("uncompressed", "zstd", "lz4", "snappy", "gzip", "producer"),
      "The codec in which batches are stored; producer keeps them as they were sent."),
  GZIP_LEVEL(
      "compression.gzip.level", INT, -1, between(-1, 9), "The level for compression.type=gzip."),
  LZ4_LEVEL("compression.lz4.level", INT, 9, between(1, 17), "The level for compression.type=lz4."),
  ZSTD_LEVEL(
      "compression.zstd.level",
      INT,
      3,
      between(-131_072, 22),
      "The level for compression.type=zstd."),
  SEGMENT_JITTER_MS("segment.jitter.ms", LONG, 0, atLeast(0), null),
  SEGMENT_INDEX_BYTES("segment.index.bytes", INT, 10_485_760, atLeast(4), null),
  FILE_DELETE_DELAY_MS("file.delete.delay.ms", LONG, 60_000, atLeast(0), null),
  PREALLOCATE("preallocate", BOOLEAN, false, any(), null),
  UNCLEAN_LEADER_ELECTION("unclean.leader.election.enable", BOOLEAN, false, any(), null),
  LEADER_THROTTLED_REPLICAS(
      "leader.replication.throttled.replicas",
      LIST,
      "",
      throttledReplicas(),
      "The replicas, as PARTITION:BROKER or *, that keep to leader.replication.throttled.rate while they lead."),
  FOLLOWER_THROTTLED_REPLICAS(
      "follower.replication.throttled.replicas",
      LIST,
      "",
      throttledReplicas(),
      "The replicas, as PARTITION:BROKER or *, that keep to follower.replication.throttled.rate while out of sync."),
  REMOTE_STORAGE("remote.storage.enable", BOOLEAN, false, any(), null),
  LOCAL_RETENTION_MS("local.retention.ms", LONG, -2, atLeast(-2), null),
  LOCAL_RETENTION_BYTES("local.retention.bytes", LONG, -2, atLeast(-2), null),
  REMOTE_COPY_DISABLE("remote.log.copy.disable", BOOLEAN, false, any(), null),
  REMOTE_COPY_LAG_MS("remote.copy.lag.ms", LONG, 0, atLeast(-1), null),
  REMOTE_COPY_LAG_BYTES("remote.copy.lag.bytes", LONG, -1, atLeast(-1), null),
  REMOTE_DELETE_ON_DISABLE("remote.log.delete.on.disable", BOOLEAN, false, any(), null),
  DEAD_LETTER_QUEUE(
      "errors.deadletterqueue.group.enable",
      BOOLEAN,
      false,
      any(),
      "Whether share groups may write their dead letters here.");

  private static final Map<String, TopicSetting> BY_KEY =
      Arrays.stream(values())
          .collect(Collectors.toUnmodifiableMap(TopicSetting::key, setting -> setting));

  private final String key;
  private final ConfigDef.Type type;
  private final String defaultText;

  @SuppressWarnings("ImmutableEnumChecker") // Validators hold no state.
  private final ConfigDef.Validator validator;

  private final @Nullable String effect;

  TopicSetting(
      String key,
      ConfigDef.Type type,
      Object defaultValue,
      ConfigDef.Validator validator,
      @Nullable String effect) {
    this.key = key;
    this.type = type;
    this.defaultText = defaultValue.toString();
    this.validator = validator;
    this.effect = effect;
  }

  /** The setting with this key, or null. */
  public static @Nullable TopicSetting forKey(String key) {
    return BY_KEY.get(key);
  }

  public String key() {
    return key;
  }

  public ConfigDef.Type type() {
    return type;
  }

  /** The value when neither the topic nor the broker sets one. */
  public String defaultText() {
    return defaultText;
  }

  public boolean hasEffect() {
    return effect != null;
  }

  public String doc() {
    return effect == null ? "Accepted for compatibility with Kafka; has no effect." : effect;
  }

  /** The typed value, or a {@link ConfigException}. */
  Object parse(String text) {
    Object value = ConfigDef.parseType(key, text, type);
    validator.ensureValid(key, value);
    return value;
  }

  private static ConfigDef.Validator any() {
    return new ConfigDef.NonNullValidator();
  }

  private static ConfigDef.Validator atLeast(int min) {
    return ConfigDef.Range.atLeast(min);
  }

  private static ConfigDef.Validator between(int min, int max) {
    return ConfigDef.Range.between(min, max);
  }

  private static ConfigDef.Validator throttledReplicas() {
    return eachMatches("\\*|\\d+:\\d+", "* or a list of PARTITION:BROKER");
  }

  private static ConfigDef.Validator eachMatches(String regex, String expected) {
    return (name, value) -> {
      if (!((List<?>) value).stream().allMatch(item -> item.toString().matches(regex))) {
        throw new ConfigException(name, value, "Expected " + expected);
      }
    };
  }
}
