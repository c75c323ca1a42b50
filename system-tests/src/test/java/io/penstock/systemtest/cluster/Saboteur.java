package io.penstock.systemtest.cluster;

import io.penstock.systemtest.harness.BrokerProcess;
import io.penstock.systemtest.harness.Cluster;
import io.penstock.systemtest.harness.Machine;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.concurrent.locks.LockSupport;
import java.util.function.IntSupplier;

/** Strikes the brokers of a cluster of three, with a {@link Fault} in each round. */
final class Saboteur {
  static final int ROUNDS = Integer.getInteger("faults.rounds", 3);
  static final long SEED = Long.getLong("faults.seed", 1);

  /** Past the session timeout, so that a fault may end before, during or after the failover. */
  private static final int LONGEST_TIMED_FAULT_MS = 4500;

  private final Random random = new Random(SEED);
  private final Cluster cluster;
  private final List<Fault> faults;
  private final Operator operator;
  private final Runnable awaitProgress;
  private int round;

  Saboteur(Cluster cluster, Network network, Operator operator, Runnable awaitProgress) {
    this.cluster = cluster;
    this.faults = Fault.ofProcessesAndLinks(cluster, network);
    this.operator = operator;
    this.awaitProgress = awaitProgress;
  }

  /** Strikes any broker. */
  void playRound() {
    playRound(() -> 1 + random.nextInt(cluster.brokers().size()));
  }

  /**
   * Strikes the broker whose id is given at the last moment, undoes it, and awaits progress.
   *
   * @return from the strike until its undoing began
   */
  Period playRound(IntSupplier aim) {
    Fault fault = faults.get(round < faults.size() ? round : random.nextInt(faults.size()));
    return playRound(fault, cluster.brokers(), aim);
  }

  /** The same with this fault, whose other victims are among these brokers. */
  Period playRound(Fault fault, List<BrokerProcess> exposed, IntSupplier aim) {
    boolean first = round < faults.size();
    // Later faults may strike while replicas are still catching up from the last.
    if (first || random.nextInt(3) > 0 || fault.harms(Fault.Harm.RECORDS)) {
      operator.awaitHealthy();
    }
    System.out.printf("Round %d: ", ++round);
    List<BrokerProcess> brokers = new ArrayList<>(exposed);
    Collections.shuffle(brokers, random);
    Collections.swap(brokers, 0, brokers.indexOf(cluster.broker(aim.getAsInt())));
    List<BrokerProcess> victims = brokers.subList(0, fault.victims());
    Period struck = strike(fault, victims, fault.isSurvivable() && (first || random.nextBoolean()));
    awaitProgress.run();
    return struck;
  }

  private Period strike(Fault fault, List<BrokerProcess> victims, boolean untilFailover) {
    Duration length = Machine.scaled(Duration.ofMillis(random.nextInt(LONGEST_TIMED_FAULT_MS)));
    System.out.printf(
        "%s %s %s",
        fault.name(),
        victims.stream().map(BrokerProcess::id).toList(),
        untilFailover ? "until clients resume" : "for " + length.toMillis() + " ms");
    long fromNs = System.nanoTime();
    Runnable undo = fault.strike().apply(victims);
    if (untilFailover) {
      awaitProgress.run();
    } else {
      LockSupport.parkNanos(length.toNanos());
    }
    var struck = new Period(fromNs, System.nanoTime());
    undo.run();
    return struck;
  }
}
