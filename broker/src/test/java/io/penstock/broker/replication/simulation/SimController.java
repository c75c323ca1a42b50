package io.penstock.broker.replication.simulation;

import static io.penstock.broker.replication.simulation.Scheduler.ns;

import io.penstock.broker.controller.Command;
import io.penstock.broker.controller.Controller;
import io.penstock.broker.controller.ControllerConfig;
import io.penstock.broker.controller.Decision;
import io.penstock.broker.controller.Heartbeat;
import io.penstock.broker.controller.Replication;
import io.penstock.broker.metadata.ClusterImage;
import io.penstock.broker.metadata.MetadataRecord;
import io.penstock.broker.metadata.PartitionInfo;
import org.apache.kafka.common.errors.StaleBrokerEpochException;

/** The real controller, over a metadata log that commits at once. */
final class SimController {
  static final long HEARTBEAT_MS = 100;
  static final long SESSION_MS = 400;

  private static final ControllerConfig CONFIG =
      new ControllerConfig(ns(HEARTBEAT_MS), ns(SESSION_MS), 0, 1, Replication.DEFAULTS, 1);

  private final World world;
  private Controller controller = new Controller(CONFIG, ClusterImage.EMPTY, 0);
  ClusterImage image = ClusterImage.EMPTY;

  SimController(World world) {
    this.world = world;
    world.time.every(10, 25, this::tick);
  }

  PartitionInfo partition() {
    return image.partition(World.TOPIC_ID, 0);
  }

  /** Another voter takes over, knowing only the image. */
  void failOver() {
    world.note("the controller fails over");
    controller = new Controller(CONFIG, image, world.time.nowNs());
  }

  void tick() {
    commit(controller.tick(image, world.time.nowNs()));
  }

  void decide(Command command) {
    commit(controller.decide(image, command, world.time.nowNs()));
  }

  boolean grantsLease(Heartbeat heartbeat) {
    try {
      return controller.heartbeat(heartbeat, world.time.nowNs());
    } catch (StaleBrokerEpochException e) {
      return false;
    }
  }

  /** A probe finds that a broker's process is gone. */
  void onGone(int brokerId) {
    if (image.broker(brokerId) != null) {
      controller.onGone(image.broker(brokerId), world.time.nowNs());
    }
  }

  private static String describe(MetadataRecord record) {
    return switch (record) {
      case MetadataRecord.PutBroker put ->
          "broker "
              + put.broker().id()
              + " is "
              + put.broker().state()
              + " in epoch "
              + put.broker().epoch();
      case MetadataRecord.PutPartition put -> put.partition().toString();
      default -> record.toString();
    };
  }

  private void commit(Decision decision) {
    if (decision.records().isEmpty()) {
      return;
    }
    ClusterImage next = decision.applyTo(image);
    image = next;
    decision.records().forEach(record -> world.note(describe(record)));
    for (Machine machine : world.machines) {
      SimBroker broker = machine.broker;
      world.send(World.CONTROLLER, machine.id, () -> broker.receive(() -> broker.onImage(next)));
    }
  }
}
