package io.penstock.bench.report;

import java.math.BigDecimal;
import java.math.MathContext;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One metric of one subject.
 *
 * @param ratio how many times better the median is than the first subject's; null for that subject,
 *     and where either median is 0
 */
public record Figure(
    String subject,
    double median,
    double min,
    double max,
    List<Double> runs,
    @Nullable Double ratio) {

  static Figure of(String subject, Metric metric, List<Double> runs, @Nullable Figure baseline) {
    List<Double> sorted = runs.stream().sorted().toList();
    double median = (sorted.get((sorted.size() - 1) / 2) + sorted.get(sorted.size() / 2)) / 2;
    Double ratio = null;
    if (baseline != null && baseline.median() > 0 && median > 0) {
      ratio = metric.moreIsBetter() ? median / baseline.median() : baseline.median() / median;
    }
    return new Figure(subject, median, sorted.get(0), sorted.get(sorted.size() - 1), runs, ratio);
  }

  /** The median, its range and the ratio, as in {@code 11.2 (10.9 to 11.6), 7.9x}. */
  String summary() {
    return "%s (%s to %s)%s"
        .formatted(
            round(median), round(min), round(max), ratio == null ? "" : ", " + round(ratio) + "x");
  }

  static String round(double value) {
    return BigDecimal.valueOf(value).round(new MathContext(3)).stripTrailingZeros().toPlainString();
  }
}
