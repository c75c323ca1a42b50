package io.penstock.bench.report;

import io.penstock.bench.report.Report.Comparison;
import io.penstock.bench.report.Report.Experiment;
import io.penstock.bench.report.Samples.Percentile;
import java.util.ArrayList;
import java.util.DoubleSummaryStatistics;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/** Draws a report as HTML with inline SVG. */
final class HtmlPage {
  private static final List<String> COLOURS =
      List.of("#6b7280", "#0072b2", "#009e73", "#e69f00", "#cc79a7", "#d55e00", "#56b4e9");
  private static final int LABEL_WIDTH = 290;
  private static final int BAR_WIDTH = 380;
  private static final int PLOT_WIDTH = 560;
  private static final int PLOT_HEIGHT = 260;
  private static final int NINES = 4;

  private final StringBuilder html = new StringBuilder();
  private final List<String> subjects = new ArrayList<>();

  private HtmlPage() {}

  static String of(Report report) {
    var page = new HtmlPage();
    page.html.append(
        """
        <!doctype html>
        <html lang="en"><meta charset="utf-8"><title>Penstock benchmark</title>
        <style>
          body { font: 15px/1.5 system-ui, sans-serif; max-width: 920px; margin: 2em auto; color: #111 }
          h3 { font-size: 1em; margin: 1em 0 .2em } th { text-align: left; padding-right: 1em }
          svg { width: 100%; font-size: 13px } small { font-weight: normal; color: #555 }
        </style>
        <h1>Penstock benchmark</h1>
        <p>A bar is the median of the runs, and its line their range. A ratio says how many times
        better than the first row.</p>
        <table>
        """);
    report.conditions().forEach((key, value) -> page.add("<tr><th>%s<td>%s", key, value));
    page.add("</table>");
    for (Experiment experiment : report.experiments()) {
      page.add("<h2>%s</h2>", experiment.title());
      experiment.comparisons().forEach(page::bars);
      if (!experiment.latency().isEmpty()) {
        page.percentiles(experiment.latency());
      }
    }
    return page.html.append("</html>\n").toString();
  }

  private void bars(Comparison comparison) {
    List<Figure> figures = comparison.figures();
    double longest = figures.stream().mapToDouble(Figure::max).max().orElse(0);
    double scale = longest > 0 ? BAR_WIDTH / longest : 0;
    add(
        "<h3>%s, %s <small>(%s is better)</small></h3><svg viewBox=\"0 0 920 %d\">",
        comparison.metric(),
        comparison.unit(),
        comparison.moreIsBetter() ? "more" : "less",
        24 * figures.size());
    for (int row = 0; row < figures.size(); row++) {
      Figure figure = figures.get(row);
      int y = 24 * row;
      add("<text y=\"%d\">%s</text>", y + 16, figure.subject());
      add(
          "<rect x=\"%d\" y=\"%d\" width=\"%.1f\" height=\"18\" fill=\"%s\"/>",
          LABEL_WIDTH, y + 3, figure.median() * scale, colour(figure.subject()));
      double end = LABEL_WIDTH + figure.max() * scale;
      add(
          "<path d=\"M%.1f %dH%.1f\" stroke=\"#111\"/>",
          LABEL_WIDTH + figure.min() * scale, y + 12, end);
      add("<text x=\"%.1f\" y=\"%d\">%s</text>", end + 8, y + 16, figure.summary());
    }
    add("</svg>");
  }

  /** Both axes are logarithmic: nines along, decades of microseconds up. */
  private void percentiles(Map<String, List<Percentile>> curves) {
    DoubleSummaryStatistics range =
        curves.values().stream()
            .flatMap(List::stream)
            .mapToDouble(point -> Math.log10(point.micros()))
            .summaryStatistics();
    int lowest = (int) Math.floor(range.getMin());
    int decades = Math.max(1, (int) Math.ceil(range.getMax()) - lowest);
    add("<h3>latency by percentile, µs</h3><svg viewBox=\"-60 -10 920 %d\">", PLOT_HEIGHT + 40);
    for (int decade = 0; decade <= decades; decade++) {
      int y = PLOT_HEIGHT - PLOT_HEIGHT * decade / decades;
      add("<path d=\"M0 %dH%d\" stroke=\"#ddd\"/>", y, PLOT_WIDTH);
      String label = Figure.round(Math.pow(10, lowest + decade));
      add("<text x=\"-8\" y=\"%d\" text-anchor=\"end\">%s</text>", y + 4, label);
    }
    List<String> ticks = List.of("0%", "90%", "99%", "99.9%", "99.99%");
    for (int nines = 0; nines <= NINES; nines++) {
      add(
          "<text x=\"%d\" y=\"%d\" text-anchor=\"middle\">%s</text>",
          PLOT_WIDTH * nines / NINES, PLOT_HEIGHT + 20, ticks.get(nines));
    }
    int row = 0;
    for (Map.Entry<String, List<Percentile>> curve : curves.entrySet()) {
      String colour = colour(curve.getKey());
      add("<polyline fill=\"none\" stroke-width=\"2\" stroke=\"%s\" points=\"", colour);
      for (Percentile point : curve.getValue()) {
        double x = -Math.log10(1 - point.percent() / 100) / NINES;
        double y = 1 - (Math.log10(point.micros()) - lowest) / decades;
        add("%.1f,%.1f", x * PLOT_WIDTH, y * PLOT_HEIGHT);
      }
      add(
          "\"/><text x=\"%d\" y=\"%d\" fill=\"%s\">%s</text>",
          PLOT_WIDTH + 20, 20 * ++row, colour, curve.getKey());
    }
    add("</svg>");
  }

  private String colour(String subject) {
    if (!subjects.contains(subject)) {
      subjects.add(subject);
    }
    return COLOURS.get(subjects.indexOf(subject) % COLOURS.size());
  }

  /** Adds a line of markup, in which every string argument is text. */
  @SuppressWarnings("AnnotateFormatMethod") // The annotation is not on the class path.
  private void add(String markup, Object... arguments) {
    for (int i = 0; i < arguments.length; i++) {
      if (arguments[i] instanceof String text) {
        arguments[i] = text.replace("&", "&amp;").replace("<", "&lt;").replace("\"", "&quot;");
      }
    }
    html.append(String.format(Locale.ROOT, markup, arguments)).append('\n');
  }
}
