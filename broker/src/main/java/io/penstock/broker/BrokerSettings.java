package io.penstock.broker;

import io.penstock.broker.api.ApiSettings;
import io.penstock.broker.config.NodeSettings;
import io.penstock.broker.config.Settings;
import io.penstock.broker.config.SettingsFile;
import io.penstock.broker.config.SettingsSchema;
import io.penstock.broker.group.GroupSettings;
import io.penstock.broker.metadata.ClusterSettings;
import io.penstock.broker.metadata.TopicDefaults;
import io.penstock.broker.metrics.MetricsSettings;
import io.penstock.broker.network.NetworkSettings;
import io.penstock.broker.onesided.OneSidedSettings;
import io.penstock.broker.partition.PartitionSettings;
import io.penstock.broker.security.SecuritySettings;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Reads and checks a broker's settings. */
public final class BrokerSettings {
  private static final Logger LOG = LoggerFactory.getLogger(BrokerSettings.class);

  /** Every setting of a broker. */
  public static final SettingsSchema SCHEMA =
      new SettingsSchema(
          List.of(
              NodeSettings.class,
              NetworkSettings.class,
              ApiSettings.class,
              ClusterSettings.class,
              TopicDefaults.class,
              PartitionSettings.class,
              GroupSettings.class,
              OneSidedSettings.class,
              SecuritySettings.class,
              MetricsSettings.class));

  private BrokerSettings() {}

  /**
   * Settings from a map alone.
   *
   * @throws org.apache.kafka.common.config.ConfigException for an unknown key or an invalid value
   */
  public static Settings of(Map<String, String> values) {
    return SCHEMA.check(List.of(values), LOG::warn);
  }

  /**
   * Settings from a file, then {@code PENSTOCK_} variables, then overrides; the later wins.
   *
   * @throws org.apache.kafka.common.config.ConfigException if the file cannot be read, and for an
   *     unknown key or an invalid value
   */
  public static Settings load(
      Optional<Path> file, Map<String, String> overrides, Map<String, String> environment) {
    Map<String, String> fromFile = file.map(SettingsFile::read).orElse(Map.of());
    return SCHEMA.check(
        List.of(fromFile, SCHEMA.fromEnvironment(environment), overrides), LOG::warn);
  }
}
