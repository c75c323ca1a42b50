package io.penstock.broker.api;

import io.penstock.broker.config.Setting;
import io.penstock.broker.config.SettingLayers;
import io.penstock.broker.config.Settings;
import io.penstock.broker.group.GroupConfigs;
import io.penstock.broker.live.KafkaTuning;
import io.penstock.broker.live.LiveSettings;
import io.penstock.broker.metadata.TopicConfig;
import io.penstock.broker.metadata.TopicDefaults;
import io.penstock.broker.metadata.TopicInfo;
import io.penstock.broker.metadata.TopicSetting;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.common.message.DescribeConfigsResponseData.DescribeConfigsResourceResult;
import org.apache.kafka.common.message.DescribeConfigsResponseData.DescribeConfigsSynonym;
import org.apache.kafka.common.requests.DescribeConfigsResponse.ConfigSource;
import org.apache.kafka.common.requests.DescribeConfigsResponse.ConfigType;
import org.jspecify.annotations.Nullable;

/** Every config of a topic, group or broker, with its value and where that came from. */
final class ConfigDescriptions {
  /** Kafka's types, where what a setting is parsed to here doesn't tell. */
  private static final Map<String, ConfigType> KAFKA_TYPES =
      Map.ofEntries(
          Map.entry("authorizer.class.name", ConfigType.STRING),
          Map.entry("listener.security.protocol.map", ConfigType.STRING),
          Map.entry("max.connections.per.ip.overrides", ConfigType.STRING),
          Map.entry("log.dirs", ConfigType.LIST),
          Map.entry("ssl.cipher.suites", ConfigType.LIST),
          Map.entry("ssl.enabled.protocols", ConfigType.LIST),
          Map.entry("default.replication.factor", ConfigType.INT),
          Map.entry("log.flush.offset.checkpoint.interval.ms", ConfigType.INT),
          Map.entry("num.recovery.threads.per.data.dir", ConfigType.INT),
          Map.entry("producer.id.expiration.ms", ConfigType.INT),
          Map.entry("transaction.state.log.min.isr", ConfigType.INT),
          Map.entry("leader.imbalance.check.interval.seconds", ConfigType.LONG),
          Map.entry("offsets.topic.replication.factor", ConfigType.SHORT),
          Map.entry("share.coordinator.state.topic.min.isr", ConfigType.SHORT),
          Map.entry("share.coordinator.state.topic.replication.factor", ConfigType.SHORT),
          Map.entry("transaction.state.log.replication.factor", ConfigType.SHORT));

  private ConfigDescriptions() {}

  static List<DescribeConfigsResourceResult> ofTopic(TopicInfo topic, TopicDefaults defaults) {
    TopicConfig config = defaults.resolve(topic);
    List<DescribeConfigsResourceResult> results = new ArrayList<>();
    for (TopicSetting setting : TopicSetting.values()) {
      List<DescribeConfigsSynonym> sources = new ArrayList<>();
      String own = topic.configs().get(setting.key());
      if (own != null) {
        sources.add(source(setting.key(), own, ConfigSource.TOPIC_CONFIG));
      }
      List<Setting<?>> ofBroker = TopicDefaults.settingsFor(setting);
      sources.addAll(
          given(ofBroker.stream().map(Setting::name).toList(), defaults.layers(), false));
      String name = ofBroker.isEmpty() ? setting.key() : ofBroker.getFirst().name();
      sources.add(source(name, TopicDefaults.builtIn(setting, topic), ConfigSource.DEFAULT_CONFIG));
      results.add(
          describe(setting.key(), sources, setting.doc())
              .setValue(config.text(setting))
              .setConfigType(ConfigType.valueOf(setting.type().name()).id()));
    }
    return results;
  }

  static List<DescribeConfigsResourceResult> ofGroup(Map<String, String> own, Settings settings) {
    List<DescribeConfigsResourceResult> results = new ArrayList<>();
    GroupConfigs.defaults()
        .forEach(
            (name, setting) -> {
              List<DescribeConfigsSynonym> sources = new ArrayList<>();
              if (own.containsKey(name)) {
                sources.add(source(name, own.get(name), ConfigSource.GROUP_CONFIG));
              }
              if (settings.isSet(setting)) {
                sources.add(
                    source(
                        setting.name(), settings.text(setting), ConfigSource.STATIC_BROKER_CONFIG));
              }
              sources.add(
                  source(setting.name(), setting.defaultText(), ConfigSource.DEFAULT_CONFIG));
              results.add(
                  describe(name, sources, setting.doc())
                      .setValue(sources.getFirst().value())
                      .setConfigType(typeOf(setting, settings).id()));
            });
    return results;
  }

  /** Every setting of a broker, and each that was given for one of its listeners. */
  static List<DescribeConfigsResourceResult> ofBroker(LiveSettings live) {
    SettingLayers layers = live.layers();
    Set<String> keys = new LinkedHashSet<>();
    live.served().forEach(setting -> keys.add(setting.name()));
    keys.addAll(layers.merged().given().keySet());
    return ofSettings(keys, live, layers, true);
  }

