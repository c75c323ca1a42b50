package io.penstock.bench.report;

import com.google.gson.GsonBuilder;
import io.penstock.bench.report.Samples.Percentile;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * The results of one run of the benchmark. This is also the shape of its JSON.
 *
 * @param version of that shape
 * @param conditions the machine, and how the run was made
 */
public record Report(int version, Map<String, String> conditions, List<Experiment> experiments) {
  /** One metric, for every subject that has it. */
  public record Comparison(
      String metric, String unit, boolean moreIsBetter, List<Figure> figures) {}

  /** One workload, with the latency of each subject if it was measured. */
  public record Experiment(
      String title, List<Comparison> comparisons, Map<String, List<Percentile>> latency) {

    /** Compares the subjects with the first in the map's order. */
    public static Experiment of(String title, Map<String, Samples> subjects) {
      List<Comparison> comparisons = new ArrayList<>();
      for (Metric metric : Metric.values()) {
        List<Figure> figures = new ArrayList<>();
        subjects.forEach(
            (subject, samples) -> {
              List<Double> runs = samples.runs().get(metric);
              if (runs != null) {
                figures.add(
                    Figure.of(subject, metric, runs, figures.isEmpty() ? null : figures.get(0)));
              }
            });
        if (!figures.isEmpty()) {
          comparisons.add(
              new Comparison(metric.label(), metric.unit(), metric.moreIsBetter(), figures));
        }
      }
      Map<String, List<Percentile>> latency = new LinkedHashMap<>();
      subjects.forEach((subject, samples) -> latency.put(subject, samples.latency()));
      latency.values().removeIf(List::isEmpty);
      return new Experiment(title, comparisons, latency);
    }

    /** Lines for a terminal. */
    public String toText() {
      var text = new StringBuilder(title).append('\n');
      for (Comparison comparison : comparisons) {
        text.append("  %s, %s\n".formatted(comparison.metric(), comparison.unit()));
        for (Figure figure : comparison.figures()) {
          text.append("    %-42s %s\n".formatted(figure.subject(), figure.summary()));
        }
      }
      return text.toString();
    }
  }

  public Report(Map<String, String> conditions, List<Experiment> experiments) {
    this(1, conditions, experiments);
  }

  public String toJson() {
    return new GsonBuilder().setPrettyPrinting().create().toJson(this) + "\n";
  }

  /** A page that needs no other file. */
  public String toHtml() {
    return HtmlPage.of(this);
  }
}
