package io.penstock.broker.replication.simulation;

import static io.penstock.broker.replication.simulation.Scheduler.ns;

import io.penstock.broker.controller.Command;
import io.penstock.broker.controller.Heartbeat;
import io.penstock.broker.metadata.BrokerInfo;
import io.penstock.broker.metadata.ClusterImage;
import io.penstock.broker.metadata.IsrChange;
import io.penstock.broker.metadata.LogEnd;
import io.penstock.broker.metadata.PartitionInfo;
import io.penstock.broker.metadata.RecordDeletion;
import io.penstock.broker.replication.Leadership;
import io.penstock.protocol.record.Batch;
import io.penstock.protocol.status.StatusEntry;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Map;
import org.apache.kafka.common.Uuid;

/** One run of a broker: the real {@link Leadership}, driven as the partition package drives it. */
final class SimBroker {
  private static final long MAX_LAG_MS = 250;

  final int id;
  final SimLog log;
  final Uuid incarnation;
  long epoch = Command.Register.UNCLEAN;
  boolean alive = true;
  long frozenUntilNs;

  /** The status entry as it is, and as it was: a torn read is a mixture of the two. */
  final ByteBuffer table = ByteBuffer.allocateDirect(StatusEntry.BYTES);

  final ByteBuffer previousTable = ByteBuffer.allocate(StatusEntry.BYTES);

  private final World world;
  private final BrokerInfo registration;
  private final StatusEntry status = new StatusEntry();
  private ClusterImage image = ClusterImage.EMPTY;
  private PartitionInfo info;
  private long leaseEndNs;
  private Leadership leadership;
  private SimFollower follower;

  SimBroker(World world, Machine machine, long cleanEpoch) {
    this.world = world;
    id = machine.id;
    log = machine.log;
    incarnation = world.newId();
    registration =
        new BrokerInfo(
            id,
            cleanEpoch,
            machine.folderId,
            incarnation,
            Map.of(),
            null,
            null,
            BrokerInfo.State.FENCED);
    every(SimController.HEARTBEAT_MS / 2, SimController.HEARTBEAT_MS, this::heartbeat);
    every(20, 100, this::propose);
    every(
        2,
        20,
        () -> {
          if (follower != null) {
            follower.poll();
          }
        });
    every(200, 2000, log::checkpoint);
    every(
        5,
        40,
        () -> {
          if (world.waitsForDisk && leadership != null) {
            log.flushed = log.end;
            refresh();
          }
        });
  }

  /** Runs an action as this process: never if it is dead, and later if it is frozen. */
  void receive(Runnable action) {
    if (alive && world.time.nowNs() < frozenUntilNs) {
      world.time.after(10, 60, () -> receive(action));
    } else if (alive) {
      action.run();
    }
  }

  void die() {
    alive = false;
    stopFollowing();
  }

  boolean serves(int leaderEpoch) {
    return isServing() && leadership.leaderEpoch() == leaderEpoch;
  }

  boolean believesItIsInSync() {
    return info != null && info.isr().contains(id);
  }

  void onImage(ClusterImage next) {
    BrokerInfo self = next.broker(id);
    if (next.version() <= image.version()
        || self == null
        || !self.incarnation().equals(incarnation)) {
      return;
    }
    image = next;
    epoch = self.epoch();
    info = next.partition(World.TOPIC_ID, 0);
    if (info == null) {
      return;
    }
    if (info.leader() == id) {
      lead();
      return;
    }
    leadership = null;
    publish();
    if (follower == null || follower.leaderEpoch != info.leaderEpoch()) {
      stopFollowing();
      follower =
          info.hasLeader() ? new SimFollower(world, this, info.leader(), info.leaderEpoch()) : null;
    }
  }

  void produce() {
    if (isServing() && !leadership.isBelowMinimum()) {
      ByteBuffer batch = world.newBatch();
      Batch.assign(batch, 0, log.end, leadership.leaderEpoch());
      log.append(batch);
      leadership.onAppend(log.end, world.time.nowNs());
      refresh();
    }
  }

  void listLatestOffset() {
    if (isServing()
        && (leadership.hasCaughtUp() || world.sabotage == Sabotage.ANSWER_BEFORE_CATCHING_UP)) {
      world.oracle.onLatestOffset(leadership.leaderEpoch(), log.watermark);
    }
  }

  void deleteRecords() {
    if (isServing()) {
      long offset = Math.max(0, log.watermark - world.time.below(20));
      world.oracle.onDeleteRecords(offset);
      log.advance(log.watermark, offset);
      refresh();
    }
  }

  void onReport(SimBroker from, int leaderEpoch, long offset) {
    if (leadership != null
        && leadership.onReport(from.id, from.epoch, leaderEpoch, offset, world.time.nowNs())) {
      refresh();
      propose();
    }
  }

