package io.penstock.broker.metadata;

import io.penstock.broker.config.Setting;
import io.penstock.broker.config.Setting.Scope;
import io.penstock.broker.config.SettingLayers;
import io.penstock.broker.config.Settings;
import io.penstock.broker.config.Values;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.common.config.ConfigException;
import org.apache.kafka.common.errors.InvalidConfigurationException;
import org.jspecify.annotations.Nullable;

/** A broker's defaults for topic configs, set under Kafka's names for them. */
public final class TopicDefaults {
  private static final long MINUTE_MS = 60_000;
  private static final long HOUR_MS = 60 * MINUTE_MS;

  /** Where several name one config, the first that is set wins. */
  private static final List<Synonym> SYNONYMS =
      List.of(
          synonym("log.cleanup.policy", TopicSetting.CLEANUP_POLICY),
          synonym("log.retention.ms", TopicSetting.RETENTION_MS),
          scaled("log.retention.minutes", TopicSetting.RETENTION_MS, MINUTE_MS),
          scaled("log.retention.hours", TopicSetting.RETENTION_MS, HOUR_MS),
          synonym("log.retention.bytes", TopicSetting.RETENTION_BYTES),
          synonym("log.segment.bytes", TopicSetting.SEGMENT_BYTES),
          synonym("log.roll.ms", TopicSetting.SEGMENT_MS),
          scaled("log.roll.hours", TopicSetting.SEGMENT_MS, HOUR_MS),
          synonym("log.flush.interval.messages", TopicSetting.FLUSH_MESSAGES),
          synonym("log.flush.interval.ms", TopicSetting.FLUSH_MS),
          synonym("log.flush.scheduler.interval.ms", TopicSetting.FLUSH_MS, Scope.FILE),
          synonym("message.max.bytes", TopicSetting.MAX_MESSAGE_BYTES),
          // The controller and the leaders must go by the same minimum.
          synonym("min.insync.replicas", TopicSetting.MIN_INSYNC_REPLICAS, Scope.CLUSTER),
          synonym("log.cleaner.delete.retention.ms", TopicSetting.DELETE_RETENTION_MS),
          synonym("log.cleaner.min.compaction.lag.ms", TopicSetting.MIN_COMPACTION_LAG_MS),
          synonym("log.cleaner.max.compaction.lag.ms", TopicSetting.MAX_COMPACTION_LAG_MS),
          synonym("log.cleaner.min.cleanable.ratio", TopicSetting.MIN_CLEANABLE_DIRTY_RATIO),
          synonym("log.message.timestamp.type", TopicSetting.TIMESTAMP_TYPE),
          synonym("log.message.timestamp.before.max.ms", TopicSetting.TIMESTAMP_BEFORE_MAX_MS),
          synonym("log.message.timestamp.after.max.ms", TopicSetting.TIMESTAMP_AFTER_MAX_MS),
          synonym("compression.type", TopicSetting.COMPRESSION_TYPE),
          synonym("compression.gzip.level", TopicSetting.GZIP_LEVEL),
          synonym("compression.lz4.level", TopicSetting.LZ4_LEVEL),
          synonym("compression.zstd.level", TopicSetting.ZSTD_LEVEL));

  /** The broker settings, each parsed to the text of its topic config. */
  public static final List<Setting<?>> SETTINGS =
      SYNONYMS.stream().<Setting<?>>map(Synonym::setting).toList();

  private record Synonym(Setting<String> setting, TopicSetting target) {}

  private final Map<String, String> values = new HashMap<>();
  private final SettingLayers layers;

  public TopicDefaults(Settings file) {
    this(new SettingLayers(file, Map.of(), Map.of()));
  }

  public TopicDefaults(SettingLayers layers) {
    this.layers = layers;
    Settings settings = layers.merged();
    for (Synonym synonym : SYNONYMS) {
      if (settings.isSet(synonym.setting())) {
        values.putIfAbsent(synonym.target().key(), settings.get(synonym.setting()));
      }
    }
  }

  /** The defaults of a broker under an image; these, unless its live settings have changed. */
  public TopicDefaults asOf(ClusterImage image, int brokerId) {
    SettingLayers current = image.settingsOf(brokerId, layers.file());
    return current.equals(layers) ? this : new TopicDefaults(current);
  }

  /** What these defaults were read from. */
  public SettingLayers layers() {
    return layers;
  }

