package io.penstock.bench.report;

import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;

/**
 * What one subject did in one experiment.
 *
 * @param runs each metric's value in each run
 * @param latency over all runs; empty if latency was not measured
 */
public record Samples(Map<Metric, List<Double>> runs, List<Percentile> latency) {
  /** A point of a latency distribution. */
  public record Percentile(double percent, double micros) {}

  /** Samples to add to. */
  public static Samples empty() {
    return new Samples(new EnumMap<>(Metric.class), new ArrayList<>());
  }

  public void add(Metric metric, double value) {
    runs.computeIfAbsent(metric, ignored -> new ArrayList<>()).add(value);
  }
}
