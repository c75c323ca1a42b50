package io.penstock.operations.text;

import io.penstock.operations.CommandException;
import java.math.BigDecimal;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Turns {@code retention.ms=1h} and {@code segment.bytes=64MiB} into the numbers Kafka takes. */
public final class Units {
  private static final Pattern QUANTITY = Pattern.compile("(\\d{1,19}(?:\\.\\d{1,9})?) ?(\\p{L}+)");

  private static final Map<String, Long> MILLISECONDS =
      Map.of("ms", 1L, "s", 1_000L, "m", 60_000L, "h", 3_600_000L, "d", 86_400_000L);

  /** No bare K, M or G: tools disagree on them, and a wrong guess would delete records. */
  private static final Map<String, Long> BYTES =
      Map.of(
          "B", 1L,
          "KiB", 1L << 10,
          "MiB", 1L << 20,
          "GiB", 1L << 30,
          "TiB", 1L << 40,
          "kB", 1_000L,
          "KB", 1_000L,
          "MB", 1_000_000L,
          "GB", 1_000_000_000L,
          "TB", 1_000_000_000_000L);

  private static final String BYTE_UNITS = "B, KiB, MiB, GiB, TiB, kB, MB, GB or TB";

  private Units() {}

  /** The key's name says what it measures. A value with no unit is left for the broker to judge. */
  public static String resolve(String key, String value) {
    Matcher quantity = QUANTITY.matcher(value.strip());
    if (!quantity.matches()) {
      return value;
    }
    List<String> words = List.of(key.split("[._]", -1));
    if (words.getLast().equals("ms")) {
      return scale(key, quantity, MILLISECONDS, "ms, s, m, h or d");
    }
    if (words.contains("bytes") || words.contains("byte") || key.endsWith(".throttled.rate")) {
      return scale(key, quantity, BYTES, BYTE_UNITS);
    }
    return value;
  }

  /** The bytes for a second that an option or a key was given. */
  public static long byteRate(String name, String value) {
    Matcher quantity = QUANTITY.matcher(value.strip());
    String bytes = quantity.matches() ? scale(name, quantity, BYTES, BYTE_UNITS) : value;
    if (!bytes.matches("[1-9]\\d{0,17}")) {
      throw new CommandException(
          "'%s' is no rate; give the bytes for a second, above 0, as in 10MiB".formatted(value));
    }
    return Long.parseLong(bytes);
  }

  private static String scale(String key, Matcher quantity, Map<String, Long> units, String names) {
    String setting = key + "=" + quantity.group();
    Long factor = units.get(quantity.group(2));
    if (factor == null) {
      throw new CommandException("%s has an unknown unit; write %s".formatted(setting, names));
    }
    BigDecimal amount = new BigDecimal(quantity.group(1)).multiply(BigDecimal.valueOf(factor));
    try {
      return String.valueOf(amount.longValueExact());
    } catch (ArithmeticException e) {
      throw new CommandException(
          "%s is %s; give a whole number below 2^63"
              .formatted(setting, amount.stripTrailingZeros().toPlainString()),
          e);
    }
  }
}
