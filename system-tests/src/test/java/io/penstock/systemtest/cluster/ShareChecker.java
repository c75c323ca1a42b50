package io.penstock.systemtest.cluster;

import static org.apache.kafka.clients.consumer.AcknowledgeType.RELEASE;

import io.penstock.systemtest.cluster.ShareHistory.Delivery;
import io.penstock.systemtest.cluster.ShareHistory.Job;
import io.penstock.systemtest.cluster.ShareHistory.Mishap;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Judges a work queue's history, once the group has no lag.
 *
 * <p>Workers see when a job arrives, and not when it was locked: it may have waited in a buffer or
 * a frozen process while its lock expired and another worker finished it. Nor do delivery counts
 * give the order, since a failover drops locks that were never stored, and their counts with them.
 * So two deliveries of a job break a rule only if neither order of them can be explained.
 *
 * <p>One assumption is made about time, in {@link #lockedAfterNs}.
 */
final class ShareChecker {
  enum Rule {
    /** Some worker accepted or rejected each job. To reach a worker that died is not enough. */
    NO_LOST_JOB,
    /** A job goes out again, counted, only once its lock has had a reason to end. */
    NO_DOUBLE_LOCK,
    /** A job whose acceptance or rejection was confirmed goes out no more. */
    NO_FINISHED_JOB_AGAIN
  }

  record Violation(Rule rule, String detail) {}

  private final ShareHistory history;
  private final long lockNs;
  private final long transitNs;
  private final Map<Integer, List<Period>> failovers = new HashMap<>();

  private ShareChecker(ShareHistory history, Duration lock, Duration transit) {
    this.history = history;
    lockNs = lock.toNanos();
    transitNs = transit.toNanos();
  }

  /**
   * No job may have come near the delivery limit, where the broker would be right to drop it.
   *
   * @param transit the longest that a job takes from a running broker to a worker that is polling
   */
  static List<Violation> check(ShareHistory history, Duration lock, Duration transit) {
    return new ShareChecker(history, lock, transit).check();
  }

  private List<Violation> check() {
    List<Violation> violations = new ArrayList<>();
    Map<Job, List<Delivery>> byJob =
        history.deliveries.stream().collect(Collectors.groupingBy(each -> each.job));
    history.stored.forEach(
        (job, sentNs) -> {
          List<Delivery> all = byJob.getOrDefault(job, List.of());
          if (all.stream().noneMatch(each -> each.finishes() && each.sentNs == sentNs)) {
            violations.add(new Violation(Rule.NO_LOST_JOB, job + ": " + all));
          }
        });
    byJob.forEach(
        (job, all) -> {
          all.sort(Comparator.comparingLong(each -> each.receivedNs));
          for (int i = 0; i < all.size(); i++) {
            Delivery first = all.get(i);
            for (Delivery second : all.subList(i + 1, all.size())) {
              if (!mayPrecede(first, second, all) && !mayPrecede(second, first, all)) {
                boolean finished = first.finishes() && first.confirmedNs < second.receivedNs;
                violations.add(
                    new Violation(
                        finished ? Rule.NO_FINISHED_JOB_AGAIN : Rule.NO_DOUBLE_LOCK,
                        job + ": " + first + "; " + second));
              }
            }
          }
        });
    return violations;
  }

  /** Whether a correct broker could have locked the job for one and then for the other. */
  private boolean mayPrecede(Delivery earlier, Delivery later, List<Delivery> all) {
    if (!mayHaveEnded(earlier, later.receivedNs)) {
      return false;
    }
    if (later.count <= earlier.count && !mayHaveFailedOver(earlier, later.receivedNs)) {
      return false;
    }
    if (!earlier.finishes() || earlier.confirmedNs == ShareHistory.NEVER) {
      return true;
    }
    // An answer is confirmed without its lock if the job is finished already, or if the same
    // worker has locked it again. Either way the later delivery was on its way by then.
    return mayHaveEnded(earlier, earlier.confirmedNs)
        && lockedAfterNs(later) <= earlier.confirmedNs
        && (earlier.worker.equals(later.worker)
            || all.stream()
                .anyMatch(
                    each ->
                        each != earlier
                            && each.finishes()
                            && each.answeredNs <= earlier.confirmedNs));
  }

  /** Whether a lock had any reason to end by then, with its job unfinished. */
  private boolean mayHaveEnded(Delivery delivery, long byNs) {
    long lockedNs = lockedAfterNs(delivery);
    // A client that wakes finds its requests overdue, and drops their connections.
    Stream<Period> thaws =
        periodsOf(history.freezes, delivery)
            .map(freeze -> new Period(freeze.toNs(), freeze.toNs() + transitNs));
    return lockedNs <= byNs
        && ((delivery.answer == RELEASE && delivery.answeredNs <= byNs)
            || byNs - lockedNs >= lockNs
            || mayHaveFailedOver(delivery, byNs)
            || Stream.concat(thaws, periodsOf(history.disconnections, delivery))
                .anyMatch(each -> each.overlaps(lockedNs, byNs)));
  }

  private boolean mayHaveFailedOver(Delivery delivery, long byNs) {
    long lockedNs = lockedAfterNs(delivery);
    return failovers.computeIfAbsent(delivery.job.partition(), this::findFailovers).stream()
        .anyMatch(each -> each.overlaps(lockedNs, byNs));
  }

  /**
   * A poll that came back empty shows that nothing was on its way for longer than the transit,
   * unless a process on the way had only just resumed. A broker that is still struck sends nothing
   * that is old, so it excuses nothing.
   */
  private long lockedAfterNs(Delivery delivery) {
    List<Period> stalls =
        Stream.concat(history.brokerFaults.stream(), periodsOf(history.freezes, delivery))
            .sorted(Comparator.comparingLong(Period::toNs).reversed())
            .toList();
    long earliestNs = delivery.idleNs - transitNs;
    for (Period stall : stalls) {
      if (earliestNs <= stall.toNs() && stall.toNs() <= delivery.receivedNs) {
        earliestNs = Math.min(earliestNs, stall.fromNs() - transitNs);
      }
    }
    return Math.max(earliestNs, delivery.sentNs);
  }

  /**
   * The faults, and each time between a job of one leader epoch and the first of the next: leaders
   * also move back, or are deposed for being slow.
   */
  private List<Period> findFailovers(int partition) {
    TreeMap<Integer, Long> lastSentNs = new TreeMap<>();
    Map<Integer, Long> firstReceivedNs = new HashMap<>();
    for (Delivery each : history.deliveries) {
      if (each.job.partition() == partition) {
        lastSentNs.merge(each.leaderEpoch, each.sentNs, Math::max);
        firstReceivedNs.merge(each.leaderEpoch, each.receivedNs, Math::min);
      }
    }
    List<Period> periods = new ArrayList<>(history.brokerFaults);
    for (int epoch : lastSentNs.headMap(lastSentNs.lastKey()).keySet()) {
      var change =
          new Period(lastSentNs.get(epoch), firstReceivedNs.get(lastSentNs.higherKey(epoch)));
      // A fault explains the change, and the moments before it are those that matter most.
      long fromNs =
          history.brokerFaults.stream()
              .mapToLong(Period::fromNs)
              .filter(ns -> change.overlaps(ns, ns))
              .min()
              .orElse(change.fromNs());
      periods.add(new Period(fromNs, change.toNs()));
    }
    return periods;
  }

  private static Stream<Period> periodsOf(List<Mishap> mishaps, Delivery delivery) {
    return mishaps.stream()
        .filter(each -> each.worker().equals(delivery.worker))
        .map(Mishap::period);
  }
}
