package io.penstock.broker.config;

import java.util.Collections;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;

/** The values that an operator gave, read through {@link Setting} constants. */
public final class Settings {
  private final SortedMap<String, String> values;

  private Settings(SortedMap<String, String> values) {
    this.values = Collections.unmodifiableSortedMap(values);
  }

  /** Settings whose keys are not checked. {@link SettingsSchema#check} does that. */
  public static Settings of(Map<String, String> values) {
    SortedMap<String, String> stripped = new TreeMap<>();
    values.forEach((name, text) -> stripped.put(name.strip(), text.strip()));
    return new Settings(stripped);
  }

  /** The value given, or the default. Each call parses, so keep the result. */
  public <T> T get(Setting<T> setting) {
    return setting.parse(text(setting));
  }

  /** The text given, or the default's. */
  public String text(Setting<?> setting) {
    return values.getOrDefault(setting.name(), setting.defaultText());
  }

  /** Whether the operator gave a value, even one equal to the default. */
  public boolean isSet(Setting<?> setting) {
    return values.containsKey(setting.name());
  }

  /** Every value that was given, by name, secrets included. */
  public SortedMap<String, String> given() {
    return values;
  }

  /** These settings with one value replaced. */
  public Settings with(Setting<?> setting, String text) {
    return with(Map.of(setting.name(), text));
  }

  /** These settings with some values replaced. */
  public Settings with(Map<String, String> others) {
    SortedMap<String, String> changed = new TreeMap<>(values);
    changed.putAll(of(others).values);
    return new Settings(changed);
  }
}
