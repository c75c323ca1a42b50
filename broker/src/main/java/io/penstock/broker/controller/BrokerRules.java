package io.penstock.broker.controller;

import io.penstock.broker.metadata.ClusterImage;
import io.penstock.broker.metadata.MetadataRecord;
import java.util.Map;
import java.util.TreeMap;

/** Keeps the settings that change live. The broker that was asked has checked them. */
final class BrokerRules {
  private BrokerRules() {}

  static Decision alterConfigs(ClusterImage image, Command.AlterBrokerConfigs command) {
    Map<String, String> old = image.brokerConfigs(command.brokerId());
    Map<String, String> configs = new TreeMap<>(old);
    command.unset().forEach(configs::remove);
    configs.putAll(command.set());
    return configs.equals(old)
        ? Decision.nothing()
        : Decision.commit(new MetadataRecord.PutBrokerConfigs(command.brokerId(), configs));
  }
}
