package io.penstock.broker.controller;

import io.penstock.broker.metadata.BrokerInfo;
import io.penstock.broker.metadata.ClusterImage;
import io.penstock.broker.metadata.IsrChange;
import io.penstock.broker.metadata.LogEnd;
import io.penstock.broker.metadata.PartitionInfo;
import io.penstock.broker.metadata.TopicInfo;
import io.penstock.broker.metadata.TopicSpec;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.AlterConfigOp;
import org.apache.kafka.clients.admin.ConfigEntry;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.Uuid;

/** A controller, its image and a fake clock, with brokers that do as they are told. */
final class Scenario {
  static final long HEARTBEAT_NS = 500;
  static final long SESSION_NS = 3000;
  static final long REBALANCE_NS = 100_000;
  static final ControllerConfig CONFIG =
      new ControllerConfig(HEARTBEAT_NS, SESSION_NS, REBALANCE_NS, 2, Replication.DEFAULTS, 1000);
  static final TopicPartition T0 = new TopicPartition("t", 0);

  /** The brokers that send heartbeats, and what they ask for. */
  final Map<Integer, BrokerInfo.State> running = new TreeMap<>();

  final Map<Integer, LogEnd> logEnds = new HashMap<>();
  final Map<Integer, String> racks = new HashMap<>();
  ClusterImage image = ClusterImage.EMPTY;
  Controller controller = new Controller(CONFIG, image, 0);
  long nowNs;
  private long nextId = 1;

  Scenario start(Integer... ids) {
    for (int id : ids) {
      register(
          id,
          Command.Register.KILLED,
          image.broker(id) == null ? newId() : image.broker(id).folderId());
    }
    return this;
  }

  void startAfterPowerCut(Integer... ids) {
    for (int id : ids) {
      register(id, Command.Register.UNCLEAN, image.broker(id).folderId());
    }
  }

  void startCleanly(int id) {
    register(id, image.broker(id).epoch(), image.broker(id).folderId());
  }

  void startWiped(int id) {
    register(id, Command.Register.UNCLEAN, newId());
  }

  /** Ends the brokers' processes together, so that their ports refuse. */
  void kill(Integer... ids) {
    for (int id : ids) {
      running.remove(id);
      logEnds.remove(id);
      controller.onGone(image.broker(id), nowNs);
    }
    settle();
  }

  void newController() {
    controller = new Controller(CONFIG, image, nowNs);
  }

  void pass(long durationNs) {
    for (long endNs = nowNs + durationNs; nowNs < endNs; ) {
      nowNs += CONFIG.tickIntervalNs();
      settle();
    }
  }

  void settle() {
    for (int round = 0; round < 20; round++) {
      running.keySet().forEach(id -> heartbeat(id, image.version()));
      if (commit(controller.tick(image, nowNs)).records().isEmpty()) {
        return;
      }
    }
    throw new AssertionError("The controller never settles");
  }

  boolean heartbeat(int id, long version) {
    List<LogEnd> ends = logEnds.containsKey(id) ? List.of(logEnds.get(id)) : List.of();
    return controller.heartbeat(
        new Heartbeat(
            id,
            image.broker(id).epoch(),
            version,
            running.getOrDefault(id, BrokerInfo.State.ACTIVE),
            ends),
        nowNs);
  }

  Decision run(Command command) {
    Decision decision = commit(controller.decide(image, command, nowNs));
    if (decision.error() != null) {
      throw decision.error();
    }
    settle();
    return decision;
  }

  TopicInfo create(TopicSpec spec) {
    run(new Command.CreateTopic(newId(), spec, false));
    return image.topic(spec.name());
  }

  /** Creates topic "t" with one partition. */
  Scenario withReplicas(Integer... replicas) {
    create(new TopicSpec("t", -1, -1, Map.of(0, List.of(replicas)), Map.of()));
    return this;
  }

  void setMinimum(int inSync) {
    var entry = new ConfigEntry("min.insync.replicas", Integer.toString(inSync));
    var change = new AlterConfigOp(entry, AlterConfigOp.OpType.SET);
    run(new Command.AlterConfigs("t", false, List.of(change), false));
  }

  PartitionInfo partition() {
    return image.partition(T0);
  }

  Uuid topicId() {
    return image.topic("t").id();
  }

  Command.AlterIsr proposal(Integer... isr) {
    PartitionInfo now = partition();
    Map<Integer, Long> members =
        Stream.of(isr).collect(Collectors.toMap(id -> id, id -> image.broker(id).epoch()));
    return new Command.AlterIsr(
        now.leader(),
        image.broker(now.leader()).epoch(),
        new IsrChange(topicId(), 0, now.leaderEpoch(), now.partitionEpoch(), members));
  }

  void report(int id, int lastEpoch, long endOffset) {
    logEnds.put(id, new LogEnd(topicId(), 0, partition().leaderEpoch(), lastEpoch, endOffset));
    settle();
  }

  Uuid newId() {
    return new Uuid(7, nextId++);
  }

  private void register(int id, long cleanEpoch, Uuid folderId) {
    logEnds.remove(id);
    running.remove(id);
    run(
        new Command.Register(
            new BrokerInfo(
                id,
                cleanEpoch,
                folderId,
                newId(),
                Map.of(),
                racks.get(id),
                null,
                BrokerInfo.State.FENCED)));
    running.put(id, BrokerInfo.State.ACTIVE);
    settle();
  }

  private Decision commit(Decision decision) {
    image = decision.applyTo(image);
    return decision;
  }
}
