package io.penstock.broker.config;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.config.AbstractConfig;
import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.common.config.ConfigException;
import org.apache.kafka.common.config.ConfigTransformer;

/** Fills in variables such as {@code ${file:/etc/secrets:password}}, with Kafka's own providers. */
public final class ConfigProviders {
  public static final Setting<List<String>> NAMES =
      Setting.ofList(
          AbstractConfig.CONFIG_PROVIDERS_CONFIG,
          "",
          name -> name,
          "The providers that fill in `${NAME:PATH:KEY}` in other values. Each has a"
              + " `config.providers.NAME.class`, and any `config.providers.NAME.param.KEY`.");

  private static final Pattern PROVIDER_KEY =
      Pattern.compile("config\\.providers\\.[^.]+\\.(class|param\\..+)");

  private ConfigProviders() {}

  static boolean describesProvider(String key) {
    return PROVIDER_KEY.matcher(key).matches();
  }

  /**
   * The settings with every variable filled in.
   *
   * @throws ConfigException if one has no value. Kafka leaves its text, which anyone could guess.
   */
  static Settings resolve(Settings settings) {
    Map<String, String> values = new HashMap<>(settings.given());
    List<String> names = settings.get(NAMES);
    if (!names.isEmpty()) {
      // Kafka would take a space after a comma for part of the name.
      values.put(NAMES.name(), String.join(",", names));
      try {
        values.putAll(new AbstractConfig(new ConfigDef(), values, false).originalsStrings());
      } catch (KafkaException | ClassCastException e) {
        throw new ConfigException("A provider in " + NAMES + " failed: " + e.getMessage());
      }
    }
    Settings resolved = Settings.of(values);
    resolved
        .given()
        .forEach((key, text) -> refuseUnfilled(key, settings.given().getOrDefault(key, ""), text));
    return resolved;
  }

  /**
   * Later values, with their variables filled in by the providers that a broker started with.
   *
   * @throws ConfigException if one has no value
   */
  public static Map<String, String> resolve(Map<String, String> values, Settings file) {
    Map<String, String> providers = new HashMap<>(file.given());
    providers.keySet().removeIf(key -> !key.equals(NAMES.name()) && !describesProvider(key));
    Map<String, String> resolved =
        new HashMap<>(resolve(Settings.of(providers).with(values)).given());
    resolved.keySet().retainAll(values.keySet());
    return resolved;
  }

  private static void refuseUnfilled(String key, String given, String resolved) {
    if (ConfigTransformer.DEFAULT_PATTERN
        .matcher(given)
        .results()
        .map(MatchResult::group)
        .anyMatch(resolved::contains)) {
      // The text is not quoted, since it may be part of a password after all.
      throw new ConfigException(
          """
          %s has a variable ${NAME:...} that nothing fills in; list NAME in %s, set \
          %s.NAME.class, and check that the path is allowed and has that key"""
              .formatted(key, NAMES, NAMES));
    }
  }
}
