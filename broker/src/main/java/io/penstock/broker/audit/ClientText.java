package io.penstock.broker.audit;

import java.util.Collection;
import java.util.HexFormat;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** The parts of a line that a client chose. Each is bounded, and cannot pass for another part. */
final class ClientText {
  private static final int MAX_CHARS = 300;
  private static final int MAX_ITEMS = 64;

  private ClientText() {}

  /** The text in quotes, as a JSON string. Dots after the closing quote show that it was cut. */
  static String quote(@Nullable String text) {
    if (text == null) {
      return "null";
    }
    var quoted = new StringBuilder("\"");
    text.codePoints().limit(MAX_CHARS).forEach(each -> append(quoted, each));
    return quoted + (text.codePointCount(0, text.length()) > MAX_CHARS ? "\"..." : "\"");
  }

  static <T> String list(Collection<T> items, Function<? super T, String> words) {
    int omitted = items.size() - MAX_ITEMS;
    return items.stream()
        .limit(MAX_ITEMS)
        .map(words)
        .collect(Collectors.joining(", ", "[", omitted > 0 ? " and " + omitted + " more]" : "]"));
  }

  static String list(Collection<Integer> numbers) {
    return list(numbers, String::valueOf);
  }

  private static void append(StringBuilder quoted, int codePoint) {
    switch (Character.getType(codePoint)) {
      case Character.CONTROL,
          Character.FORMAT,
          Character.LINE_SEPARATOR,
          Character.PARAGRAPH_SEPARATOR,
          Character.SURROGATE -> {
        for (char unit : Character.toChars(codePoint)) {
          quoted.append("\\u").append(HexFormat.of().toHexDigits(unit));
        }
      }
      default ->
          quoted
              .append(codePoint == '"' || codePoint == '\\' ? "\\" : "")
              .appendCodePoint(codePoint);
    }
  }
}
