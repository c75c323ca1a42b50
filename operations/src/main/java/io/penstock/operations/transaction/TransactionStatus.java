package io.penstock.operations.transaction;

import io.penstock.operations.ClusterQueries;
import io.penstock.operations.CommandException;
import io.penstock.operations.FailureText;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.concurrent.ExecutionException;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.DescribeTransactionsOptions;
import org.apache.kafka.clients.admin.ListTransactionsOptions;
import org.apache.kafka.clients.admin.TransactionDescription;
import org.apache.kafka.clients.admin.TransactionState;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.TransactionalIdNotFoundException;
import org.jspecify.annotations.Nullable;

/**
 * A transactional id, with its producer and its latest transaction.
 *
 * @param openFor null unless a transaction is open
 * @param startMs when the open transaction began, which tells it from the producer's next; or -1
 */
public record TransactionStatus(
    String id,
    TransactionState state,
    @Nullable Duration openFor,
    long startMs,
    Duration timeout,
    long producerId,
    int producerEpoch,
    int coordinator,
    List<TopicPartition> partitions) {
  private static final Set<TransactionState> OPEN =
      EnumSet.of(
          TransactionState.ONGOING,
          TransactionState.PREPARE_COMMIT,
          TransactionState.PREPARE_ABORT);

  /**
   * What the coordinators said, in order of id.
   *
   * @param failures why some are missing
   */
  public record Listing(List<TransactionStatus> found, List<Throwable> failures) {
    /** All of them, or the first failure. */
    public List<TransactionStatus> complete() throws ExecutionException {
      if (!failures.isEmpty()) {
        throw new ExecutionException(failures.getFirst());
      }
      return found;
    }
  }

  /** The ids that the user may describe. {@code wait} bounds each of two rounds of questions. */
  public static Listing list(Admin admin, boolean onlyOpen, Duration wait)
      throws ExecutionException, InterruptedException {
    var options = new ListTransactionsOptions().filterStates(onlyOpen ? OPEN : Set.of());
    options.timeoutMs((int) wait.toMillis());
    List<String> ids = new ArrayList<>();
    List<Throwable> failures = new ArrayList<>();
    for (var broker : new TreeMap<>(admin.listTransactions(options).byBrokerId().get()).values()) {
      try {
        broker.get().forEach(listing -> ids.add(listing.transactionalId()));
      } catch (ExecutionException e) {
        failures.add(FailureText.unwrap(e));
      }
    }
    Listing described = describe(admin, ids, wait);
    failures.addAll(described.failures());
    return new Listing(
        // One may have ended between the two rounds.
        described.found().stream().filter(each -> !onlyOpen || each.openFor() != null).toList(),
        failures);
  }

  public static TransactionStatus fetch(Admin admin, String id, Duration wait)
      throws ExecutionException, InterruptedException {
    List<TransactionStatus> found = describe(admin, List.of(id), wait).complete();
    if (found.isEmpty()) {
      throw new CommandException(
          "there is no transactional id '%s'; 'penstock transactions list' shows them"
              .formatted(id),
          new TransactionalIdNotFoundException(id));
    }
    return found.getFirst();
  }

  /** Fences the producer, which aborts what it has not committed. */
  public void abort(Admin admin) throws ExecutionException, InterruptedException {
    requireUndecided();
    admin.fenceProducers(List.of(id)).all().get();
  }

  /** Fails unless there is a transaction to abort. */
  public void requireUndecided() {
    if (state != TransactionState.ONGOING) {
      throw new CommandException(
          "'%s' has no undecided transaction; its state is %s".formatted(id, state));
    }
  }

  /** Leaves out those that are unknown or have just expired. */
  private static Listing describe(Admin admin, Collection<String> ids, Duration wait)
      throws InterruptedException {
    var answers =
        admin.describeTransactions(
            ids, new DescribeTransactionsOptions().timeoutMs((int) wait.toMillis()));
    List<TransactionStatus> found = new ArrayList<>();
    List<Throwable> failures = new ArrayList<>();
    for (String id : new TreeSet<>(ids)) {
      try {
        found.add(of(id, answers.description(id).get()));
      } catch (ExecutionException e) {
        if (!(e.getCause() instanceof TransactionalIdNotFoundException)) {
          failures.add(FailureText.unwrap(e));
        }
      }
    }
    return new Listing(found, failures);
  }

  private static TransactionStatus of(String id, TransactionDescription txn) {
    long nowMs = System.currentTimeMillis();
    long openMs = Math.max(0, nowMs - txn.transactionStartTimeMs().orElse(nowMs));
    return new TransactionStatus(
        id,
        txn.state(),
        OPEN.contains(txn.state()) ? Duration.ofMillis(openMs) : null,
        txn.transactionStartTimeMs().orElse(-1),
        Duration.ofMillis(txn.transactionTimeoutMs()),
        txn.producerId(),
        txn.producerEpoch(),
        txn.coordinatorId(),
        txn.topicPartitions().stream().sorted(ClusterQueries.PARTITION_ORDER).toList());
  }
}
