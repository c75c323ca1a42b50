package io.penstock.cli.admin;

import io.penstock.cli.connect.ConnectOptions;
import io.penstock.cli.console.Console;
import io.penstock.cli.console.JsonOption;
import io.penstock.operations.ClusterQueries;
import io.penstock.operations.CommandException;
import io.penstock.operations.text.Text;
import java.util.ArrayList;
import java.util.Collection;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.ListTransactionsOptions;
import org.apache.kafka.clients.admin.TransactionDescription;
import org.apache.kafka.clients.admin.TransactionListing;
import org.apache.kafka.clients.admin.TransactionState;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.TransactionalIdNotFoundException;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** {@code penstock transactions}. */
@Command(name = "transactions", description = "Show transactions, or abort one.")
public final class TransactionsCommand {
  private static final Set<TransactionState> OPEN =
      EnumSet.of(
          TransactionState.ONGOING,
          TransactionState.PREPARE_COMMIT,
          TransactionState.PREPARE_ABORT);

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
    var options = new ListTransactionsOptions().filterStates(onlyOpen ? OPEN : Set.of());
    List<Details> found =
        connection.ask(
            admin ->
                fetch(
                    admin,
                    admin.listTransactions(options).all().get().stream()
                        .map(TransactionListing::transactionalId)
                        .toList()));
    report.rows(Summary.class, found.stream().map(Summary::of).toList());
  }

  @Command(description = "Show an id's producer, and the partitions of its open transaction.")
  void describe(@Parameters(paramLabel = "ID", description = "The transactional id.") String id)
      throws Exception {
    Details details = connection.ask(admin -> fetchOne(admin, id));
    report.print(details, details::render);
  }

  @Command(
      description = "Abort an id's open transaction. Its producer is fenced, and must restart.")
  void abort(@Parameters(paramLabel = "ID", description = "The transactional id.") String id)
      throws Exception {
    connection.tell(
        admin -> {
          String state = fetchOne(admin, id).state();
          if (!state.equals(TransactionState.ONGOING.toString())) {
            throw new CommandException(
                "'%s' has no undecided transaction; its state is %s".formatted(id, state));
          }
          admin.fenceProducers(List.of(id)).all().get();
        });
    console.note("Fenced the producer of " + id + ", and aborted what it had not committed.");
  }

  private static Details fetchOne(Admin admin, String id)
      throws ExecutionException, InterruptedException {
    List<Details> found = fetch(admin, List.of(id));
    if (found.isEmpty()) {
      throw new CommandException(
          "there is no transactional id '%s'; 'penstock transactions list' shows them"
              .formatted(id));
    }
    return found.getFirst();
  }

  /** In order of id, without those that are unknown or have just expired. */
  private static List<Details> fetch(Admin admin, Collection<String> ids)
      throws ExecutionException, InterruptedException {
    var answers = admin.describeTransactions(ids);
    List<Details> found = new ArrayList<>();
    for (String id : new TreeSet<>(ids)) {
      try {
        found.add(Details.of(id, answers.description(id).get()));
      } catch (ExecutionException e) {
        if (!(e.getCause() instanceof TransactionalIdNotFoundException)) {
          throw e;
        }
      }
    }
    return found;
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

    static Details of(String id, TransactionDescription txn) {
      long nowMs = System.currentTimeMillis();
      long openMs = Math.max(0, nowMs - txn.transactionStartTimeMs().orElse(nowMs));
      return new Details(
          id,
          txn.state().toString(),
          OPEN.contains(txn.state()) ? TimeUnit.MILLISECONDS.toSeconds(openMs) : null,
          txn.transactionTimeoutMs(),
          txn.producerId(),
          txn.producerEpoch(),
          txn.coordinatorId(),
          txn.topicPartitions().stream()
              .sorted(ClusterQueries.PARTITION_ORDER)
              .map(TopicPartition::toString)
              .toList());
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
