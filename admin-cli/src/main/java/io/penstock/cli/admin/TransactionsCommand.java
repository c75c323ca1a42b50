package io.penstock.cli.admin;

import io.penstock.cli.connect.ConnectOptions;
import io.penstock.cli.console.Console;
import io.penstock.cli.console.JsonOption;
import io.penstock.operations.text.Text;
import io.penstock.operations.transaction.TransactionStatus;
import java.time.Duration;
import java.util.List;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** {@code penstock transactions}. */
@Command(name = "transactions", description = "Show transactions, or abort one.")
public final class TransactionsCommand {
  private final Console console;

  @Mixin ConnectOptions connection = new ConnectOptions();
  @Mixin JsonOption report;

  TransactionsCommand(Console console) {
    this.console = console;
    this.report = new JsonOption(console);
  }

  @Command(description = "List the transactional ids.")
  void list(
      @Option(names = "--open", description = "Only those with a transaction that has not ended.")
          boolean onlyOpen)
      throws Exception {
    List<TransactionStatus> found =
        connection.ask(
            admin -> TransactionStatus.list(admin, onlyOpen, connection.timeout()).complete());
    report.rows(Summary.class, found.stream().map(Details::of).map(Summary::of).toList());
  }

  @Command(description = "Show an id's producer, and the partitions of its open transaction.")
  void describe(@Parameters(paramLabel = "ID", description = "The transactional id.") String id)
      throws Exception {
    Details details =
        Details.of(
            connection.ask(admin -> TransactionStatus.fetch(admin, id, connection.timeout())));
    report.print(details, details::render);
  }

  @Command(
      description = "Abort an id's open transaction. Its producer is fenced, and must restart.")
  void abort(@Parameters(paramLabel = "ID", description = "The transactional id.") String id)
      throws Exception {
    connection.tell(admin -> TransactionStatus.fetch(admin, id, connection.timeout()).abort(admin));
    console.note("Fenced the producer of " + id + ", and aborted what it had not committed.");
  }

  record Summary(
      String id, String state, @Nullable Long openSeconds, int partitions, int coordinator) {
    static Summary of(Details all) {
      return new Summary(
          all.id(), all.state(), all.openSeconds(), all.partitions().size(), all.coordinator());
    }
  }

  record Details(
      String id,
      String state,
      @Nullable Long openSeconds,
      long timeoutMs,
      long producerId,
      int producerEpoch,
      int coordinator,
      List<String> partitions) {

    static Details of(TransactionStatus txn) {
      Duration openFor = txn.openFor();
      return new Details(
          txn.id(),
          txn.state().toString(),
          openFor == null ? null : openFor.toSeconds(),
          txn.timeout().toMillis(),
          txn.producerId(),
          txn.producerEpoch(),
          txn.coordinator(),
          txn.partitions().stream().map(TopicPartition::toString).toList());
    }

    String render() {
      return """
          Transactional id %s: %s%s
          Producer %d in epoch %d, timeout %d ms, coordinator %d
          Partitions: %s
          """
          .formatted(
              Text.escape(id),
              state,
              openSeconds == null ? "" : ", open for " + openSeconds + " s",
              producerId,
              producerEpoch,
              timeoutMs,
              coordinator,
              partitions.isEmpty() ? "none" : String.join(", ", partitions));
    }
  }
}
