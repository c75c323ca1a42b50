package io.penstock.broker;

import io.penstock.broker.api.ApiSettings;
import io.penstock.broker.config.ConfigProviders;
import io.penstock.broker.config.NodeSettings;
import io.penstock.broker.config.Settings;
import io.penstock.broker.config.SettingsFile;
import io.penstock.broker.config.SettingsSchema;
import io.penstock.broker.config.Values;
import io.penstock.broker.group.GroupSettings;
import io.penstock.broker.metadata.ClusterSettings;
import io.penstock.broker.metadata.TopicDefaults;
import io.penstock.broker.metrics.MetricsSettings;
import io.penstock.broker.network.Listeners;
import io.penstock.broker.network.NetworkSettings;
import io.penstock.broker.onesided.OneSidedSettings;
import io.penstock.broker.partition.PartitionSettings;
import io.penstock.broker.security.OAuthSettings;
import io.penstock.broker.security.SecuritySettings;
import io.penstock.broker.share.state.ShareSettings;
import io.penstock.broker.transaction.TransactionSettings;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.kafka.common.config.ConfigException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Reads and checks a broker's settings. */
public final class BrokerSettings {
  private static final Logger LOG = LoggerFactory.getLogger(BrokerSettings.class);
  private static final String BOOTSTRAP_CONTROLLERS = "controller.quorum.bootstrap.servers";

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
              ShareSettings.class,
              TransactionSettings.class,
              OneSidedSettings.class,
              SecuritySettings.class,
              OAuthSettings.class,
              MetricsSettings.class,
              ConfigProviders.class));

  private BrokerSettings() {}

  /**
   * Settings from a map alone.
   *
   * @throws ConfigException for an unknown key or an invalid value
   */
  public static Settings of(Map<String, String> values) {
    return check(List.of(values));
  }

  /**
   * Settings from a file, then {@code PENSTOCK_} variables, then overrides; the later wins.
   *
   * @throws ConfigException if the file cannot be read, and for an unknown key or an invalid value
   */
  public static Settings load(
      Optional<Path> file, Map<String, String> overrides, Map<String, String> environment) {
    Map<String, String> fromFile = file.map(SettingsFile::read).orElse(Map.of());
    return check(List.of(fromFile, SCHEMA.fromEnvironment(environment), overrides));
  }

  private static Settings check(List<Map<String, String>> sources) {
    Settings settings = SCHEMA.check(sources, LOG::warn);
    if (settings.get(ClusterSettings.VOTERS).isEmpty()) {
      refuseOtherControllers(settings);
    }
    return settings;
  }

  /** A broker without voters founds a cluster of its own, which these two say was not meant. */
  private static void refuseOtherControllers(Settings settings) {
    String advice =
        ", but this broker would stand alone; name the cluster in %s=ID@HOST:PORT,..."
            .formatted(ClusterSettings.VOTERS);
    if ("broker".equalsIgnoreCase(settings.given().get("process.roles"))) {
      throw new ConfigException("process.roles=broker asks for other controllers" + advice);
    }
    String servers = settings.given().getOrDefault(BOOTSTRAP_CONTROLLERS, "");
    for (String server : Values.parseList(servers, text -> text)) {
      if (ownControllerAddresses(settings).noneMatch(server::equalsIgnoreCase)) {
        throw new ConfigException(BOOTSTRAP_CONTROLLERS + " names " + server + advice);
      }
    }
  }

  private static Stream<String> ownControllerAddresses(Settings settings) {
    List<String> names = settings.get(NetworkSettings.CONTROLLER_LISTENER_NAMES);
    return Stream.of(NetworkSettings.LISTENERS, NetworkSettings.ADVERTISED_LISTENERS)
        .flatMap(listeners -> settings.get(listeners).stream())
        .filter(listener -> names.contains(listener.name()))
        .map(Listeners.Address::hostPort)
        .flatMap(
            own -> Stream.of(own.toString(), "localhost:" + own.port(), "127.0.0.1:" + own.port()));
  }
}
