package io.penstock.console.cluster;

import io.penstock.console.page.Figures;
import io.penstock.console.page.Trouble;
import io.penstock.operations.cluster.ClusterStatus.Broker;
import io.penstock.operations.cluster.ClusterStatus.Unhealthy;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** Puts a checkup into words: what is wrong and why, and what has changed. */
public final class Diagnosis {
  /** Where {@code penstock doctor} warns too. */
  private static final long LOW_DISK_BYTES = 1L << 30;

  /** Where a broker counts its disk as full. */
  private static final long FULL_DISK_BYTES = 16L << 20;

  /**
   * One thing that is wrong.
   *
   * @param grave whether clients fail because of it
   */
  public record Problem(boolean grave, String title, String detail, List<Pointer> pointers) {}

  /** A link to a cause, by the id of its element on the page. */
  public record Pointer(String label, String id) {}

  private Diagnosis() {}

  /** The gravest first. */
  static List<Problem> problems(Checkup now) {
    List<Broker> lost = now.brokers().stream().filter(broker -> !now.isUp(broker)).toList();
    if (!now.isCurrent()) {
      // Every lesser problem would be drawn from old figures.
      return List.of(outage(now, pointers(lost.stream().map(Broker::id))));
    }
    List<Problem> problems = new ArrayList<>();
    lost.forEach(broker -> problems.add(lost(now, broker)));
    partitions(now, now.offline(), true, "offline", "Reads and writes fail.")
        .ifPresent(problems::add);
    var refusing = now.underReplicated().stream().filter(now::refusesWrites).toList();
    partitions(now, refusing, true, "below min.insync.replicas", "Writes with acks=all fail.")
        .ifPresent(problems::add);
    partitions(now, now.underReplicated(), false, "short of replicas", "Records have fewer copies.")
        .ifPresent(problems::add);
    now.brokers().forEach(broker -> disk(broker).ifPresent(problems::add));
    problems.sort(Comparator.comparing(problem -> !problem.grave()));
    return problems;
  }

  static List<String> changes(Checkup before, Checkup now) {
    List<String> changes = new ArrayList<>();
    for (Broker broker : now.brokers()) {
      Optional<Broker> earlier =
          before.brokers().stream().filter(one -> one.id() == broker.id()).findFirst();
      String name = ClusterMonitor.nameOf(broker.id());
      if (earlier.isEmpty()) {
        changes.add(name + " joined");
      } else if (before.isUp(earlier.get()) != now.isUp(broker)) {
        changes.add(name + (now.isUp(broker) ? " is back" : " went down"));
      }
      if (leads(broker) && earlier.filter(Diagnosis::leads).isEmpty()) {
        changes.add(name + " leads the quorum");
      }
    }
    if ((before.trouble() == null) != (now.trouble() == null)) {
      changes.add("The cluster " + (now.trouble() == null ? "answers again" : "stopped answering"));
    }
    return changes;
  }

  private static Problem outage(Checkup now, List<Pointer> lost) {
    Trouble trouble = now.trouble();
    String age = " The tables are from " + Figures.time(now.known().time()) + ".";
    if (trouble == null || now.brokers().stream().noneMatch(now::isUp)) {
      String detail = "They are all down, or the console is cut off from them.";
      return new Problem(true, "No broker answers", detail + age, lost);
    }
    if (now.lacksMajority()) {
      String detail =
          "Voters up: %d of %d. The cluster serves nobody until most of them are back."
              .formatted(now.votersUp(), now.voters().size());
      return new Problem(true, "The quorum has no majority", detail + age, lost);
    }
    return new Problem(true, trouble.title(), trouble.detail() + age, lost);
  }

  private static Problem lost(Checkup now, Broker broker) {
    String detail =
        now.state(broker).equals("down")
            ? "It holds " + Figures.count(broker.replicas(), "replica") + "."
            : "It has just failed, or the console can't reach it.";
    if (broker.quorum() != null && now.votersUp() == now.voters().size() / 2 + 1) {
      detail += " If another voter fails, the cluster stops.";
    }
    String title = ClusterMonitor.nameOf(broker.id()) + " is " + now.state(broker);
    return new Problem(false, title, detail, pointers(Stream.of(broker.id())));
  }

  private static Optional<Problem> partitions(
      Checkup now, List<Unhealthy> found, boolean grave, String state, String effect) {
    if (found.isEmpty()) {
      return Optional.empty();
    }
    List<Integer> missing =
        found.stream().flatMap(one -> now.missing(one).stream()).distinct().toList();
    String cause =
        missing.isEmpty() || !missing.stream().allMatch(now::isLost)
            ? " A replica is catching up, or its log has failed: see what its broker logged."
            : " A broker with a replica is down.";
    List<Pointer> pointers = new ArrayList<>(pointers(missing.stream()));
    pointers.add(new Pointer("Partitions", "partitions"));
    String title =
        Figures.count(found.size(), "partition") + (found.size() == 1 ? " is " : " are ") + state;
    return Optional.of(new Problem(grave, title, effect + cause, pointers));
  }

  private static Optional<Problem> disk(Broker broker) {
    var free = broker.diskFreeBytes();
    if (free == null || free.bytes() >= LOW_DISK_BYTES) {
      return Optional.empty();
    }
    boolean full = free.bytes() < FULL_DISK_BYTES;
    return Optional.of(
        new Problem(
            full,
            "The disk of broker %d is %s".formatted(broker.id(), full ? "full" : "nearly full"),
            "It has " + Figures.size(free) + " free. Lower a topic's retention, or add space.",
            pointers(Stream.of(broker.id()))));
  }

  private static List<Pointer> pointers(Stream<Integer> brokers) {
    return brokers
        .sorted()
        .map(id -> new Pointer(ClusterMonitor.nameOf(id), "broker-" + id))
        .toList();
  }

  private static boolean leads(Broker broker) {
    return "leader".equals(broker.quorum());
  }
}
