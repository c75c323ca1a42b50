package io.penstock.broker.replication.simulation;

import io.penstock.broker.controller.Command;
import io.penstock.broker.metadata.BrokerInfo;
import io.penstock.broker.metadata.PartitionInfo;
import org.apache.kafka.common.Uuid;

/** What outlives a run of a broker: its id and its disk. */
final class Machine {
  final int id;
  SimLog log = new SimLog();
  Uuid folderId;
  SimBroker broker;

  private final World world;
  private long cleanEpoch = Command.Register.UNCLEAN;
  private boolean lostData;

  Machine(World world, int id) {
    this.world = world;
    this.id = id;
    folderId = world.newId();
    broker = new SimBroker(world, this, cleanEpoch);
  }

  void start() {
    if (!broker.alive) {
      broker = new SimBroker(world, this, cleanEpoch);
    }
  }

  void stopCleanly() {
    broker.die();
    log.checkpoint();
    cleanEpoch = broker.epoch;
  }

  /** As {@code kill -9}: the page cache survives. */
  void kill() {
    // A broker notes the machine's boot only once it has registered and recovered its logs.
    boolean bootIsNoted =
        broker.epoch != Command.Register.UNCLEAN || cleanEpoch != Command.Register.UNCLEAN;
    crash(log.end, bootIsNoted);
  }

  void losePower() {
    crash(
        log.flushed + world.time.below((int) (log.end - log.flushed) + 1),
        world.sabotage == Sabotage.HIDE_POWER_LOSS);
    log.flushed = log.end;
  }

  void wipe() {
    kill();
    log = new SimLog();
    folderId = world.newId();
    cleanEpoch = Command.Register.UNCLEAN;
    lostData = true;
  }

  /** Whether this replica is in the in-sync set and still has all that it received there. */
  boolean keepsAcknowledgedData() {
    PartitionInfo partition = world.controller.partition();
    BrokerInfo registered = world.controller.image.broker(id);
    if (broker.alive
        && registered.incarnation().equals(broker.incarnation)
        && !partition.suspects().contains(id)) {
      lostData = false; // The controller has seen the restart, and has dealt with it.
    }
    return !lostData && partition.isr().contains(id);
  }

  private void crash(long survivingEnd, boolean sameBoot) {
    broker.die();
    lostData |= survivingEnd < log.end && !world.waitsForDisk;
    log.crash(survivingEnd);
    cleanEpoch = sameBoot ? Command.Register.KILLED : Command.Register.UNCLEAN;
    if (world.sabotage == Sabotage.HIDE_CRASH) {
      cleanEpoch = broker.epoch;
    }
  }
}
