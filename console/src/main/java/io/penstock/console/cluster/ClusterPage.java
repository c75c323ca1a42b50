package io.penstock.console.cluster;

import io.penstock.console.page.Account;
import io.penstock.console.page.Figures;
import io.penstock.console.page.Listing;
import io.penstock.console.page.Plot;
import io.penstock.console.page.Routes;
import io.penstock.console.page.Timeline;
import io.penstock.console.page.WebReply;
import io.penstock.console.page.WebRequest;
import io.penstock.operations.cluster.ClusterStatus;
import java.time.Duration;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.Map;

/** Is the cluster well? */
public record ClusterPage(
    Checkup now,
    List<Diagnosis.Problem> problems,
    Plot throughput,
    Plot latency,
    Listing<ClusterStatus.Unhealthy> partitions,
    List<Map.Entry<String, Long>> busiest,
    List<Event> events) {
  private static final int BUSIEST_TOPICS = 5;

  /** A change that the console saw. */
  public record Event(Instant time, String text) {
    public String age() {
      long seconds = Math.max(1, Duration.between(time, Instant.now()).toSeconds());
      return Figures.duration(Duration.ofSeconds(seconds));
    }
  }

  public static void addTo(Routes routes) {
    routes.get("/cluster", ClusterPage::show);
  }

  private static WebReply show(WebRequest request) throws InterruptedException {
    Account account = request.account();
    ClusterMonitor monitor =
        account.keep("cluster", ClusterMonitor.class, () -> new ClusterMonitor(account.settings()));
    Timeline timeline = monitor.timeline();
    Checkup now = monitor.checkup();
    if (now == null) {
      return WebReply.retry(monitor.whyNone());
    }
    List<String> lines = now.brokers().stream().map(b -> ClusterMonitor.nameOf(b.id())).toList();
    var page =
        new ClusterPage(
            now,
            Diagnosis.problems(now),
            timeline.plot(
                "throughput",
                "Throughput",
                Plot.Unit.RECORDS_PER_SECOND,
                List.of(ClusterMonitor.THROUGHPUT)),
            timeline.plot("latency", "Latency", Plot.Unit.MILLISECONDS, lines),
            partitions(request, now),
            busiest(now),
            monitor.events());
    return WebReply.page("Cluster", "cluster/cluster.jte", page);
  }

  private static Listing<ClusterStatus.Unhealthy> partitions(WebRequest request, Checkup now) {
    var gravestFirst =
        Comparator.<ClusterStatus.Unhealthy, Boolean>comparing(one -> !Checkup.isOffline(one))
            .thenComparing(one -> !now.refusesWrites(one));
    var rows = now.known().status().unhealthy().stream().sorted(gravestFirst).toList();
    return Listing.of(request, "partition", rows)
        .text("Partition", ClusterStatus.Unhealthy::topic)
        .plain("Problem")
        .plain("In sync")
        .plain("Missing");
  }

  private static List<Map.Entry<String, Long>> busiest(Checkup now) {
    return now.known().recordsPerSecond().entrySet().stream()
        .filter(topic -> topic.getValue() > 0 && now.isCurrent())
        .sorted(Map.Entry.<String, Long>comparingByValue().reversed())
        .limit(BUSIEST_TOPICS)
        .toList();
  }
}
