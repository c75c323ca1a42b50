package io.penstock.broker.metadata;

import static java.util.Objects.requireNonNull;

import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.common.config.ConfigException;
import org.apache.kafka.common.errors.InvalidConfigurationException;
import org.apache.kafka.common.record.TimestampType;
import org.jspecify.annotations.Nullable;

/** The value of every config of one topic: its own, else the broker's default, else Kafka's. */
public final class TopicConfig {
  private final Map<TopicSetting, Object> values = new EnumMap<>(TopicSetting.class);

  private TopicConfig(Map<String, String> given) {
    for (TopicSetting setting : TopicSetting.values()) {
      values.put(setting, setting.parse(given.getOrDefault(setting.key(), setting.defaultText())));
    }
  }

  /** The given values over Kafka's defaults. Keys that this version doesn't know are ignored. */
  public static TopicConfig of(Map<String, String> given) {
    return new TopicConfig(given);
  }

  /** Refuses unknown keys and bad values with an {@link InvalidConfigurationException}. */
  public static void validate(Map<String, String> configs) {
    configs.forEach(
        (key, text) -> {
          if (TopicSetting.forKey(key) == null) {
            throw new InvalidConfigurationException("Unknown topic config name: " + key);
          }
          if (text == null) {
            throw new InvalidConfigurationException(
                "Null value not supported for topic configs: " + key);
          }
        });
    TopicConfig config;
    try {
      config = of(configs);
    } catch (ConfigException e) {
      throw new InvalidConfigurationException(e.getMessage(), e);
    }
    if (config.minCompactionLagMs() > config.maxCompactionLagMs()) {
      throw new InvalidConfigurationException(
          "min.compaction.lag.ms must not exceed max.compaction.lag.ms");
    }
    // These two are not left to the settings' own validators, which must accept what is stored.
    if (config.value(TopicSetting.GZIP_LEVEL).equals(0)) {
      throw new InvalidConfigurationException(
          "compression.gzip.level must be from 1 to 9, or -1 for the default");
    }
    for (TopicSetting throttled :
        List.of(TopicSetting.LEADER_THROTTLED_REPLICAS, TopicSetting.FOLLOWER_THROTTLED_REPLICAS)) {
      if (config.text(throttled).contains("*") && !config.text(throttled).equals("*")) {
        throw new InvalidConfigurationException("In " + throttled.key() + ", * must stand alone");
      }
    }
    if ((Boolean) config.value(TopicSetting.UNCLEAN_LEADER_ELECTION)) {
      throw new InvalidConfigurationException(
          "Penstock gives up records only on request, by an unclean election; leave"
              + " unclean.leader.election.enable false");
    }
    if ((Boolean) config.value(TopicSetting.REMOTE_STORAGE)) {
      throw new InvalidConfigurationException(
          "Penstock has no tiered storage; leave remote.storage.enable false");
    }
  }

  /** The value as DescribeConfigs reports it. */
  public String text(TopicSetting setting) {
    return ConfigDef.convertToString(value(setting), setting.type());
  }

  /** Whether retention deletes old segments. */
  public boolean deletes() {
    return ((List<?>) value(TopicSetting.CLEANUP_POLICY)).contains("delete");
  }

  public boolean compacts() {
    return ((List<?>) value(TopicSetting.CLEANUP_POLICY)).contains("compact");
  }

  /** Negative for no limit. */
  public long retentionMs() {
    return (Long) value(TopicSetting.RETENTION_MS);
  }

  /** Negative for no limit. */
  public long retentionBytes() {
    return (Long) value(TopicSetting.RETENTION_BYTES);
  }

  public int segmentBytes() {
    return (Integer) value(TopicSetting.SEGMENT_BYTES);
  }

  public long segmentMs() {
    return (Long) value(TopicSetting.SEGMENT_MS);
  }

  public long flushMessages() {
    return (Long) value(TopicSetting.FLUSH_MESSAGES);
  }

  public long flushMs() {
    return (Long) value(TopicSetting.FLUSH_MS);
  }

  public int maxDecompressedMessageBytes() {
    return (Integer) value(TopicSetting.MAX_DECOMPRESSED_MESSAGE_BYTES);
  }

  public int maxMessageBytes() {
    return (Integer) value(TopicSetting.MAX_MESSAGE_BYTES);
  }

  public long deleteRetentionMs() {
    return (Long) value(TopicSetting.DELETE_RETENTION_MS);
  }

  public long minCompactionLagMs() {
    return (Long) value(TopicSetting.MIN_COMPACTION_LAG_MS);
  }

  public long maxCompactionLagMs() {
    return (Long) value(TopicSetting.MAX_COMPACTION_LAG_MS);
  }

  public double minCleanableDirtyRatio() {
    return (Double) value(TopicSetting.MIN_CLEANABLE_DIRTY_RATIO);
  }

  public TimestampType timestampType() {
    return TimestampType.forName((String) value(TopicSetting.TIMESTAMP_TYPE));
  }

  public long timestampBeforeMaxMs() {
    return (Long) value(TopicSetting.TIMESTAMP_BEFORE_MAX_MS);
  }

  public long timestampAfterMaxMs() {
    return (Long) value(TopicSetting.TIMESTAMP_AFTER_MAX_MS);
  }

  private Object value(TopicSetting setting) {
    return requireNonNull(values.get(setting));
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof TopicConfig config && values.equals(config.values);
  }

  @Override
  public int hashCode() {
    return values.hashCode();
  }
}