  /** Refuses defaults that contradict each other, with an {@link InvalidConfigurationException}. */
  public void validate() {
    TopicConfig.validate(values);
  }

  /** The broker settings that give a config's default. The first that is set wins. */
  public static List<Setting<?>> settingsFor(TopicSetting config) {
    return SYNONYMS.stream()
        .filter(synonym -> synonym.target() == config)
        .<Setting<?>>map(Synonym::setting)
        .toList();
  }

  /** The config whose default a broker setting gives, if any. */
  public static Optional<TopicSetting> configOf(Setting<?> setting) {
    return SYNONYMS.stream()
        .filter(synonym -> synonym.setting().equals(setting))
        .map(Synonym::target)
        .findAny();
  }

  /** The type that Kafka gives one of {@link #SETTINGS}; null for any other setting. */
  public static ConfigDef.@Nullable Type typeOf(Setting<?> setting) {
    boolean scaled = setting.name().endsWith(".minutes") || setting.name().endsWith(".hours");
    return configOf(setting)
        .map(config -> scaled ? ConfigDef.Type.INT : config.type())
        .orElse(null);
  }

  /** The topic's own configs over these defaults. This parses, so keep the result. */
  public TopicConfig resolve(TopicInfo topic) {
    Map<String, String> merged = new HashMap<>(values);
    merged.putAll(topic.configs());
    merged.putIfAbsent(
        TopicSetting.MIN_INSYNC_REPLICAS.key(), builtIn(TopicSetting.MIN_INSYNC_REPLICAS, topic));
    return TopicConfig.of(merged);
  }

  /** The value for this topic where neither it nor the broker gives one. */
  public static String builtIn(TopicSetting setting, TopicInfo topic) {
    return setting == TopicSetting.MIN_INSYNC_REPLICAS && !topic.partitions().isEmpty()
        ? Integer.toString(topic.partitions().getFirst().minInSync(PartitionInfo.DEFAULT_MINIMUM))
        : setting.defaultText();
  }

  /** The broker's {@code min.insync.replicas}, or {@link PartitionInfo#DEFAULT_MINIMUM}. */
  public int minInSync() {
    return minInSync(values, PartitionInfo.DEFAULT_MINIMUM);
  }

  /** The topic's own {@code min.insync.replicas}, or else the broker's. */
  public static int minInSync(TopicInfo topic, int ofBroker) {
    return minInSync(topic.configs(), ofBroker);
  }

  /** The topic's own, or else the cluster's, or else that of the broker's file. */
  public static int minInSync(ClusterImage image, TopicInfo topic, int ofFile) {
    return minInSync(topic, minInSync(image.brokerConfigs(BrokerAdmin.EVERY_BROKER), ofFile));
  }

  private static int minInSync(Map<String, String> configs, int otherwise) {
    String text = configs.get(TopicSetting.MIN_INSYNC_REPLICAS.key());
    return text == null ? otherwise : (Integer) TopicSetting.MIN_INSYNC_REPLICAS.parse(text);
  }

  private static Synonym synonym(String name, TopicSetting target) {
    return synonym(name, target, Scope.LIVE);
  }

  private static Synonym synonym(String name, TopicSetting target, Scope scope) {
    String doc = "Default " + target.key() + ". " + target.doc();
    return new Synonym(
        Setting.of(name, target.defaultText(), text -> checked(target, text), doc).in(scope),
        target);
  }

  private static Synonym scaled(String name, TopicSetting target, long unitMs) {
    String defaultText = Long.toString(Long.parseLong(target.defaultText()) / unitMs);
    Function<String, String> parser =
        text -> {
          long count = Values.parseLong(text, -1, Integer.MAX_VALUE);
          return checked(target, Long.toString(count < 0 ? -1 : count * unitMs));
        };
    String doc = "Default " + target.key() + ", unless it is also set in a smaller unit.";
    return new Synonym(Setting.of(name, defaultText, parser, doc), target);
  }

  private static String checked(TopicSetting target, String text) {
    try {
      String value = ConfigDef.convertToString(target.parse(text), target.type());
      TopicConfig.validate(Map.of(target.key(), value));
      return value;
    } catch (ConfigException | InvalidConfigurationException e) {
      throw new IllegalArgumentException(e.getMessage(), e);
    }
  }
}