  /** Only what was set live for the whole cluster. */
  static List<DescribeConfigsResourceResult> ofCluster(LiveSettings live) {
    SettingLayers layers = live.layers();
    var alone = new SettingLayers(Settings.of(Map.of()), layers.cluster(), Map.of());
    return ofSettings(new TreeSet<>(layers.cluster().keySet()), live, alone, false);
  }

  static List<DescribeConfigsResourceResult> ofLoggers(Map<String, String> levels) {
    List<DescribeConfigsResourceResult> results = new ArrayList<>();
    levels.forEach(
        (logger, level) ->
            results.add(
                new DescribeConfigsResourceResult()
                    .setName(logger)
                    .setValue(level)
                    .setConfigSource(ConfigSource.DYNAMIC_BROKER_LOGGER_CONFIG.id())));
    return results;
  }

  private static List<DescribeConfigsResourceResult> ofSettings(
      Set<String> keys, LiveSettings live, SettingLayers layers, boolean withDefaults) {
    List<DescribeConfigsResourceResult> results = new ArrayList<>();
    Settings merged = layers.merged();
    for (String key : keys) {
      Setting<?> setting = live.find(key);
      if (setting == null) {
        continue; // It is ignored or belongs to a provider, and nothing says that it is no secret.
      }
      boolean secret = setting.isSecret();
      List<DescribeConfigsSynonym> sources = given(synonymsOf(key, setting), layers, secret);
      if (withDefaults) {
        String shown = secret ? null : setting.defaultText();
        sources.add(source(setting.name(), shown, ConfigSource.DEFAULT_CONFIG));
      }
      results.add(
          describe(key, sources, setting.doc())
              .setValue(secret ? null : valueOf(key, setting, merged))
              .setIsSensitive(secret)
              .setReadOnly(setting.scope() == Setting.Scope.FILE)
              .setConfigType(typeOf(setting, merged).id()));
    }
    return results;
  }

  /** A key, and then those whose value holds while it has none. */
  private static List<String> synonymsOf(String key, Setting<?> setting) {
    if (!key.equals(setting.name())) {
      return List.of(key, setting.name());
    }
    return TopicDefaults.configOf(setting)
        .map(TopicDefaults::settingsFor)
        .orElse(List.of(setting))
        .stream()
        .map(Setting::name)
        .dropWhile(name -> !name.equals(key))
        .toList();
  }

  /** A topic default that comes from a setting in larger units has no value, as in Kafka. */
  private static @Nullable String valueOf(String key, Setting<?> setting, Settings merged) {
    Map<String, String> given = merged.given();
    boolean fromAnother = synonymsOf(key, setting).stream().anyMatch(given::containsKey);
    return given.getOrDefault(key, fromAnother ? null : setting.defaultText());
  }

  /** The values that were given under these names, from the one that wins on. */
  private static List<DescribeConfigsSynonym> given(
      List<String> names, SettingLayers layers, boolean secret) {
    List<DescribeConfigsSynonym> sources = new ArrayList<>();
    for (var layer :
        List.<Map.Entry<ConfigSource, Map<String, String>>>of(
            Map.entry(ConfigSource.DYNAMIC_BROKER_CONFIG, layers.own()),
            Map.entry(ConfigSource.DYNAMIC_DEFAULT_BROKER_CONFIG, layers.cluster()),
            Map.entry(ConfigSource.STATIC_BROKER_CONFIG, layers.file().given()))) {
      for (String name : names) {
        String text = layer.getValue().get(name);
        if (text != null) {
          sources.add(source(name, secret ? null : text, layer.getKey()));
        }
      }
    }
    return sources;
  }

  private static ConfigType typeOf(Setting<?> setting, Settings settings) {
    ConfigDef.Type ofTopics = TopicDefaults.typeOf(setting);
    if (ofTopics != null) {
      return ConfigType.valueOf(ofTopics.name());
    } else if (setting.isSecret()) {
      return ConfigType.PASSWORD;
    } else if (KAFKA_TYPES.containsKey(setting.name())) {
      return KAFKA_TYPES.get(setting.name());
    }
    // A file's value for one of those was ignored, and so never checked.
    boolean unchecked = KafkaTuning.find(setting.name()) != null;
    Object value = (unchecked ? Settings.of(Map.of()) : settings).get(setting);
    return switch (value instanceof Optional<?> some && some.isPresent() ? some.get() : value) {
      case Boolean _ -> ConfigType.BOOLEAN;
      case Integer _ -> ConfigType.INT;
      case Long _ -> ConfigType.LONG;
      case Double _ -> ConfigType.DOUBLE;
      case List<?> _, Map<?, ?> _ -> ConfigType.LIST;
      default -> ConfigType.STRING;
    };
  }

  private static DescribeConfigsResourceResult describe(
      String name, List<DescribeConfigsSynonym> sources, String doc) {
    return new DescribeConfigsResourceResult()
        .setName(name)
        .setConfigSource(sources.getFirst().source())
        .setSynonyms(sources)
        .setDocumentation(doc);
  }

  private static DescribeConfigsSynonym source(
      String name, @Nullable String value, ConfigSource source) {
    return new DescribeConfigsSynonym().setName(name).setValue(value).setSource(source.id());
  }
}
