package io.penstock.broker.controller;

import io.penstock.broker.metadata.ClusterImage;
import io.penstock.broker.metadata.MetadataRecord;
import java.util.Map;
import java.util.TreeMap;
import org.apache.kafka.common.errors.PolicyViolationException;

/** Keeps groups' configs. The broker that was asked has checked them against its bounds. */
final class GroupRules {
  private static final int MAX_GROUPS = 20_000;

  private GroupRules() {}

  static Decision alterConfigs(ClusterImage image, Command.AlterGroupConfigs command) {
    Map<String, String> old = image.groupConfigs().getOrDefault(command.groupId(), Map.of());
    Map<String, String> configs = new TreeMap<>(old);
    command.unset().forEach(configs::remove);
    configs.putAll(command.set());
    if (configs.equals(old)) {
      return Decision.nothing();
    } else if (old.isEmpty() && image.groupConfigs().size() >= MAX_GROUPS) {
      throw new PolicyViolationException(
          "The cluster has its limit of " + MAX_GROUPS + " groups with configs of their own");
    }
    return Decision.commit(new MetadataRecord.PutGroupConfigs(command.groupId(), configs));
  }
}
