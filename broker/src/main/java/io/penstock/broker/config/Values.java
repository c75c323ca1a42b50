package io.penstock.broker.config;

import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.function.Function;

/**
 * Parsers for the text of settings. Each throws an {@link IllegalArgumentException} that says what
 * it expected.
 */
public final class Values {
  private Values() {}

  /** A whole number from {@code min} to {@code max} inclusive. */
  public static int parseInt(String text, int min, int max) {
    return (int) parseLong(text, min, max);
  }

  /** A whole number from {@code min} to {@code max} inclusive. */
  public static long parseLong(String text, long min, long max) {
    String expected = "expected a whole number from " + min + " to " + max;
    long value;
    try {
      value = Long.parseLong(text);
    } catch (NumberFormatException e) {
      throw new IllegalArgumentException(expected, e);
    }
    if (value < min || value > max) {
      throw new IllegalArgumentException(expected);
    }
    return value;
  }

  /** True or false, in any case. */
  public static boolean parseBoolean(String text) {
    return switch (text.toLowerCase(Locale.ROOT)) {
      case "true" -> true;
      case "false" -> false;
      default -> throw new IllegalArgumentException("expected true or false");
    };
  }

  /** One constant of an enum, in any case. */
  public static <E extends Enum<E>> E parseEnum(String text, Class<E> type) {
    for (E constant : type.getEnumConstants()) {
      if (constant.name().equalsIgnoreCase(text)) {
        return constant;
      }
    }
    List<String> names = Arrays.stream(type.getEnumConstants()).map(Values::nameOf).toList();
    throw new IllegalArgumentException("expected one of " + String.join(", ", names));
  }

  /** A comma-separated list. Blank items are dropped. */
  public static <E> List<E> parseList(String text, Function<String, E> parser) {
    return Arrays.stream(text.split(","))
        .map(String::strip)
        .filter(item -> !item.isEmpty())
        .map(parser)
        .toList();
  }

  static String nameOf(Enum<?> constant) {
    return constant.name().toLowerCase(Locale.ROOT);
  }
}
