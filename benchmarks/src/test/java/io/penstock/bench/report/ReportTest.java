package io.penstock.bench.report;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.gson.Gson;
import io.penstock.bench.report.Report.Experiment;
import io.penstock.bench.report.Samples.Percentile;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class ReportTest {
  @Test
  void ratiosCompareMediansAndSayHowManyTimesBetter() {
    assertThat(experiment("Ours").toText())
        .containsSubsequence(
            "produce, M records/s",
            "2 (1 to 9)\n",
            "14 (12 to 15), 7x\n",
            "median, µs",
            "400 (400 to 400)\n",
            "5 (4 to 6), 80x\n");
  }

  @Test
  void jsonReadsBackAsTheSameReport() {
    var report = new Report(Map.of("Cluster", "a:1"), List.of(experiment("Ours")));
    assertThat(new Gson().fromJson(report.toJson(), Report.class)).isEqualTo(report);
  }

  @Test
  void pageHasItsPlotsInlineAndKeepsTextAsText() {
    var report = new Report(Map.of("Cluster", "<script>"), List.of(experiment("\"><img %s")));
    assertThat(report.toHtml())
        .contains("<rect", "<polyline", "&lt;script>", "&quot;>&lt;img %s")
        .doesNotContain("<script", "<img", "http", "NaN");
  }

  private static Experiment experiment(String subject) {
    var subjects = new LinkedHashMap<String, Samples>();
    subjects.put(
        "Peer",
        new Samples(
            Map.of(Metric.PRODUCE, List.of(9.0, 1.0, 2.0), Metric.MEDIAN, List.of(400.0)),
            List.of()));
    subjects.put(
        subject,
        new Samples(
            Map.of(Metric.PRODUCE, List.of(15.0, 12.0, 14.0), Metric.MEDIAN, List.of(4.0, 6.0)),
            List.of(new Percentile(0, 4), new Percentile(99, 6))));
    return Experiment.of("Title", subjects);
  }
}
