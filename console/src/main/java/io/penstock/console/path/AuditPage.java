package io.penstock.console.path;

import io.penstock.console.page.WebReply;
import io.penstock.console.page.WebRequest;
import io.penstock.operations.ClusterQueries;
import io.penstock.operations.path.Connections;
import java.time.Duration;
import java.util.List;
import org.apache.kafka.common.Node;

/** Each broker's ledger beside its kernel's counts. */
public record AuditPage(List<Connections.AuditRow> counts) {
  /** A broker starts a program to ask its kernel. */
  private static final Duration TIMEOUT = Duration.ofSeconds(20);

  static WebReply run(WebRequest request) throws Exception {
    List<Node> brokers = ClusterQueries.brokers(request.admin(), null);
    var counts =
        FastPathPage.connections(request.account(), brokers, TIMEOUT).audit().stream()
            .filter(count -> count.kernel() != null)
            .toList();
    return WebReply.page("Audit", "path/audit.jte", new AuditPage(counts));
  }

  public boolean agrees() {
    return counts.stream().noneMatch(Connections.AuditRow::differs);
  }
}
