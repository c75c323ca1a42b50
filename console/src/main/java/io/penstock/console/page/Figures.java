package io.penstock.console.page;

import io.penstock.operations.text.ByteSize;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** Numbers with their units. One that is not known is a dash, never a zero. */
public final class Figures {
  public static final String UNKNOWN = "–";

  private static final DateTimeFormatter TIME =
      DateTimeFormatter.ofPattern("yyyy-MM-dd HH:mm:ss 'UTC'", Locale.ROOT)
          .withZone(ZoneOffset.UTC);

  private Figures() {}

  /** "12,345", where a heading names the unit. */
  public static String number(@Nullable Number value) {
    return value == null ? UNKNOWN : String.format(Locale.ROOT, "%,d", value.longValue());
  }

  /** "1 record", "2,000 records". */
  public static String count(@Nullable Number value, String noun) {
    return value == null
        ? UNKNOWN
        : number(value) + " " + noun + (value.longValue() == 1 ? "" : "s");
  }

  /** "1.5 GiB". */
  public static String bytes(@Nullable Number bytes) {
    return bytes == null ? UNKNOWN : size(new ByteSize(bytes.longValue()));
  }

  public static String size(@Nullable ByteSize size) {
    return size == null ? UNKNOWN : size.toString().replaceFirst("(?=[A-Z])", " ");
  }

  /** "0.42 ms", "12.3 ms", "1,200 ms". */
  public static String millis(double millis) {
    String format = millis < 10 ? "%.2f ms" : millis < 100 ? "%.1f ms" : "%,.0f ms";
    return String.format(Locale.ROOT, format, millis);
  }

  /** In its two largest units: "250 ms", "45 s", "3 min 20 s", "2 d 4 h". */
  public static String duration(@Nullable Duration time) {
    if (time == null) {
      return UNKNOWN;
    }
    if (time.toDays() > 0) {
      return pair(time.toDays(), "d", time.toHoursPart(), "h");
    }
    if (time.toHours() > 0) {
      return pair(time.toHours(), "h", time.toMinutesPart(), "min");
    }
    if (time.toMinutes() > 0) {
      return pair(time.toMinutes(), "min", time.toSecondsPart(), "s");
    }
    return time.toSeconds() > 0 ? time.toSeconds() + " s" : Math.max(0, time.toMillis()) + " ms";
  }

  public static String time(@Nullable Instant time) {
    return time == null ? UNKNOWN : TIME.format(time);
  }

  private static String pair(long large, String largeUnit, int small, String smallUnit) {
    return number(large) + " " + largeUnit + (small == 0 ? "" : " " + small + " " + smallUnit);
  }
}
