package io.penstock.operations.config;

import io.penstock.operations.ClusterQueries;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ExecutionException;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.AlterConfigOp;
import org.apache.kafka.clients.admin.ConfigEntry.ConfigSource;
import org.apache.kafka.common.Node;
import org.apache.kafka.common.config.ConfigResource;
import org.jspecify.annotations.Nullable;

/**
 * One setting of a broker, or of the whole cluster.
 *
 * @param broker null for the whole cluster
 * @param source {@code broker} or {@code cluster} if it was set live, {@code file} or {@code
 *     default}
 * @param value null for a secret
 */
public record BrokerConfig(
    @Nullable Integer broker, String key, String source, @Nullable String value) {

  /** What was set live: for the cluster, and then for this broker or for each that runs. */
  public static List<BrokerConfig> live(Admin admin, @Nullable Integer broker)
      throws ExecutionException, InterruptedException {
    List<BrokerConfig> configs = new ArrayList<>(of(admin, null));
    all(admin, broker).stream()
        .filter(config -> config.source().equals("broker"))
        .forEach(configs::add);
    return configs;
  }

  /** Every setting in force on this broker, or on each that runs. */
  public static List<BrokerConfig> all(Admin admin, @Nullable Integer broker)
      throws ExecutionException, InterruptedException {
    List<BrokerConfig> configs = new ArrayList<>();
    for (Node node : ClusterQueries.brokers(admin, broker)) {
      configs.addAll(of(admin, node.id()));
    }
    return configs;
  }

  /** Makes all of the changes or none, for one broker or else for the cluster. */
  public static void alter(
      Admin admin, @Nullable Integer broker, List<AlterConfigOp> changes, boolean validateOnly)
      throws ExecutionException, InterruptedException {
    Configs.alter(admin, resourceOf(broker), changes, validateOnly);
  }

  /** The settings of one broker, or else what was set for the cluster. */
  public static List<BrokerConfig> of(Admin admin, @Nullable Integer broker)
      throws ExecutionException, InterruptedException {
    return Configs.entries(admin, resourceOf(broker)).stream()
        .map(entry -> new BrokerConfig(broker, entry.name(), nameOf(entry.source()), entry.value()))
        .toList();
  }

  private static ConfigResource resourceOf(@Nullable Integer broker) {
    return new ConfigResource(ConfigResource.Type.BROKER, broker == null ? "" : broker.toString());
  }

  private static String nameOf(ConfigSource source) {
    return switch (source) {
      case DYNAMIC_BROKER_CONFIG -> "broker";
      case DYNAMIC_DEFAULT_BROKER_CONFIG -> "cluster";
      case STATIC_BROKER_CONFIG -> "file";
      default -> "default";
    };
  }
}
