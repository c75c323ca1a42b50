package io.penstock.broker.api;

import io.penstock.broker.config.Setting;
import io.penstock.broker.config.Settings;
import io.penstock.broker.config.SettingsSchema;
import io.penstock.broker.group.GroupConfigs;
import io.penstock.broker.metadata.TopicConfig;
import io.penstock.broker.metadata.TopicDefaults;
import io.penstock.broker.metadata.TopicInfo;
import io.penstock.broker.metadata.TopicSetting;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.kafka.common.message.DescribeConfigsResponseData.DescribeConfigsResourceResult;
import org.apache.kafka.common.message.DescribeConfigsResponseData.DescribeConfigsSynonym;
import org.apache.kafka.common.requests.DescribeConfigsResponse.ConfigSource;
import org.apache.kafka.common.requests.DescribeConfigsResponse.ConfigType;
import org.jspecify.annotations.Nullable;

/** Every config of a topic, group or broker, with its value and where that came from. */
final class ConfigDescriptions {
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
      defaults
          .source(setting)
          .map(name -> source(name, defaults.text(setting), ConfigSource.STATIC_BROKER_CONFIG))
          .ifPresent(sources::add);
      sources.add(
          source(
              setting.key(), TopicDefaults.builtIn(setting, topic), ConfigSource.DEFAULT_CONFIG));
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

  static List<DescribeConfigsResourceResult> ofBroker(SettingsSchema schema, Settings settings) {
    List<DescribeConfigsResourceResult> results = new ArrayList<>();
    for (Setting<?> setting : schema.all()) {
      List<DescribeConfigsSynonym> sources = new ArrayList<>();
      if (settings.isSet(setting)) {
        String shown = setting.isSecret() ? null : settings.text(setting);
        sources.add(source(setting.name(), shown, ConfigSource.STATIC_BROKER_CONFIG));
      }
      sources.add(source(setting.name(), setting.defaultText(), ConfigSource.DEFAULT_CONFIG));
      results.add(
          describe(setting.name(), sources, setting.doc())
              .setValue(setting.isSecret() ? null : settings.text(setting))
              .setIsSensitive(setting.isSecret())
              .setReadOnly(true)
              .setConfigType(typeOf(setting, settings).id()));
    }
    return results;
  }

  private static ConfigType typeOf(Setting<?> setting, Settings settings) {
    if (setting.isSecret()) {
      return ConfigType.PASSWORD;
    }
    return switch (settings.get(setting)) {
      case Boolean _ -> ConfigType.BOOLEAN;
      case Integer _ -> ConfigType.INT;
      case Long _ -> ConfigType.LONG;
      case List<?> _ -> ConfigType.LIST;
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
