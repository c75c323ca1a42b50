package io.penstock.broker.config;

import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import org.apache.kafka.common.config.ConfigException;

/**
 * One broker setting: its name, default, meaning and parser.
 *
 * <p>A package declares its settings as public constants of one class, and {@code BrokerSettings}
 * lists those classes.
 *
 * @param <T> the type of the parsed value
 */
public final class Setting<T> {
  /** Where a setting can be given. */
  public enum Scope {
    /** Only at start-up. */
    FILE,
    /** While running too, for one broker or for all. */
    LIVE,
    /** While running too, but only for all brokers at once. */
    CLUSTER,
    /** While running too, but only for one listener of one broker. */
    LISTENER
  }

  private final String name;
  private final String defaultText;
  private final Function<String, T> parser;
  private final String doc;
  private final boolean secret;
  private final Scope scope;

  private Setting(
      String name,
      String defaultText,
      Function<String, T> parser,
      String doc,
      boolean secret,
      Scope scope) {
    this.name = name;
    this.defaultText = defaultText;
    this.parser = parser;
    this.doc = doc;
    this.secret = secret;
    this.scope = scope;
  }

  /**
   * A setting of any type. The parser refuses a value with an {@link IllegalArgumentException}
   * whose message says what it expected.
   */
  public static <T> Setting<T> of(
      String name, String defaultText, Function<String, T> parser, String doc) {
    return new Setting<>(name, defaultText, parser, doc, false, Scope.FILE);
  }

  /** A setting with no default, which is empty when unset or blank. */
  public static <T> Setting<Optional<T>> optional(
      String name, Function<String, T> parser, String doc) {
    return of(
        name, "", text -> text.isEmpty() ? Optional.empty() : Optional.of(parser.apply(text)), doc);
  }

  /** A whole number from {@code min} to {@code max} inclusive. */
  public static Setting<Integer> ofInt(
      String name, int defaultValue, int min, int max, String doc) {
    return of(name, Integer.toString(defaultValue), text -> Values.parseInt(text, min, max), doc);
  }

  /** A whole number from {@code min} to {@code max} inclusive. */
  public static Setting<Long> ofLong(
      String name, long defaultValue, long min, long max, String doc) {
    return of(name, Long.toString(defaultValue), text -> Values.parseLong(text, min, max), doc);
  }

  /** True or false, in any case. */
  public static Setting<Boolean> ofBoolean(String name, boolean defaultValue, String doc) {
    return of(name, Boolean.toString(defaultValue), Values::parseBoolean, doc);
  }

  /** Any text. */
  public static Setting<String> ofText(String name, String defaultValue, String doc) {
    return of(name, defaultValue, text -> text, doc);
  }

  /** One constant of an enum, in any case. */
  public static <E extends Enum<E>> Setting<E> ofEnum(String name, E defaultValue, String doc) {
    Class<E> type = defaultValue.getDeclaringClass();
    return of(name, Values.nameOf(defaultValue), text -> Values.parseEnum(text, type), doc);
  }

  /** A comma-separated list, which may be empty. */
  public static <E> Setting<List<E>> ofList(
      String name, String defaultText, Function<String, E> parser, String doc) {
    return of(name, defaultText, text -> Values.parseList(text, parser), doc);
  }

  /** This setting, with a value that is never logged or described. */
  public Setting<T> secret() {
    return new Setting<>(name, defaultText, parser, doc, true, scope);
  }

  /**
   * This setting, which the metadata may hold too. Whatever reads it must then follow the images,
   * by way of {@link SettingLayers}.
   */
  public Setting<T> in(Scope wider) {
    return new Setting<>(name, defaultText, parser, doc, secret, wider);
  }

  public Scope scope() {
    return scope;
  }

  public String name() {
    return name;
  }

  /** The default as it would be written in a file; empty if there is none. */
  public String defaultText() {
    return defaultText;
  }

  public String doc() {
    return doc;
  }

  public boolean isSecret() {
    return secret;
  }

  T parse(String text) {
    try {
      return parser.apply(text);
    } catch (IllegalArgumentException e) {
      String problem = secret ? " is invalid" : "=" + text + " is invalid: " + e.getMessage();
      throw new ConfigException(name + problem);
    }
  }

  @Override
  public String toString() {
    return name;
  }
}
