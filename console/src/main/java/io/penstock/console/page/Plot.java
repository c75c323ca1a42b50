package io.penstock.console.page;

import com.google.gson.JsonArray;
import com.google.gson.JsonObject;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Lines over time, for parts/plot.jte.
 *
 * @param latest the highest of the lines at the last sample, in words
 * @param json what console.js draws
 */
public record Plot(String id, String title, String latest, String json) {
  public enum Unit {
    RECORDS("records"),
    RECORDS_PER_SECOND("records/s"),
    BYTES("B"),
    BYTES_PER_SECOND("B/s"),
    MILLISECONDS("ms"),
    COUNT("");

    private final String symbol;

    Unit(String symbol) {
      this.symbol = symbol;
    }

    private String format(double value) {
      return switch (this) {
        case BYTES -> Figures.bytes(Math.round(value));
        case BYTES_PER_SECOND -> Figures.bytes(Math.round(value)) + "/s";
        case MILLISECONDS -> Figures.millis(value);
        default -> (Figures.number(Math.round(value)) + " " + symbol).strip();
      };
    }
  }

  static Plot of(
      String id, String title, Unit unit, List<String> names, List<Timeline.Point> points) {
    JsonArray times = new JsonArray();
    points.forEach(point -> times.add(point.timeMs() / 1000.0));
    JsonArray data = new JsonArray();
    data.add(times);
    JsonArray labels = new JsonArray();
    for (String name : names) {
      JsonArray line = new JsonArray();
      points.forEach(point -> line.add(rounded(point.values().get(name))));
      data.add(line);
      labels.add(name);
    }
    JsonObject json = new JsonObject();
    json.addProperty("unit", unit.symbol);
    json.add("names", labels);
    json.add("data", data);
    String latest =
        names.stream()
            .map(name -> points.isEmpty() ? null : points.getLast().values().get(name))
            .filter(Objects::nonNull)
            .map(Number::doubleValue)
            .max(Double::compare)
            .map(unit::format)
            .orElse(Figures.UNKNOWN);
    return new Plot(id, title, latest, json.toString());
  }

  private static @Nullable Double rounded(@Nullable Number value) {
    return value == null ? null : Double.valueOf(Math.rint(value.doubleValue() * 1000) / 1000);
  }
}
