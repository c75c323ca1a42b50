package io.penstock.console.page;

import io.penstock.operations.CommandException;
import java.net.URLDecoder;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The fields of a query or of a form. */
public final class Parameters {
  private static final int MAX_FIELDS = 20_000;

  private final Map<String, List<String>> values = new LinkedHashMap<>();

  private Parameters() {}

  /** From {@code application/x-www-form-urlencoded}. */
  public static Parameters parse(@Nullable String encoded) {
    Parameters parsed = new Parameters();
    if (encoded == null || encoded.isEmpty()) {
      return parsed;
    }
    String[] fields = encoded.split("&", MAX_FIELDS + 1);
    if (fields.length > MAX_FIELDS) {
      throw new CommandException("the request has over %,d fields".formatted(MAX_FIELDS));
    }
    for (String field : fields) {
      String[] parts = field.split("=", 2);
      parsed
          .values
          .computeIfAbsent(decode(parts[0]), _ -> new ArrayList<>())
          .add(parts.length == 2 ? decode(parts[1]) : "");
    }
    return parsed;
  }

  public Set<String> names() {
    return Set.copyOf(values.keySet());
  }

  public boolean has(String name) {
    return values.containsKey(name);
  }

  /** As it was given, or empty text if it was not. */
  public String text(String name) {
    return has(name) ? all(name).getFirst() : "";
  }

  /** Absent if it was left empty, as a browser sends a field that nobody filled in. */
  public Optional<String> optional(String name) {
    return Optional.of(text(name)).filter(value -> !value.isEmpty());
  }

  public String required(String name) {
    return optional(name).orElseThrow(() -> new CommandException(name + " is empty; fill it in"));
  }

  public List<String> all(String name) {
    return List.copyOf(values.getOrDefault(name, List.of()));
  }

  /** A whole number from {@code min} to {@code max}, or absent if it was left empty. */
  public Optional<Long> number(String name, long min, long max) {
    return optional(name).map(text -> number(name, text, min, max));
  }

  /** The address with the first value of each field as its query. */
  public Url appendTo(Url path) {
    Url url = path;
    for (String name : values.keySet().stream().limit(64).toList()) {
      url = url.with(name, text(name));
    }
    return url;
  }

  private static long number(String name, String text, long min, long max) {
    try {
      long number = Long.parseLong(text.strip());
      if (number >= min && number <= max) {
        return number;
      }
    } catch (NumberFormatException _) {
      // The same advice serves.
    }
    String range =
        max == Long.MAX_VALUE
            ? "of %d or more".formatted(min)
            : "from %d to %d".formatted(min, max);
    throw new CommandException("%s is '%s'; give a whole number %s".formatted(name, text, range));
  }

  private static String decode(String text) {
    try {
      return URLDecoder.decode(text, StandardCharsets.UTF_8);
    } catch (IllegalArgumentException e) {
      throw new CommandException("the request has a broken percent escape; check the address", e);
    }
  }
}
