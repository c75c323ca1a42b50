package io.penstock.broker.group;

import io.penstock.broker.config.Settings;
import org.apache.kafka.common.config.AbstractConfig;
import org.apache.kafka.coordinator.group.GroupCoordinatorConfig;

/** Settings in the form that Kafka's coordinator takes. */
final class GroupConfigs {
  private GroupConfigs() {}

  static GroupCoordinatorConfig forBroker(Settings settings) {
    return new GroupCoordinatorConfig(
        new AbstractConfig(
            GroupCoordinatorConfig.CONFIG_DEF, GroupSettings.forKafka(settings), false));
  }
}
