package io.penstock.console.server;

import static org.apache.kafka.clients.CommonClientConfigs.SECURITY_PROTOCOL_CONFIG;
import static org.apache.kafka.common.config.SaslConfigs.SASL_JAAS_CONFIG;
import static org.apache.kafka.common.config.SaslConfigs.SASL_MECHANISM;

import io.penstock.operations.CommandException;
import java.util.HashMap;
import java.util.Locale;
import java.util.Map;
import org.apache.kafka.common.config.AbstractConfig;
import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.common.security.plain.PlainLoginModule;
import org.apache.kafka.common.security.scram.ScramLoginModule;

/** The console's client settings with a user's credentials in place of its own. */
final class UserSettings {
  private final Map<String, Object> shared;
  private final Class<?> loginModule;

  UserSettings(Map<String, Object> consoleSettings) {
    Object protocol = consoleSettings.getOrDefault(SECURITY_PROTOCOL_CONFIG, "");
    String mechanism = consoleSettings.getOrDefault(SASL_MECHANISM, "").toString().strip();
    // Without SASL the brokers would ask for no password, and any would pass.
    if (!protocol.toString().strip().toUpperCase(Locale.ROOT).startsWith("SASL_")
        || !mechanism.matches("PLAIN|SCRAM-SHA-(256|512)")) {
      throw new CommandException(
          "the brokers must check each user's password; set security.protocol to SASL_SSL, and"
              + " sasl.mechanism to PLAIN, SCRAM-SHA-256 or SCRAM-SHA-512");
    }
    loginModule = mechanism.equals("PLAIN") ? PlainLoginModule.class : ScramLoginModule.class;
    // Variables are filled in now, since a provider would also expand ${file:...} in what a user
    // types. A callback handler could supply the console's credentials.
    shared = new HashMap<>(new AbstractConfig(new ConfigDef(), consoleSettings, false).originals());
    shared.keySet().removeIf(key -> key.startsWith("sasl.") || key.startsWith("config.providers"));
    shared.put(SASL_MECHANISM, mechanism);
  }

  Map<String, Object> of(String user, String password) {
    Map<String, Object> settings = new HashMap<>(shared);
    settings.put(
        SASL_JAAS_CONFIG,
        "%s required username=%s password=%s;"
            .formatted(loginModule.getName(), quoted(user), quoted(password)));
    return settings;
  }

  private static String quoted(String text) {
    // A line break would end the quotation, and PLAIN separates its fields with NUL.
    if (text.chars().anyMatch(Character::isISOControl)) {
      throw new CommandException("a name or password can't hold a control character");
    }
    return '"' + text.replace("\\", "\\\\").replace("\"", "\\\"") + '"';
  }
}
