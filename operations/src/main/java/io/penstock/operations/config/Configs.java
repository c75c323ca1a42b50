package io.penstock.operations.config;

import static java.util.Comparator.comparing;

import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutionException;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.AlterConfigOp;
import org.apache.kafka.clients.admin.AlterConfigOp.OpType;
import org.apache.kafka.clients.admin.AlterConfigsOptions;
import org.apache.kafka.clients.admin.ConfigEntry;
import org.apache.kafka.common.config.ConfigResource;

/** Reads and changes the configs of any kind of resource. */
public final class Configs {
  private Configs() {}

  public static AlterConfigOp setting(String key, String value) {
    return new AlterConfigOp(new ConfigEntry(key, value), OpType.SET);
  }

  public static AlterConfigOp deletion(String key) {
    return new AlterConfigOp(new ConfigEntry(key, ""), OpType.DELETE);
  }

  /** Makes all of the changes, or none. */
  public static void alter(
      Admin admin, ConfigResource resource, List<AlterConfigOp> changes, boolean validateOnly)
      throws ExecutionException, InterruptedException {
    var options = new AlterConfigsOptions().validateOnly(validateOnly);
    admin.incrementalAlterConfigs(Map.of(resource, changes), options).all().get();
  }

  /** A resource's entries, by name. */
  public static List<ConfigEntry> entries(Admin admin, ConfigResource resource)
      throws ExecutionException, InterruptedException {
    var answer = admin.describeConfigs(List.of(resource)).all().get();
    return answer.values().stream()
        .flatMap(config -> config.entries().stream())
        .sorted(comparing(ConfigEntry::name))
        .toList();
  }
}
