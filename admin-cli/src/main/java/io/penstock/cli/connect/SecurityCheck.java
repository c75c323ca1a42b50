package io.penstock.cli.connect;

import io.penstock.operations.CommandException;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import org.apache.kafka.clients.admin.AdminClientConfig;
import org.apache.kafka.common.config.SslConfigs;

/** Refuses the security settings that Kafka's clients would pass over in silence. */
final class SecurityCheck {
  private static final String PROTOCOL = AdminClientConfig.SECURITY_PROTOCOL_CONFIG;

  private SecurityCheck() {}

  static void requireEffective(Map<String, String> settings) {
    Set<String> keys = new TreeSet<>(settings.keySet());
    keys.removeIf(key -> !key.matches("(?i)(ssl|sasl|security)[._-].*"));
    // A factory of the user's own may read keys of its own.
    if (!settings.containsKey(SslConfigs.SSL_ENGINE_FACTORY_CLASS_CONFIG)) {
      for (String key : keys) {
        if (!AdminClientConfig.configNames().contains(key)) {
          throw new CommandException(
              key + " is not a setting of Kafka's Java clients; correct or remove it");
        }
      }
    }
    for (String key : keys) {
      if (!key.startsWith("security.") && !settings.containsKey(PROTOCOL)) {
        throw new CommandException(
            "%s has no effect without %s; set that to SSL, SASL_SSL or SASL_PLAINTEXT"
                .formatted(key, PROTOCOL));
      }
    }
  }
}
