package io.penstock.systemtest.cluster;

import io.penstock.client.Transport;
import io.penstock.systemtest.harness.BrokerProcess;
import io.penstock.systemtest.harness.Cluster;
import io.penstock.systemtest.harness.Rig;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;

/** Faults aimed at whatever a {@link TransactionLoad} depends on, and then its check. */
final class TransactionRounds {
  /** They take turns. */
  private enum Target {
    TRANSACTION_COORDINATOR,
    GROUP_COORDINATOR,
    PARTITION_LEADER,
    METADATA_LEADER
  }

  private TransactionRounds() {}

  /** Starts the cluster, whose brokers copy over the transport that Penstock's clients use. */
  static void play(Rig rig, Cluster cluster, Network network, Transport transport) {
    configure(cluster).each(network::connect).each(broker -> broker.offer(transport)).start();
    Operator operator = rig.own(new Operator(cluster.clientSettings()));
    TransactionLoad.topics().forEach(operator::create);
    var load = rig.own(new TransactionLoad(operator, cluster.clientSettings(transport)));
    load.awaitProgress();
    // So that a new coordinator loads a log that compaction has been through.
    operator.configure("__consumer_offsets", "segment.bytes", "32768");
    operator.configure("__transaction_state", "segment.bytes", "32768");

    Saboteur saboteur = new Saboteur(cluster, network, operator, load::awaitProgress);
    Random random = new Random(Saboteur.SEED);
    List<Target> targets = new ArrayList<>(List.of(Target.values()));
    // Transports begin at different targets, so that short runs meet more pairs of fault and
    // target.
    Collections.rotate(targets, transport == Transport.TCP ? 0 : -1);
    for (int round = 0; round < Saboteur.ROUNDS; round++) {
      Target target = targets.get(Math.floorMod(round + Saboteur.SEED - 1, targets.size()));
      saboteur.playRound(() -> locate(target, operator, random));
      System.out.printf(
          ", aimed at the %s; longest pauses %s ms%n", target, load.takeLongestPausesMs());
    }

    load.finish();
    // What is judged is then what recovery makes of the logs.
    cluster.each(BrokerProcess::kill).start();
    load.check();
  }

  /** Gives the brokers the short timers that the load counts on. */
  static Cluster configure(Cluster cluster) {
    long heartbeatMs = TransactionLoad.HEARTBEAT.toMillis();
    long sessionMs = TransactionLoad.SESSION.toMillis();
    return cluster
        // Kafka's coordinator says so when it is cut off and can't store a member's expiry.
        .each(broker -> broker.allowLoggedErrors("CoordinatorTimerImpl .* timed out after"))
        .set("group.consumer.min.heartbeat.interval.ms", heartbeatMs)
        .set("group.consumer.heartbeat.interval.ms", heartbeatMs)
        .set("group.consumer.min.session.timeout.ms", sessionMs)
        .set("group.consumer.session.timeout.ms", sessionMs)
        .set("transaction.abort.timed.out.transaction.cleanup.interval.ms", heartbeatMs)
        .set("log.cleaner.backoff.ms", 4 * heartbeatMs);
  }

  private static int locate(Target target, Operator operator, Random random) {
    return switch (target) {
      case TRANSACTION_COORDINATOR ->
          operator.transactionCoordinator(any(TransactionLoad.transactionalIds(), random));
      case GROUP_COORDINATOR -> operator.groupCoordinator(TransactionLoad.GROUP);
      case PARTITION_LEADER -> operator.leader(any(TransactionLoad.PARTITIONS, random));
      case METADATA_LEADER -> operator.quorum().leaderId();
    };
  }

  private static <T> T any(List<T> choices, Random random) {
    return choices.get(random.nextInt(choices.size()));
  }
}
