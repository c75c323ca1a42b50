package io.penstock.cli.host;

import io.penstock.cli.connect.ConnectOptions;
import io.penstock.cli.console.Console;
import io.penstock.cli.console.JsonOption;
import io.penstock.link.config.ClientSettings;
import io.penstock.link.network.Network;
import io.penstock.link.onesided.ControlChannel;
import io.penstock.operations.ClusterQueries;
import io.penstock.operations.CommandException;
import io.penstock.protocol.control.ControlReply;
import io.penstock.protocol.control.ControlRequest;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.apache.kafka.common.Node;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** {@code penstock connections}. */
@Command(name = "connections", description = "List each broker's clients and what they hold.")
public final class ConnectionsCommand implements Callable<Integer> {
  record Row(
      int broker,
      String transport,
      String principal,
      String clientId,
      String address,
      @Nullable Integer queuePair,
      long pinnedBytes,
      long ageSeconds) {}

  /** The kernel counts only some kinds. */
  record AuditRow(int broker, String kind, long ledger, @Nullable Long kernel) {
    boolean differs() {
      return kernel != null && kernel != ledger;
    }
  }

  record HolderRow(
      int broker,
      String transport,
      String principal,
      String clientId,
      String address,
      long deletedBytes,
      boolean connected) {}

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

  ConnectionsCommand(Console console) {
    report = new JsonOption(console);
  }

  @Override
  public Integer call() throws Exception {
    if (deleted && audit) {
      throw new CommandException("--audit and --deleted print different tables; give one of them");
    } else if (deleted) {
      report.rows(HolderRow.class, holders());
      return 0;
    }
    List<Row> rows = new ArrayList<>();
    List<AuditRow> counts = new ArrayList<>();
    try (var network = new Network(new ClientSettings(connection.settings()))) {
      for (Node broker : brokers()) {
        ControlReply.Report answer =
            ask(network, broker, new ControlRequest.Describe(audit), ControlReply.Report.class);
        answer.clients().stream()
            .sorted(Comparator.comparingLong(ControlReply.Client::ageMs).reversed())
            .forEach(client -> rows.add(row(broker, client)));
        answer.counts().forEach(count -> counts.add(row(broker, count)));
      }
    }
    if (audit) {
      report.rows(AuditRow.class, counts);
      requireAgreement(counts);
    } else {
      report.rows(Row.class, rows);
    }
    return 0;
  }

  private List<HolderRow> holders() throws Exception {
    List<HolderRow> rows = new ArrayList<>();
    try (var network = new Network(new ClientSettings(connection.settings()))) {
      for (Node broker : brokers()) {
        ask(network, broker, new ControlRequest.ListHolders(), ControlReply.Holders.class)
            .holders()
            .stream()
            .sorted(Comparator.comparingLong(ControlReply.Holder::deletedBytes).reversed())
            .forEach(holder -> rows.add(row(broker, holder)));
      }
    }
    return rows;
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

  private List<Node> brokers() throws Exception {
    return connection.ask(admin -> ClusterQueries.brokers(admin, brokerId));
  }

  private <R extends ControlReply> R ask(
      Network network, Node broker, ControlRequest request, Class<R> reply)
      throws ExecutionException, InterruptedException {
    long timeoutMs = connection.timeout().toMillis();
    try (var link = network.connect(broker).get(timeoutMs, TimeUnit.MILLISECONDS)) {
      if (!link.isPenstock()) {
        throw new CommandException(
            "broker " + broker.id() + " is not Penstock; only Penstock lists its connections");
      }
      return new ControlChannel(link).ask(request, reply).get(timeoutMs, TimeUnit.MILLISECONDS);
    } catch (TimeoutException e) {
      throw new CommandException(
          "broker " + broker.id() + " did not answer; raise --timeout, or pick one with --broker",
          e);
    }
  }

  private static Row row(Node broker, ControlReply.Client client) {
    return new Row(
        broker.id(),
        client.transport(),
        client.principal(),
        client.clientId(),
        client.address(),
        client.queuePair() < 0 ? null : client.queuePair(),
        client.pinnedBytes(),
        TimeUnit.MILLISECONDS.toSeconds(client.ageMs()));
  }

  private static HolderRow row(Node broker, ControlReply.Holder holder) {
    return new HolderRow(
        broker.id(),
        holder.transport(),
        holder.principal(),
        holder.clientId(),
        holder.address(),
        holder.deletedBytes(),
        holder.connected());
  }

  private static AuditRow row(Node broker, ControlReply.Count count) {
    return new AuditRow(
        broker.id(), count.kind(), count.ledger(), count.kernel() < 0 ? null : count.kernel());
  }
}
