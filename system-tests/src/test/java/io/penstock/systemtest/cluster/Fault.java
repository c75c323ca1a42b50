package io.penstock.systemtest.cluster;

import io.penstock.systemtest.harness.BrokerProcess;
import io.penstock.systemtest.harness.Cluster;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Function;

/**
 * Something that befalls one or two brokers of three.
 *
 * @param strike does it to the victims, and returns its undoing
 */
record Fault(
    String name, int victims, Set<Harm> harms, Function<List<BrokerProcess>, Runnable> strike) {
  enum Harm {
    /** The process ends. */
    PROCESS,
    /** The host's firewall changes. */
    LINKS,
    /** The victim's copies lose something, so every other replica must be in sync beforehand. */
    RECORDS
  }

  /** Kills, freezes and cuts. The first three are the shortest run's. */
  static List<Fault> ofProcessesAndLinks(Cluster cluster, Network network) {
    Function<List<BrokerProcess>, Runnable> kill =
        victims -> {
          victims.forEach(BrokerProcess::kill);
          return cluster::start;
        };
    Function<List<BrokerProcess>, Runnable> freeze =
        victims -> {
          victims.forEach(BrokerProcess::freeze);
          return () -> victims.forEach(BrokerProcess::thaw);
        };
    return List.of(
        new Fault("KILL", 1, Set.of(Harm.PROCESS), kill),
        new Fault("FREEZE", 1, Set.of(), freeze),
        cut("CUT_FROM_BROKERS", 1, network, victims -> network.cutFromBrokers(victims.getFirst())),
        cut(
            "CUT_FROM_ALL",
            1,
            network,
            victims -> {
              // Replies go first, so that records are stored which their producers will send again.
              network.cutRepliesToClients(victims.getFirst());
              network.cutFromBrokers(victims.getFirst());
            }),
        cut(
            "CUT_ONE_LINK",
            2,
            network,
            victims -> network.cutBetween(victims.getFirst(), victims.getLast())),
        new Fault("KILL_TWO", 2, Set.of(Harm.PROCESS), kill),
        new Fault("FREEZE_TWO", 2, Set.of(), freeze));
  }

  /** Whether two brokers that can reach each other are sure to be left to serve. */
  boolean isSurvivable() {
    return victims == 1;
  }

  boolean harms(Harm harm) {
    return harms.contains(harm);
  }

  private static Fault cut(
      String name, int victims, Network network, Consumer<List<BrokerProcess>> cut) {
    return new Fault(
        name,
        victims,
        Set.of(Harm.LINKS),
        chosen -> {
          cut.accept(chosen);
          return network::mend;
        });
  }
}
