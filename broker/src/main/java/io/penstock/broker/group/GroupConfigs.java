package io.penstock.broker.group;

import io.penstock.broker.config.Setting;
import io.penstock.broker.config.Settings;
import io.penstock.broker.config.Values;
import io.penstock.broker.metadata.GroupAdmin;
import io.penstock.broker.share.state.ShareSettings;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.clients.admin.AlterConfigOp;
import org.apache.kafka.common.config.AbstractConfig;
import org.apache.kafka.common.config.ConfigException;
import org.apache.kafka.common.errors.InvalidConfigurationException;
import org.apache.kafka.common.errors.InvalidRequestException;
import org.apache.kafka.coordinator.group.GroupConfig;
import org.apache.kafka.coordinator.group.GroupCoordinatorConfig;
import org.apache.kafka.coordinator.group.modern.share.ShareGroupConfig;

/**
 * The configs of single groups. Each overrides the broker's setting of the same name after {@code
 * group.}, within the broker's bounds, if there is one.
 */
public final class GroupConfigs {
  private static final String PREFIX = "group.";
  private static final int MAX_TEXT_CHARS = 1000;
  private static final String LIST_CONFIG = "streams.rack.aware.assignment.tags";
  private static final List<String> NAMES =
      List.of(
          "consumer.assignment.interval.ms",
          "consumer.heartbeat.interval.ms",
          "consumer.session.timeout.ms",
          "errors.deadletterqueue.copy.record.enable",
          "errors.deadletterqueue.topic.name",
          "share.assignment.interval.ms",
          "share.auto.offset.reset",
          "share.delivery.count.limit",
          "share.heartbeat.interval.ms",
          "share.isolation.level",
          "share.partition.max.record.locks",
          "share.record.lock.duration.ms",
          "share.renew.acknowledge.enable",
          "share.session.timeout.ms",
          "streams.assignment.interval.ms",
          "streams.heartbeat.interval.ms",
          "streams.initial.rebalance.delay.ms",
          "streams.num.standby.replicas",
          LIST_CONFIG,
          "streams.session.timeout.ms");

  private final Settings settings;
  private final GroupAdmin metadata;

  public GroupConfigs(Settings settings, GroupAdmin metadata) {
    this.settings = settings;
    this.metadata = metadata;
  }

  /** Each config's name, with the setting that holds its default. */
  public static Map<String, Setting<?>> defaults() {
    Map<String, Setting<?>> defaults = new TreeMap<>();
    for (Setting<?> setting : GroupSettings.forNewerProtocols().toList()) {
      String name = setting.name().substring(PREFIX.length());
      if (NAMES.contains(name)) {
        defaults.put(name, setting);
      }
    }
    ShareSettings.Group.ALL.forEach(config -> defaults.put(config.name(), config));
    return defaults;
  }

  /**
   * Changes a group's configs, starting from none if {@code replace} is set. The group need not
   * exist, and its configs outlast it.
   */
  public CompletableFuture<Void> alter(
      String groupId, boolean replace, List<AlterConfigOp> changes, boolean validateOnly) {
    if (groupId.isEmpty() || groupId.length() > MAX_TEXT_CHARS) {
      throw new InvalidRequestException(
          "A group with configs has a name of 1 to " + MAX_TEXT_CHARS + " characters");
    }
    GroupRequests.requireSecondLevel(metadata.image(), "Group configs");
    Map<String, String> old = metadata.image().groupConfigs().getOrDefault(groupId, Map.of());
    Map<String, String> set = new HashMap<>();
    List<String> unset = new ArrayList<>(replace ? NAMES : List.of());
    for (AlterConfigOp change : changes) {
      String name = change.configEntry().name();
      if (!NAMES.contains(name)) {
        throw new InvalidConfigurationException(
            "Unknown group config " + name + "; there are " + String.join(", ", NAMES));
      } else if (change.opType() == AlterConfigOp.OpType.DELETE) {
        unset.add(name);
      } else {
        set.put(
            name,
            newValue(
                change,
                old.getOrDefault(
                    name, settings.text(Objects.requireNonNull(defaults().get(name))))));
      }
    }
    Map<String, String> result = new HashMap<>(old);
    unset.forEach(result::remove);
    result.putAll(set);
    try {
      GroupConfig.validate(result, forBroker(settings), forShares(settings));
    } catch (ConfigException e) {
      throw new InvalidConfigurationException(e.getMessage());
    }
    return validateOnly
        ? CompletableFuture.completedFuture(null)
        : metadata.alterGroupConfigs(groupId, set, unset);
  }

  static GroupCoordinatorConfig forBroker(Settings settings) {
    return new GroupCoordinatorConfig(
        new AbstractConfig(
            GroupCoordinatorConfig.CONFIG_DEF, GroupSettings.forKafka(settings), false));
  }

  static ShareGroupConfig forShares(Settings settings) {
    return ShareGroupConfig.fromProps(GroupSettings.forKafka(settings));
  }

  private static String newValue(AlterConfigOp change, String old) {
    String name = change.configEntry().name();
    String value = change.configEntry().value();
    if (change.opType() != AlterConfigOp.OpType.SET) {
      if (!name.equals(LIST_CONFIG)) {
        throw new InvalidConfigurationException(
            "Can't " + change.opType() + " to " + name + " because it is not a list");
      }
      Set<String> items = new LinkedHashSet<>(Values.parseList(old, item -> item));
      Values.parseList(value, item -> item)
          .forEach(change.opType() == AlterConfigOp.OpType.APPEND ? items::add : items::remove);
      value = String.join(",", items);
    }
    if (value.length() > MAX_TEXT_CHARS) {
      throw new InvalidConfigurationException(
          "The value of " + name + " is longer than " + MAX_TEXT_CHARS + " characters");
    }
    return value;
  }
}
