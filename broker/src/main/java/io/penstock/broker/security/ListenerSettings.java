package io.penstock.broker.security;

import io.penstock.broker.config.Setting;
import io.penstock.broker.config.Settings;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import javax.security.auth.login.AppConfigurationEntry;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.config.ConfigException;
import org.apache.kafka.common.config.SslConfigs;
import org.apache.kafka.common.config.types.Password;
import org.apache.kafka.common.network.ListenerName;
import org.apache.kafka.common.security.JaasContext;

/** The settings that hold for one listener: its own, over the broker's. */
final class ListenerSettings {
  static final String PREFIX = "listener.name.";

  private final String listenerName;
  private final String prefix;
  private final Settings broker;
  private final Settings merged;

  ListenerSettings(String listenerName, Settings broker) {
    this(listenerName, broker, overlay(broker, prefixOf(listenerName)));
  }

  private ListenerSettings(String listenerName, Settings broker, Settings merged) {
    this.prefix = prefixOf(listenerName);
    this.listenerName = listenerName;
    this.broker = broker;
    this.merged = merged;
  }

  /** The settings of one SASL mechanism: its own, over the listener's. */
  ListenerSettings of(String mechanism) {
    String inner = prefix + mechanism.toLowerCase(Locale.ROOT) + ".";
    return new ListenerSettings(listenerName, broker, overlay(merged, inner));
  }

  private static Settings overlay(Settings settings, String prefix) {
    Map<String, String> values = new HashMap<>(settings.given());
    settings
        .given()
        .forEach(
            (key, text) -> {
              String lower = key.toLowerCase(Locale.ROOT);
              if (lower.startsWith(prefix)) {
                values.put(lower.substring(prefix.length()), text);
              }
            });
    return Settings.of(values);
  }

  /** Refuses a setting for a listener of another name: misspelt, it would guard nothing. */
  static void refuseOtherPrefixes(Set<String> listenerNames, Settings broker) {
    for (String key : broker.given().keySet()) {
      String lower = key.toLowerCase(Locale.ROOT);
      if (lower.startsWith(PREFIX)
          && listenerNames.stream().map(ListenerSettings::prefixOf).noneMatch(lower::startsWith)) {
        throw new ConfigException(
            key + " names none of the listeners " + listenerNames + "; correct or remove it");
      }
    }
  }

  static String prefixOf(String listenerName) {
    return PREFIX + listenerName.toLowerCase(Locale.ROOT) + ".";
  }

  String prefix() {
    return prefix;
  }

  <T> T get(Setting<T> setting) {
    return merged.get(setting);
  }

  boolean hasOwn(Setting<?> setting) {
    return hasOwn(setting.name());
  }

  private boolean hasOwn(String name) {
    return broker.given().keySet().stream().anyMatch((prefix + name)::equalsIgnoreCase);
  }

  /** Whether this listener names the certificates that it trusts. */
  boolean hasOwnTrust() {
    return hasOwn(SslConfigs.SSL_TRUSTSTORE_LOCATION_CONFIG)
        || hasOwn(SslConfigs.SSL_TRUSTSTORE_CERTIFICATES_CONFIG);
  }

  /** The TLS settings that were given, as a Kafka client takes them. */
  Map<String, Object> tls() {
    Map<String, Object> values = new HashMap<>();
    for (Setting<String> setting : SecuritySettings.TLS) {
      // Empty turns the check of host names off; elsewhere it is the same as unset.
      boolean emptyMatters =
          setting.name().equals(SslConfigs.SSL_ENDPOINT_IDENTIFICATION_ALGORITHM_CONFIG);
      if (merged.isSet(setting) && (emptyMatters || !get(setting).isEmpty())) {
        values.put(setting.name(), get(setting));
      }
    }
    return values;
  }

  /** The options of a mechanism that needs no JAAS line, but may have one as a setting. */
  Map<String, ?> jaasOptions(String mechanism) {
    return of(mechanism).get(SecuritySettings.JAAS_CONFIG).isEmpty()
        ? Map.of()
        : jaasEntries(mechanism).getFirst().getOptions();
  }

  /**
   * The JAAS entries for a mechanism, from its setting or else the JVM's JAAS file.
   *
   * @throws ConfigException if there are none
   */
  List<AppConfigurationEntry> jaasEntries(String mechanism) {
    String key = mechanism.toLowerCase(Locale.ROOT) + "." + SecuritySettings.JAAS_CONFIG.name();
    String line = merged.given().getOrDefault(key, get(SecuritySettings.JAAS_CONFIG));
    Map<String, ?> configs = line.isEmpty() ? Map.of() : Map.of(key, new Password(line));
    try {
      return JaasContext.loadServerContext(new ListenerName(listenerName), mechanism, configs)
          .configurationEntries();
    } catch (IllegalArgumentException | KafkaException e) {
      // The parser's message can quote a password.
      throw new ConfigException(
          prefix
              + key
              + (line.isEmpty() ? " is not set" : " is not a JAAS line")
              + "; expected MODULE required username=\"...\" password=\"...\";");
    }
  }
}
