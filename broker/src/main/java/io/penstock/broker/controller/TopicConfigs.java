package io.penstock.broker.controller;

import io.penstock.broker.config.Values;
import io.penstock.broker.metadata.ClusterImage;
import io.penstock.broker.metadata.MetadataRecord;
import io.penstock.broker.metadata.TopicConfig;
import io.penstock.broker.metadata.TopicInfo;
import io.penstock.broker.metadata.TopicSetting;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import org.apache.kafka.clients.admin.AlterConfigOp;
import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.common.errors.InvalidConfigurationException;
import org.apache.kafka.common.errors.InvalidRequestException;
import org.jspecify.annotations.Nullable;

/** Alters a topic's configs. */
final class TopicConfigs {
  private static final int MAX_VALUE_CHARS = Short.MAX_VALUE;

  private TopicConfigs() {}

  static void check(Map<String, String> configs) {
    configs.forEach(
        (key, value) -> {
          if (value.length() > MAX_VALUE_CHARS) {
            throw new InvalidConfigurationException(
                "The value of " + key + " is longer than " + MAX_VALUE_CHARS + " characters");
          }
        });
    TopicConfig.validate(configs);
  }

  static Decision alter(ClusterImage image, Command.AlterConfigs command) {
    TopicInfo topic = Topics.named(image, command.topic());
    Map<String, String> configs = new TreeMap<>(command.replace() ? Map.of() : topic.configs());
    Set<String> seen = new HashSet<>();
    for (AlterConfigOp change : command.changes()) {
      String key = change.configEntry().name();
      if (!seen.add(key)) {
        throw new InvalidRequestException("Config " + key + " is changed twice");
      }
      if (change.opType() == AlterConfigOp.OpType.DELETE) {
        configs.remove(key);
      } else {
        configs.put(key, newValue(change, configs.get(key)));
      }
    }
    check(configs);
    return command.validateOnly() || configs.equals(topic.configs())
        ? Decision.nothing()
        : Decision.commit(new MetadataRecord.PutTopic(topic.id(), topic.name(), configs));
  }

  private static String newValue(AlterConfigOp change, @Nullable String old) {
    String key = change.configEntry().name();
    String value = change.configEntry().value();
    if (value == null) {
      throw new InvalidRequestException("Null value not supported for: " + key);
    }
    TopicSetting setting = TopicSetting.forKey(key);
    if (setting == null || change.opType() == AlterConfigOp.OpType.SET) {
      return value;
    }
    if (setting.type() != ConfigDef.Type.LIST) {
      throw new InvalidConfigurationException(
          "Can't " + change.opType() + " to " + key + " because it is not a list");
    }
    Set<String> items =
        new LinkedHashSet<>(
            Values.parseList(old == null ? setting.defaultText() : old, item -> item));
    List<String> changed = Values.parseList(value, item -> item);
    if (change.opType() == AlterConfigOp.OpType.APPEND) {
      items.addAll(changed);
    } else {
      changed.forEach(items::remove);
    }
    return String.join(",", items);
  }
}
