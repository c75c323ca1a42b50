package io.penstock.operations.text;

import io.penstock.operations.CommandException;
import java.time.DateTimeException;
import java.time.Duration;
import java.time.Instant;
import java.time.OffsetDateTime;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Reads a point in a log's time. A time with no zone is refused: a guess would skip records. */
public final class Times {
  public static final String FORMS =
      "2025-01-31T09:00:00Z, milliseconds since 1970, or an age such as 90s, 15m, 2h or 7d";

  private static final Pattern AGE = Pattern.compile("(\\d{1,9})([smhd])");

  /** Ten digits are most likely seconds, and would silently mean January 1970. */
  private static final Pattern MILLISECONDS = Pattern.compile("\\d{1,9}|\\d{11,15}");

  private Times() {}

  public static Instant parse(String text) {
    Instant time = read(text.strip());
    return time.isBefore(Instant.EPOCH) ? Instant.EPOCH : time;
  }

  private static Instant read(String text) {
    Matcher age = AGE.matcher(text);
    if (age.matches()) {
      return Instant.now().minus(Duration.parse((age.group(2).equals("d") ? "P" : "PT") + text));
    }
    if (MILLISECONDS.matcher(text).matches()) {
      return Instant.ofEpochMilli(Long.parseLong(text));
    }
    try {
      return OffsetDateTime.parse(text.replace(' ', 'T')).toInstant();
    } catch (DateTimeException e) {
      throw new CommandException(
          "'%s' is not a time with a zone; write %s".formatted(text, FORMS), e);
    }
  }
}
