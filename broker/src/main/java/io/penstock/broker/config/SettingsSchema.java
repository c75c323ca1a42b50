package io.penstock.broker.config;

import static java.util.Objects.requireNonNullElse;

import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.Consumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.kafka.common.config.ConfigException;
import org.jspecify.annotations.Nullable;

/** Every setting that a broker knows, and the check of an operator's keys against them. */
public final class SettingsSchema {
  private static final String ENVIRONMENT_PREFIX = "PENSTOCK_";
  private static final String IGNORED =
      " is a Kafka setting that has no meaning in Penstock; it is ignored";
  private static final int MAX_TYPO_DISTANCE = 2;
  private static final Map<String, String> OLDER_NAMES =
      Map.of("broker.id", "node.id", "log.dir", "log.dirs");
  private static final Pattern PER_LISTENER =
      Pattern.compile(
          "listener\\.name\\.[^.]+\\.(?<mechanism>[^.]+\\.(?=sasl\\.|connections\\.max\\.))?(?<name>.+)");
  private static final Pattern SERVED_PER_LISTENER =
      Pattern.compile(
          "ssl\\..+|sasl\\.(enabled\\.mechanisms|jaas\\.config|oauthbearer\\..+)|connections\\.max\\.reauth\\.ms");

  /** These may also follow a mechanism's name. A misspelt one would leave logins unguarded. */
  private static final Pattern SERVED_PER_MECHANISM =
      Pattern.compile(
          "(?i)[^.]+\\.sasl\\.jaas\\.config|oauthbearer\\.sasl\\.oauthbearer\\..+"
              + "|(plain|scram-sha-256|scram-sha-512|oauthbearer)\\.connections\\.max\\.reauth\\.ms");

  private final Map<String, Setting<?>> settings = new LinkedHashMap<>();
  private final UnservedSettings unserved = new UnservedSettings();

  /** The schema of the public constants, single or in collections, of the given classes. */
  public SettingsSchema(List<Class<?>> declaringClasses) {
    for (Class<?> declaring : declaringClasses) {
      for (Field field : declaring.getFields()) {
        if (Modifier.isStatic(field.getModifiers())) {
          add(constant(field));
        }
      }
    }
  }

  /** The settings, in the order of their declaration. */
  public Collection<Setting<?>> all() {
    return Collections.unmodifiableCollection(settings.values());
  }

  /** The setting that a key names, with or without a listener's prefix; null if none is served. */
  public @Nullable Setting<?> find(String key) {
    Matcher perListener = PER_LISTENER.matcher(key);
    return settings.get(perListener.matches() ? perListener.group("name") : key);
  }

  /**
   * Merges sources of values, later ones winning, fills in variables, and checks every key and
   * value.
   *
   * @param warnings hears of each harmless Kafka setting that is ignored
   * @throws ConfigException for an unknown key, an invalid value, or a setting that cannot be
   *     honoured
   */
  public Settings check(List<Map<String, String>> sources, Consumer<String> warnings) {
    Map<String, String> merged = new HashMap<>();
    for (Map<String, String> source : sources) {
      Map<String, String> values = new HashMap<>(Settings.of(source).given());
      OLDER_NAMES.forEach(
          (older, current) -> {
            String text = values.remove(older);
            if (text != null) {
              values.putIfAbsent(current, text);
            }
          });
      merged.putAll(values);
    }
    Settings result = ConfigProviders.resolve(Settings.of(merged));
    result.given().forEach((name, text) -> check(name, text, warnings));
    return result;
  }

  private void check(String key, String text, Consumer<String> warnings) {
    if (ConfigProviders.describesProvider(key)) {
      return;
    }
    Matcher perListener = PER_LISTENER.matcher(key);
    boolean prefixed = perListener.matches();
    String name = prefixed ? perListener.group("name") : key;
    Setting<?> setting = settings.get(name);
    if (setting != null) {
      setting.parse(text);
      if (prefixed) {
        checkPrefix(key, name, requireNonNullElse(perListener.group("mechanism"), ""), warnings);
      }
    } else if (unserved.names().contains(name)) {
      unserved.requireHarmless(key, name, text);
      warnings.accept(key + IGNORED);
    } else {
      String prefix = key.substring(0, key.length() - name.length());
      throw new ConfigException(
          "Unknown setting " + key + "; did you mean " + prefix + nearest(name) + "?");
    }
  }

  private static void checkPrefix(
      String key, String name, String mechanism, Consumer<String> warnings) {
    if (name.equals("num.network.threads")) {
      warnings.accept(key + IGNORED);
    } else if (!SERVED_PER_LISTENER.matcher(name).matches()) {
      throw new ConfigException(key + " cannot be set for one listener; set " + name);
    } else if (!mechanism.isEmpty() && !SERVED_PER_MECHANISM.matcher(mechanism + name).matches()) {
      throw new ConfigException(
          key + " cannot be set for that mechanism; set listener.name.NAME." + name);
    }
  }

  /**
   * The values in variables such as {@code PENSTOCK_LOG_DIRS}. Launchers and Kubernetes set other
   * variables with this prefix, so one that is far from every setting is left alone.
   */
  public Map<String, String> fromEnvironment(Map<String, String> environment) {
    Map<String, String> values = new HashMap<>();
    environment.forEach(
        (variable, text) -> {
          if (!variable.startsWith(ENVIRONMENT_PREFIX)) {
            return;
          }
          // The convention of Kafka's container image.
          String name =
              variable
                  .substring(ENVIRONMENT_PREFIX.length())
                  .toLowerCase(Locale.ROOT)
                  .replace('_', '.')
                  .replace("...", "-")
                  .replace("..", "_");
          String nearest = nearest(name);
          if (nearest.replace('-', '.').equals(name)) {
            values.put(nearest, text);
          } else if (PER_LISTENER.matcher(name).matches()
              || ConfigProviders.describesProvider(name)
              || distance(name, nearest) <= MAX_TYPO_DISTANCE) {
            values.put(name, text);
          }
        });
    return values;
  }

  private String nearest(String name) {
    return Stream.concat(settings.keySet().stream(), unserved.names().stream())
        .min(Comparator.comparingInt(known -> distance(name, known)))
        .orElseThrow();
  }

  /** Levenshtein's distance, ignoring case. */
  private static int distance(String typed, String known) {
    int[] row = new int[known.length() + 1];
    for (int j = 0; j < row.length; j++) {
      row[j] = j;
    }
    for (int i = 0; i < typed.length(); i++) {
      int diagonal = row[0]++;
      for (int j = 1; j < row.length; j++) {
        boolean same = Character.toLowerCase(typed.charAt(i)) == known.charAt(j - 1);
        int replace = diagonal + (same ? 0 : 1);
        diagonal = row[j];
        row[j] = Math.min(replace, Math.min(row[j], row[j - 1]) + 1);
      }
    }
    return row[known.length()];
  }

  private void add(Object constant) {
    if (constant instanceof Collection<?> several) {
      several.forEach(this::add);
    } else if (constant instanceof Setting<?> setting) {
      Setting<?> earlier = settings.put(setting.name(), setting);
      if (earlier != null && !earlier.equals(setting)) {
        throw new IllegalStateException(setting + " is declared twice");
      }
    }
  }

  private static Object constant(Field field) {
    try {
      return field.get(null);
    } catch (IllegalAccessException e) {
      throw new LinkageError(field + " must be in a public class", e);
    }
  }
}
