package io.penstock.systemtest.cluster;

import io.penstock.systemtest.cluster.History.Acknowledged;
import io.penstock.systemtest.cluster.History.Event;
import io.penstock.systemtest.cluster.History.Latest;
import io.penstock.systemtest.cluster.History.Read;
import io.penstock.systemtest.cluster.History.Value;
import io.penstock.systemtest.cluster.Replica.Entry;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Judges what clients saw of one partition against what its replicas hold in the end. */
final class HistoryChecker {
  enum Rule {
    /** An acknowledged record is in the log, at the offset that it was given. */
    NOTHING_LOST,
    NOTHING_REPEATED,
    /** A producer's records lie in the order it sent them. */
    NOTHING_REORDERED,
    /** Producers, consumers and the log agree on what each offset holds. */
    ONE_VALUE_PER_OFFSET,
    /** A consumer gets each offset below the watermark once, in order, and no other. */
    READS_FOLLOW_THE_LOG,
    LATEST_OFFSET_NEVER_FALLS,
    /** Every replica has the same batches below the watermark. */
    REPLICAS_IDENTICAL
  }

  record Violation(Rule rule, int partition, long offset, String detail) {}

  private final int partition;
  private final int watermark;
  private final List<Violation> violations = new ArrayList<>();
  private final Map<Long, Value> firstSeen = new HashMap<>();
  private final Map<String, Long> positions = new HashMap<>();
  private final List<Value> log;
  private long latest;

  private HistoryChecker(int partition, long watermark, Replica reference) {
    this.partition = partition;
    this.watermark = Math.toIntExact(watermark);
    this.log = reference.entries().stream().limit(watermark).map(Entry::value).toList();
  }

  /** Events and replicas of other partitions are passed over. */
  static List<Violation> check(
      int partition, long watermark, List<Event> events, List<Replica> allReplicas) {
    List<Replica> replicas =
        allReplicas.stream().filter(replica -> replica.partition() == partition).toList();
    HistoryChecker checker = new HistoryChecker(partition, watermark, replicas.getFirst());
    replicas.forEach(replica -> checker.compare(replicas.getFirst(), replica));
    events.stream().filter(event -> event.partition() == partition).forEach(checker::replay);
    checker.checkLog();
    checker.checkEnds();
    return checker.violations;
  }

  private void compare(Replica reference, Replica replica) {
    if (replica.entries().size() < watermark) {
      report(Rule.REPLICAS_IDENTICAL, replica.entries().size(), replica.name() + " ends here");
    }
    for (int offset = 0; offset < Math.min(log.size(), replica.entries().size()); offset++) {
      Entry expected = reference.entries().get(offset);
      Entry actual = replica.entries().get(offset);
      if (!actual.equals(expected)) {
        String detail =
            "%s has %s, but %s has %s"
                .formatted(replica.name(), actual, reference.name(), expected);
        report(Rule.REPLICAS_IDENTICAL, offset, detail);
        return;
      }
    }
  }

  private void replay(Event event) {
    switch (event) {
      case Acknowledged(_, long offset, Value value) -> {
        see(offset, value, "a producer");
        if (offset < 0 || offset >= log.size() || !log.get((int) offset).equals(value)) {
          report(Rule.NOTHING_LOST, offset, value + " was acknowledged");
        }
      }
      case Read(String consumer, _, long offset, Value value) -> {
        see(offset, value, consumer);
        long due = positions.getOrDefault(consumer, 0L);
        if (offset != due) {
          report(Rule.READS_FOLLOW_THE_LOG, offset, consumer + " was due offset " + due);
        }
        positions.put(consumer, offset + 1);
      }
      case Latest(_, long offset) -> seeLatest(offset);
    }
  }

  private void checkLog() {
    Set<Value> stored = new HashSet<>();
    Map<Integer, Value> lastByProducer = new HashMap<>();
    for (int offset = 0; offset < log.size(); offset++) {
      Value value = log.get(offset);
      see(offset, value, "the log");
      if (!stored.add(value)) {
        report(Rule.NOTHING_REPEATED, offset, value + " is stored again");
        continue;
      }
      Value last = lastByProducer.put(value.producer(), value);
      if (last != null && last.sequence() > value.sequence()) {
        report(Rule.NOTHING_REORDERED, offset, value + " follows " + last);
      }
    }
  }

  private void checkEnds() {
    seeLatest(watermark);
    positions.forEach(
        (consumer, position) -> {
          if (position != watermark) {
            report(Rule.READS_FOLLOW_THE_LOG, position, consumer + " did not end at " + watermark);
          }
        });
  }

  private void see(long offset, Value value, String witness) {
    Value first = firstSeen.putIfAbsent(offset, value);
    if (first != null && !first.equals(value)) {
      report(Rule.ONE_VALUE_PER_OFFSET, offset, witness + " has " + value + ", after " + first);
    }
  }

  private void seeLatest(long offset) {
    if (offset < latest) {
      report(Rule.LATEST_OFFSET_NEVER_FALLS, offset, "it had been " + latest);
    }
    latest = offset;
  }

  private void report(Rule rule, long offset, String detail) {
    violations.add(new Violation(rule, partition, offset, detail));
  }
}
