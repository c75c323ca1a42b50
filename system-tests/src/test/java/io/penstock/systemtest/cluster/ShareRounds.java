package io.penstock.systemtest.cluster;

import io.penstock.client.Transport;
import io.penstock.systemtest.harness.BrokerProcess;
import io.penstock.systemtest.harness.Cluster;
import io.penstock.systemtest.harness.Rig;
import java.util.List;
import java.util.Random;
import java.util.concurrent.locks.LockSupport;
import java.util.function.IntSupplier;
import org.apache.kafka.common.TopicPartition;

/** Faults aimed at the workers of a {@link ShareLoad} and at their brokers, and then its check. */
final class ShareRounds {
  static final String STATE_TOPIC = "__share_group_state";

  /** They take turns. */
  private enum Target {
    PARTITION_LEADER,
    STATE_COORDINATOR,
    GROUP_COORDINATOR
  }

  private ShareRounds() {}

  /** Starts the cluster, and workers that are stock, on tcp, on shm and on one transport more. */
  static void play(Rig rig, Cluster cluster, Network network, Transport more) {
    configure(cluster).each(network::connect).start();
    Operator operator = rig.own(new Operator(cluster.clientSettings()));
    operator.create(ShareLoad.topic());
    configureGroup(operator);
    // In this order, the first two rounds both kill and freeze the second.
    List<String> kinds = List.of(ShareWorker.STOCK, more.toString(), "shm", "tcp");
    var load = rig.own(new ShareLoad(rig, operator, cluster.bootstrapServers(), kinds));
    load.awaitProgress();
    System.out.printf("The workers began after %d ms%n", load.takeLongestPauseMs());
    // So that a new coordinator loads a log that compaction has been through.
    operator.configure(STATE_TOPIC, "segment.bytes", "32768");

    Saboteur saboteur = new Saboteur(cluster, network, operator, load::awaitProgress);
    Random random = new Random(Saboteur.SEED);
    for (int round = 0; round < Saboteur.ROUNDS; round++) {
      int turn = (int) (round + Saboteur.SEED - 1);
      Target target = Target.values()[Math.floorMod(turn, Target.values().length)];
      IntSupplier aim =
          () -> {
            // Leaders have just moved back. Unseen, the checker would blame that on the fault.
            load.awaitProgress();
            return locate(target, operator, random);
          };
      load.history.brokerFaults.add(saboteur.playRound(aim));
      System.out.printf(", aimed at the %s, pause %d ms", target, load.takeLongestPauseMs());
      strikeWorkers(load, load.worker(turn), load.worker(turn + 1), random.nextInt(3) > 0);
      System.out.println();
    }

    // What was finished must still be so after recovery.
    long killNs = System.nanoTime();
    cluster.each(BrokerProcess::kill).start();
    load.history.brokerFaults.add(new Period(killNs, System.nanoTime()));
    load.awaitProgress();
    load.check();
  }

  /** Gives the brokers the short timers that the load counts on. */
  static Cluster configure(Cluster cluster) {
    long heartbeatMs = TransactionLoad.HEARTBEAT.toMillis();
    long sessionMs = TransactionLoad.SESSION.toMillis();
    return cluster
        // Kafka's coordinator says so when it is cut off and can't store a member's expiry.
        .each(broker -> broker.allowLoggedErrors("CoordinatorTimerImpl .* timed out after"))
        .set("group.share.min.heartbeat.interval.ms", heartbeatMs)
        .set("group.share.heartbeat.interval.ms", heartbeatMs)
        .set("group.share.min.session.timeout.ms", sessionMs)
        .set("group.share.session.timeout.ms", sessionMs)
        .set("group.share.assignment.interval.ms", 0)
        .set("group.share.min.record.lock.duration.ms", ShareLoad.LOCK.toMillis())
        .set("group.share.record.lock.duration.ms", ShareLoad.LOCK.toMillis())
        .set("group.share.max.delivery.count.limit", ShareLoad.DELIVERY_LIMIT)
        // So that its leader is the one that stores every answer.
        .set("share.coordinator.state.topic.num.partitions", 1)
        .set("log.cleaner.backoff.ms", 4 * heartbeatMs);
  }

  static void configureGroup(Operator operator) {
    operator.configureGroup(ShareLoad.GROUP, "share.auto.offset.reset", "earliest");
    operator.configureGroup(
        ShareLoad.GROUP, "share.delivery.count.limit", String.valueOf(ShareLoad.DELIVERY_LIMIT));
  }

  /** One worker sleeps through its locks while another is killed with its own. */
  static void strikeWorkers(
      ShareLoad load,
      ShareWorkerProcess sleeper,
      ShareWorkerProcess doomed,
      boolean sleepsWithJobs) {
    System.out.printf("; FREEZE %s, KILL %s", sleeper.name, doomed.name);
    if (sleepsWithJobs) {
      sleeper.freezeWithJobs();
    } else {
      sleeper.freeze();
    }
    long thawNs = System.nanoTime() + ShareLoad.LOCK.toNanos() * 5 / 4;
    doomed.freezeWithJobs();
    load.replace(doomed);
    load.awaitProgress();
    LockSupport.parkNanos(thawNs - System.nanoTime());
    sleeper.thaw();
    load.awaitProgress();
    System.out.printf(", pause %d ms", load.takeLongestPauseMs());
  }

  private static int locate(Target target, Operator operator, Random random) {
    return switch (target) {
      case PARTITION_LEADER ->
          operator.leader(ShareLoad.PARTITIONS.get(random.nextInt(ShareLoad.PARTITIONS.size())));
      case STATE_COORDINATOR -> operator.leader(new TopicPartition(STATE_TOPIC, 0));
      case GROUP_COORDINATOR -> operator.shareGroupCoordinator(ShareLoad.GROUP);
    };
  }
}
