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

/** Kills, freezes and cuts off the brokers of a cluster of three, a fault in each round. */
final class Saboteur {
  static final int ROUNDS = Integer.getInteger("faults.rounds", 3);
  static final long SEED = Long.getLong("faults.seed", 1);

  /** Past the session timeout, so that a fault may end before, during or after the failover. */
  private static final int LONGEST_TIMED_FAULT_MS = 4500;

  /** The first three are the shortest run's. */
  private enum Fault {
    KILL,
    FREEZE,
    CUT_FROM_BROKERS,
    CUT_FROM_ALL,
    CUT_ONE_LINK,
    KILL_TWO,
    FREEZE_TWO;

    /** Whether two brokers that can reach each other are sure to be left to serve. */
    boolean isSurvivable() {
      return compareTo(CUT_FROM_ALL) <= 0;
    }
  }

  private final Random random = new Random(SEED);
  private final Cluster cluster;
  private final Network network;
  private final Operator operator;
  private final Runnable awaitProgress;
  private int round;

  Saboteur(Cluster cluster, Network network, Operator operator, Runnable awaitProgress) {
    this.cluster = cluster;
    this.network = network;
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
    Fault[] faults = Fault.values();
    boolean first = round < faults.length;
    Fault fault = faults[first ? round : random.nextInt(faults.length)];
    // Later faults may strike while replicas are still catching up from the last.
    if (first || random.nextInt(3) > 0) {
      operator.awaitHealthy();
    }
    System.out.printf("Round %d: ", ++round);
    List<BrokerProcess> brokers = new ArrayList<>(cluster.brokers());
    Collections.shuffle(brokers, random);
    Collections.swap(brokers, 0, brokers.indexOf(cluster.broker(aim.getAsInt())));
    List<BrokerProcess> victims = brokers.subList(0, fault.isSurvivable() ? 1 : 2);
    Period struck = strike(fault, victims, fault.isSurvivable() && (first || random.nextBoolean()));
    awaitProgress.run();
    return struck;
  }

  private Period strike(Fault fault, List<BrokerProcess> victims, boolean untilFailover) {
    Duration length = Machine.scaled(Duration.ofMillis(random.nextInt(LONGEST_TIMED_FAULT_MS)));
    System.out.printf(
        "%s %s %s",
        fault,
        victims.stream().map(BrokerProcess::id).toList(),
        untilFailover ? "until clients resume" : "for " + length.toMillis() + " ms");

    BrokerProcess victim = victims.getFirst();
    long fromNs = System.nanoTime();
    switch (fault) {
      case KILL, KILL_TWO -> victims.forEach(BrokerProcess::kill);
      case FREEZE, FREEZE_TWO -> victims.forEach(BrokerProcess::freeze);
      case CUT_FROM_BROKERS -> network.cutFromBrokers(victim);
      case CUT_FROM_ALL -> {
        // Replies go first, so that records are stored which their producers will send again.
        network.cutRepliesToClients(victim);
        network.cutFromBrokers(victim);
      }
      case CUT_ONE_LINK -> network.cutBetween(victim, victims.getLast());
    }
    if (untilFailover) {
      awaitProgress.run();
    } else {
      LockSupport.parkNanos(length.toNanos());
    }
    var struck = new Period(fromNs, System.nanoTime());
    switch (fault) {
      case KILL, KILL_TWO -> cluster.start();
      case FREEZE, FREEZE_TWO -> victims.forEach(BrokerProcess::thaw);
      case CUT_FROM_BROKERS, CUT_FROM_ALL, CUT_ONE_LINK -> network.mend();
    }
    return struck;
  }
}
