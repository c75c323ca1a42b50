package io.penstock.cli.host;

import io.penstock.cli.connect.ConnectOptions;
import io.penstock.cli.console.Console;
import io.penstock.cli.console.JsonOption;
import io.penstock.link.config.ClientSettings;
import io.penstock.link.network.Network;
import io.penstock.operations.ClusterQueries;
import io.penstock.operations.CommandException;
import io.penstock.operations.path.ClientTransport;
import io.penstock.operations.path.Connections;
import io.penstock.operations.path.Connections.AuditRow;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.kafka.common.Node;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** {@code penstock connections}. */
@Command(name = "connections", description = "List each broker's clients and what they hold.")
public final class ConnectionsCommand implements Callable<Integer> {
  record WhyRow(int broker, String transport, String clientId, String address, String why) {
    static WhyRow of(ClientTransport path) {
      return new WhyRow(
          path.broker(),
          path.client().transport(),
          path.client().clientId(),
          path.client().address(),
          path.causes().stream()
              .map(cause -> (cause.what() + " " + cause.remedy()).strip())
              .collect(Collectors.joining(" ")));
    }
  }

  @Mixin ConnectOptions connection = new ConnectOptions();
  @Mixin JsonOption report;

  @Option(names = "--broker", paramLabel = "ID", description = "Ask this broker alone.")
  @Nullable Integer brokerId;

  @Option(
      names = "--audit",
      description = "Set each broker's ledger beside its kernel's counts, and fail if they differ.")
  boolean audit;

  @Option(names = "--deleted", description = "List the readers that keep deleted segments on disk.")
  boolean deleted;

  @Option(names = "--why", description = "Say why each reader and writer is on its transport.")
  boolean why;

  ConnectionsCommand(Console console) {
    report = new JsonOption(console);
  }

  @Override
  public Integer call() throws Exception {
    if (Stream.of(audit, deleted, why).filter(given -> given).count() > 1) {
      throw new CommandException(
          "--audit, --deleted and --why print different tables; give one of them");
    }
    List<Node> brokers = connection.ask(admin -> ClusterQueries.brokers(admin, brokerId));
    try (var network = new Network(new ClientSettings(connection.settings()))) {
      var connections = new Connections(network, brokers, connection.timeout());
      if (deleted) {
        report.rows(Connections.HolderRow.class, connections.holders());
      } else if (why) {
        report.rows(WhyRow.class, connections.transports().stream().map(WhyRow::of).toList());
      } else if (audit) {
        List<AuditRow> counts = connections.audit();
        report.rows(AuditRow.class, counts);
        requireAgreement(counts);
      } else {
        report.rows(Connections.Row.class, connections.list());
      }
    }
    return 0;
  }

  static void requireAgreement(List<AuditRow> counts) {
    for (AuditRow count : counts) {
      if (count.differs()) {
        throw new CommandException(
            ("broker %d counts %d %s and its kernel %d; audit again, and if they still differ, see"
                    + " 'rdma resource show' on that host")
                .formatted(count.broker(), count.ledger(), count.kind(), count.kernel()));
      }
    }
  }
}