  private void lead() {
    stopFollowing();
    if (leadership != null && leadership.leaderEpoch() == info.leaderEpoch()) {
      leadership.onAssignment(info, minInSync(), world.time.nowNs());
    } else {
      // A broker that hears late of an election may have lost power since, and be deposed already.
      if (world.controller.partition().leaderEpoch() == info.leaderEpoch()) {
        world.oracle.checkComplete(id, log, info.leaderEpoch());
      }
      leadership =
          new Leadership(
              World.TOPIC_ID,
              info,
              minInSync(),
              epoch,
              log.end,
              log.watermark,
              ns(MAX_LAG_MS),
              world.time.nowNs());
      world.elections++;
    }
    if (world.sabotage == Sabotage.COMMIT_BELOW_MINIMUM) {
      believe(info.isr(), 1);
    }
    refresh();
  }

  /** Tells the leadership what the controller has not said. */
  private void believe(List<Integer> isr, int minInSync) {
    leadership.onAssignment(
        new PartitionInfo(
            0,
            info.replicas(),
            isr,
            List.of(),
            id,
            info.leaderEpoch(),
            info.partitionEpoch(),
            List.of(),
            List.of(),
            RecordDeletion.NONE),
        minInSync,
        world.time.nowNs());
  }

  private void stopFollowing() {
    if (follower != null) {
      follower.revoke();
    }
    follower = null;
  }

  private int minInSync() {
    String own = image.topic(World.TOPIC_ID).configs().get(World.MIN_IN_SYNC);
    return own == null ? PartitionInfo.DEFAULT_MINIMUM : Integer.parseInt(own);
  }

  private boolean isServing() {
    return alive && leadership != null && world.time.nowNs() < leaseEndNs;
  }

  private void refresh() {
    leadership.onStored(world.waitsForDisk ? log.flushed : log.end);
    log.advance(leadership.watermark(), log.start);
    world.oracle.onLeaderWatermark(id, log, leadership.leaderEpoch());
    publish();
  }

  private void publish() {
    previousTable.put(0, table, 0, StatusEntry.BYTES);
    status.set(isServing(), leadership == null ? -1 : leadership.leaderEpoch(), 0, log.start);
    status.set(StatusEntry.Mark.HIGH_WATERMARK, log.watermark, 0, log.positionOf(log.watermark));
    status.set(StatusEntry.Mark.LOG_END, log.end, 0, log.batches.size());
    status.publishTo(table, 0);
  }

  private void propose() {
    boolean atRest = leadership != null && leadership.isAtRest();
    IsrChange change = leadership == null ? null : leadership.propose(image, world.time.nowNs());
    if (change == null) {
      return;
    } else if (atRest) {
      throw new IllegalStateException("A term at rest gets no ticks, yet had a change to propose");
    }
    toController(() -> world.controller.decide(new Command.AlterIsr(id, epoch, change)));
    if (world.sabotage == Sabotage.SHRINK_WITHOUT_CONTROLLER) {
      believe(info.isr().stream().filter(change.isr()::containsKey).toList(), minInSync());
    }
  }

  private void heartbeat() {
    long sentNs = world.time.nowNs();
    if (info != null && !info.hasLeader()) {
      log.flushed = log.end;
    }
    List<LogEnd> ends =
        info == null || info.hasLeader()
            ? List.of()
            : List.of(new LogEnd(World.TOPIC_ID, 0, info.leaderEpoch(), log.lastEpoch(), log.end));
    Heartbeat heartbeat =
        new Heartbeat(id, epoch, image.version(), BrokerInfo.State.ACTIVE, ends, world.level);
    toController(
        () -> {
          // A registration travels on its process's own connection, so none arrives from the dead.
          if (heartbeat.imageVersion() == 0 && alive) {
            world.controller.decide(new Command.Register(registration, world.level));
          }
          boolean granted = world.controller.grantsLease(heartbeat);
          ClusterImage latest = world.controller.image;
          world.send(
              World.CONTROLLER, id, () -> receive(() -> onHeartbeatReply(latest, granted, sentNs)));
        });
  }

  private void onHeartbeatReply(ClusterImage latest, boolean granted, long sentNs) {
    onImage(latest);
    if (granted) {
      leaseEndNs = Math.max(leaseEndNs, sentNs + ns(SimController.SESSION_MS));
    }
    if (leadership != null) {
      refresh();
    }
  }

  private void toController(Runnable request) {
    world.send(
        id,
        World.CONTROLLER,
        () -> {
          if (!world.silenced.contains(incarnation)) {
            request.run();
          }
        });
  }

  private void every(long minMs, long maxMs, Runnable action) {
    world.time.after(
        minMs,
        maxMs,
        () ->
            receive(
                () -> {
                  every(minMs, maxMs, action);
                  action.run();
                }));
  }
}
