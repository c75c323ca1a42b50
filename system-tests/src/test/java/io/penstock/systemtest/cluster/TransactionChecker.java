package io.penstock.systemtest.cluster;

import io.penstock.systemtest.cluster.TransactionHistory.Delivery;
import io.penstock.systemtest.cluster.TransactionHistory.Outcome;
import io.penstock.systemtest.cluster.TransactionHistory.Reading;
import io.penstock.systemtest.cluster.TransactionHistory.Transaction;
import io.penstock.systemtest.cluster.TransactionHistory.TransactionId;
import io.penstock.systemtest.cluster.TransactionHistory.Write;
import io.penstock.systemtest.cluster.TransactionHistory.WriteId;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Set;
import java.util.TreeMap;
import org.apache.kafka.common.TopicPartition;

/**
 * Judges a history against the <b>final reading</b>: every partition from its start to its end,
 * once no transaction is open and every input has been consumed.
 */
final class TransactionChecker {
  enum Rule {
    NO_ABORTED_READ,
    /** A committed transaction is there, and so is an output for each input. */
    NO_LOST_WRITE,
    /** A record is there once, and one transaction holds an input's outputs. */
    NO_DOUBLED_WRITE,
    /** All of a transaction is there or none, even if its producer never learned which. */
    NO_TORN_TRANSACTION,
    /** In a partition, a writer's records lie in the order it sent them. */
    NO_REORDERED_WRITE,
    /** Whenever and wherever a reader begins, it gets what the final reading has there. */
    READERS_AGREE
  }

  record Violation(Rule rule, String detail) {}

  private static final Comparator<WriteId> AS_SENT =
      Comparator.<WriteId>comparingLong(id -> id.transaction().number())
          .thenComparingInt(WriteId::index);

  private final TransactionHistory history;
  private final List<Violation> violations = new ArrayList<>();
  private final Map<TopicPartition, NavigableMap<Long, Delivery>> logs = new HashMap<>();
  private final Map<WriteId, Write> visible = new HashMap<>();

  private TransactionChecker(TransactionHistory history) {
    this.history = history;
  }

  static List<Violation> check(TransactionHistory history, List<Reading> finalReading) {
    TransactionChecker checker = new TransactionChecker(history);
    finalReading.forEach(checker::checkNothingAborted);
    finalReading.forEach(checker::addToLog);
    checker.checkTransactions();
    checker.checkOutputs();
    history.readings.forEach(checker::checkNothingAborted);
    history.readings.forEach(checker::checkAgreement);
    return checker.violations;
  }

  private void checkNothingAborted(Reading reading) {
    for (Delivery delivery : reading.deliveries()) {
      Transaction transaction = history.transactions.get(delivery.write().id().transaction());
      if (transaction == null || transaction.outcome() == Outcome.ABORTED) {
        report(
            Rule.NO_ABORTED_READ,
            "%s got %s from %s",
            reading.reader(),
            delivery,
            reading.partition());
      }
    }
  }

  private void addToLog(Reading reading) {
    TopicPartition partition = reading.partition();
    Map<Long, Delivery> log = logs.computeIfAbsent(partition, _ -> new TreeMap<>());
    Map<String, WriteId> lastByWriter = new HashMap<>();
    for (Delivery delivery : reading.deliveries()) {
      log.put(delivery.offset(), delivery);
      WriteId id = delivery.write().id();
      if (visible.put(id, delivery.write()) != null) {
        report(Rule.NO_DOUBLED_WRITE, "%s in %s is a repeat", delivery, partition);
        continue;
      }
      WriteId last = lastByWriter.put(id.transaction().writer(), id);
      if (last != null && AS_SENT.compare(last, id) > 0) {
        report(Rule.NO_REORDERED_WRITE, "%s in %s follows %s", delivery, partition, last);
      }
    }
  }

  private void checkTransactions() {
    Map<TransactionId, Integer> counts = new HashMap<>();
    visible.keySet().forEach(id -> counts.merge(id.transaction(), 1, Integer::sum));
    history.transactions.forEach(
        (id, transaction) -> {
          int count = counts.getOrDefault(id, 0);
          if (count == 0 && transaction.outcome() == Outcome.COMMITTED) {
            report(Rule.NO_LOST_WRITE, "%s was committed, and is gone", id);
          } else if (count != 0 && count != transaction.writes()) {
            report(Rule.NO_TORN_TRANSACTION, "%s, %s, shows %d writes", id, transaction, count);
          }
        });
  }

  /** Offsets that don't share the fate of their transaction show here. */
  private void checkOutputs() {
    Map<WriteId, Set<TransactionId>> makers = new HashMap<>();
    for (Write write : visible.values()) {
      write
          .input()
          .map(input -> makers.computeIfAbsent(input, _ -> new HashSet<>()))
          .ifPresent(transactions -> transactions.add(write.id().transaction()));
    }
    for (Write write : visible.values()) {
      if (write.input().isEmpty() && !makers.containsKey(write.id())) {
        report(Rule.NO_LOST_WRITE, "%s was consumed, and has no output", write);
      }
    }
    makers.forEach(
        (input, transactions) -> {
          if (transactions.size() > 1) {
            report(Rule.NO_DOUBLED_WRITE, "%s has outputs in each of %s", input, transactions);
          }
        });
  }

  private void checkAgreement(Reading reading) {
    List<Delivery> due =
        List.copyOf(logs.get(reading.partition()).subMap(reading.from(), reading.to()).values());
    List<Delivery> got = reading.deliveries();
    int same = 0;
    while (same < Math.min(due.size(), got.size()) && due.get(same).equals(got.get(same))) {
      same++;
    }
    if (same < Math.max(due.size(), got.size())) {
      report(
          Rule.READERS_AGREE,
          "%s, reading %s from %d to %d, got %s in place of %s",
          reading.reader(),
          reading.partition(),
          reading.from(),
          reading.to(),
          same < got.size() ? got.get(same) : "nothing",
          same < due.size() ? due.get(same) : "nothing");
    }
  }

  @SuppressWarnings("AnnotateFormatMethod")
  private void report(Rule rule, String format, Object... arguments) {
    violations.add(new Violation(rule, format.formatted(arguments)));
  }
}
