package io.penstock.operations.config;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutionException;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.AlterConfigOp;
import org.apache.kafka.clients.admin.ConfigEntry;
import org.apache.kafka.common.config.ConfigResource;

/** The level in force for one logger of a broker. */
public record LoggerLevel(int broker, String logger, String level) {
  private static final String ROOT = "root";

  /** A broker's loggers. Unless {@code all}, only those whose level is not that of their parent. */
  public static List<LoggerLevel> of(Admin admin, int broker, boolean all)
      throws ExecutionException, InterruptedException {
    List<ConfigEntry> entries = Configs.entries(admin, resourceOf(broker));
    Map<String, String> byName = new HashMap<>();
    entries.forEach(entry -> byName.put(entry.name(), entry.value()));
    List<LoggerLevel> levels = new ArrayList<>();
    for (ConfigEntry entry : entries) {
      String name = entry.name();
      int dot = name.lastIndexOf('.');
      String above = byName.get(dot < 0 ? ROOT : name.substring(0, dot));
      if (all || name.equals(ROOT) || !entry.value().equals(above)) {
        levels.add(new LoggerLevel(broker, name, entry.value()));
      }
    }
    return levels;
  }

  /** Makes all of the changes on one broker, or none. */
  public static void alter(
      Admin admin, int broker, List<AlterConfigOp> changes, boolean validateOnly)
      throws ExecutionException, InterruptedException {
    Configs.alter(admin, resourceOf(broker), changes, validateOnly);
  }

  private static ConfigResource resourceOf(int broker) {
    return new ConfigResource(ConfigResource.Type.BROKER_LOGGER, Integer.toString(broker));
  }
}
