package io.penstock.systemtest.cluster;

import io.penstock.client.Transport;
import io.penstock.systemtest.harness.BrokerProcess;
import io.penstock.systemtest.harness.Cluster;
import io.penstock.systemtest.harness.Rig;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.locks.LockSupport;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** The body of {@link FaultTest}, which runs it in a network namespace of its own. */
class FaultRounds {
  static final int ROUNDS = Integer.getInteger("faults.rounds", 3);
  static final long SEED = Long.getLong("faults.seed", 1);

  /** Set to 1, this breaks the promise that the checker holds the cluster to. */
  static final String ACKS = System.getProperty("faults.acks", "all");

  /** Past the session timeout, so that a fault may end before, during or after the failover. */
  private static final int LONGEST_TIMED_FAULT_MS = 4500;

  @RegisterExtension static final Rig rig = new Rig();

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
  private Switchboard network;
  private Cluster cluster;
  private Workload workload;

  @Test
  void historyIsSound() {
    network = new Switchboard(rig);
    // Shared memory would pass through every cut.
    cluster = rig.cluster(3).each(network::connect).set("transports", "tcp").start();
    Operator operator = rig.own(new Operator(cluster.clientSettings()));
    operator.create(Workload.topic());
    Map<String, Object> settings = cluster.clientSettings(Transport.TCP);
    settings.put("acks", ACKS);
    workload = rig.own(new Workload(operator, settings));
    workload.awaitProgress();

    Fault[] faults = Fault.values();
    for (int round = 0; round < ROUNDS; round++) {
      boolean first = round < faults.length;
      Fault fault = faults[first ? round : random.nextInt(faults.length)];
      // Later faults may strike while replicas are still catching up from the last.
      if (first || random.nextInt(3) > 0) {
        operator.awaitHealthy();
      }
      System.out.printf("Round %d: ", round + 1);
      strike(fault, fault.isSurvivable() && (first || random.nextBoolean()));
      workload.awaitProgress();
      System.out.printf("; pauses %s ms%n", workload.takePausesMs());
    }

    workload.finish();
    cluster.each(BrokerProcess::kill);
    workload.check(cluster.brokers().stream().map(BrokerProcess::dataFolder).toList());
  }

  private void strike(Fault fault, boolean untilFailover) {
    List<BrokerProcess> brokers = new ArrayList<>(cluster.brokers());
    Collections.shuffle(brokers, random);
    List<BrokerProcess> victims = brokers.subList(0, fault.isSurvivable() ? 1 : 2);
    Duration length = Duration.ofMillis(random.nextInt(LONGEST_TIMED_FAULT_MS));
    System.out.printf(
        "%s %s %s",
        fault,
        victims.stream().map(BrokerProcess::id).toList(),
        untilFailover ? "until clients resume" : "for " + length.toMillis() + " ms");

    BrokerProcess victim = victims.getFirst();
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
      workload.awaitProgress();
    } else {
      LockSupport.parkNanos(length.toNanos());
    }
    switch (fault) {
      case KILL, KILL_TWO -> cluster.start();
      case FREEZE, FREEZE_TWO -> victims.forEach(BrokerProcess::thaw);
      case CUT_FROM_BROKERS, CUT_FROM_ALL, CUT_ONE_LINK -> network.mend();
    }
  }
}
