package io.penstock.broker.replication.simulation;

import static io.penstock.broker.replication.simulation.Scheduler.ns;

import io.penstock.broker.controller.Command;
import io.penstock.broker.metadata.MetadataLevel;
import io.penstock.broker.metadata.PartitionInfo;
import io.penstock.broker.metadata.TopicSpec;
import io.penstock.broker.replication.CopyBuffer;
import io.penstock.protocol.record.BatchBuilder;
import io.penstock.protocol.status.StatusEntry;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import org.apache.kafka.clients.admin.AlterConfigOp;
import org.apache.kafka.clients.admin.ConfigEntry;
import org.apache.kafka.common.ElectionType;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.Uuid;

/** Three brokers, a controller, a network and one partition, all decided by a seed. */
final class World {
  static final int CONTROLLER = 0;
  static final Uuid TOPIC_ID = new Uuid(7, 7);
  static final String MIN_IN_SYNC = "min.insync.replicas";

  private static final TopicPartition PARTITION = new TopicPartition("simulated", 0);
  private static final int BROKERS = 3;
  private static final long FAULTY_MS = 15_000;
  private static final long SETTLE_MS = 30_000;

  final Scheduler time;
  final Sabotage sabotage;
  final boolean waitsForDisk;
  final Oracle oracle = new Oracle();
  final SimController controller;
  final List<Machine> machines = new ArrayList<>();
  final ByteBuffer scratchTable = ByteBuffer.allocateDirect(StatusEntry.BYTES);

  /** Runs of brokers whose messages to the controller died with their machine. */
  final Set<Uuid> silenced = new HashSet<>();

  /** Faults and changes of metadata, for the report of a failure. */
  final List<String> journal = new ArrayList<>();

  boolean faulty;
  int elections;
  int truncations;
  boolean stalemate;

  /** The metadata level that the brokers read. Some runs begin in the middle of an upgrade. */
  int level;

  private final double lossRate;
  private final long[][] cutUntilNs = new long[BROKERS + 1][BROKERS + 1];
  private final BatchBuilder builder = new BatchBuilder();
  private final CopyBuffer[] copyBuffers = {new CopyBuffer(400), new CopyBuffer(400)};
  private boolean overtaking;
  private boolean producing = true;
  private long serial;

  World(long seed, Sabotage sabotage) {
    this.sabotage = sabotage;
    time = new Scheduler(seed);
    level = time.chance(0.25) ? MetadataLevel.FIRST : MetadataLevel.NEWEST;
    waitsForDisk = time.chance(0.3) || sabotage == Sabotage.REPORT_BEFORE_FLUSH;
    lossRate = 0.05 * time.below(4);
    controller = new SimController(this);
    for (int id = 1; id <= BROKERS; id++) {
      machines.add(new Machine(this, id));
    }
  }

  /** Runs under faults, lets the cluster recover, and throws if any promise was broken. */
  World run() {
    await(
        "brokers to start",
        () -> machines.stream().allMatch(each -> controller.image.isActive(each.id)));
    controller.decide(
        new Command.CreateTopic(
            TOPIC_ID, TopicSpec.of(PARTITION.topic(), 1, BROKERS, Map.of()), false));
    if (time.chance(0.5)) {
      changeMinimum();
    }
    time.after(0, 2 * FAULTY_MS, () -> level = MetadataLevel.NEWEST);
    time.every(
        2,
        25,
        () ->
            onAnyBroker(
                broker -> {
                  broker.listLatestOffset();
                  if (producing) {
                    broker.produce();
                  }
                }));
    time.every(100, 900, this::injectFault);
    faulty = true;
    time.runFor(FAULTY_MS);
    faulty = false;
    int before = oracle.acknowledgedBatches();
    await("an acknowledgement", () -> stalemate || oracle.acknowledgedBatches() > before);
    if (stalemate) {
      return this;
    }
    producing = false;
    await("replicas to converge", this::hasConverged);
    for (Machine machine : machines) {
      oracle.checkComplete(machine.id, machine.log, Integer.MAX_VALUE);
    }
    return this;
  }

  void note(String event) {
    journal.add(time.nowNs() / 1_000_000 + " ms: " + event);
  }

  Machine machine(int id) {
    return machines.get(id - 1);
  }

  Uuid newId() {
    return new Uuid(1, ++serial);
  }

  /** A batch unlike any other. */
  ByteBuffer newBatch() {
    ByteBuffer bytes = ByteBuffer.allocate(160);
    builder.reset(bytes, 0, bytes.capacity());
    for (int left = time.below(3); left >= 0; left--) {
      builder.append(0, null, ByteBuffer.allocate(Long.BYTES).putLong(++serial).array());
    }
    return bytes.slice(0, builder.seal());
  }

  /** A reader that has been overtaken keeps its buffer. */
  CopyBuffer copyBuffer() {
    return copyBuffers[overtaking ? 1 : 0];
  }

  boolean connects(int from, int to) {
    return time.nowNs() >= cutUntilNs[from][to];
  }

  /** Delivers a message soon, very late or never. */
  void send(int from, int to, Runnable delivery) {
    if (connects(from, to) && !(faulty && time.chance(lossRate))) {
      time.after(0, faulty && time.chance(0.05) ? 1500 : 8, delivery);
    }
  }

  /** Sometimes stalls the caller between two reads for long enough that the leader changes. */
  void maybeOvertakeReader() {
    PartitionInfo partition = controller.partition();
    if (faulty && !overtaking && partition.hasLeader() && time.chance(0.002)) {
      overtaking = true;
      cut(partition.leader(), CONTROLLER, 600);
      time.runFor(400 + time.below(900));
      overtaking = false;
    }
  }

  private void injectFault() {
    if (!faulty) {
      return;
    }
    PartitionInfo partition = controller.partition();
    Machine victim =
        machine(
            partition.hasLeader() && time.chance(0.4)
                ? partition.leader()
                : 1 + time.below(BROKERS));
    switch (time.below(14)) {
      case 0 -> stop(victim, Machine::kill);
      case 1 -> stop(victim, Machine::stopCleanly);
      case 2 -> losePower(victim);
      case 3 -> machines.forEach(this::losePower);
      case 4 -> wipe(victim);
      case 5 -> victim.broker.frozenUntilNs = time.nowNs() + ns(time.below(1500));
      case 6 -> cut(victim.id, time.below(BROKERS + 1), time.below(1500));
      case 7 ->
          cutUntilNs[victim.id][time.below(BROKERS + 1)] = time.nowNs() + ns(time.below(1500));
      case 8 -> isolate(victim, time.below(1500));
      case 9 -> controller.decide(new Command.ElectLeader(PARTITION, ElectionType.PREFERRED));
      case 10 -> controller.failOver();
      case 11 -> stopOthersThenLosePower(victim);
      case 12 -> changeMinimum();
      default -> victim.broker.receive(victim.broker::deleteRecords);
    }
  }

  private void changeMinimum() {
    var minimum = new ConfigEntry(MIN_IN_SYNC, String.valueOf(1 + time.below(BROKERS)));
    var change = new AlterConfigOp(minimum, AlterConfigOp.OpType.SET);
    controller.decide(new Command.AlterConfigs(PARTITION.topic(), false, List.of(change), false));
  }

  /** The last replica standing comes back first, and with the shortest log. */
  private void stopOthersThenLosePower(Machine last) {
    long atMs = 0;
    for (Machine other : machines) {
      if (other.id != last.id) {
        time.after(atMs, atMs, () -> whileFaulty(() -> stop(other, Machine::stopCleanly, 1200)));
        atMs += 300;
      }
    }
    time.after(atMs, atMs + 300, () -> whileFaulty(() -> losePower(last)));
  }

  private void whileFaulty(Runnable fault) {
    if (faulty) {
      fault.run();
    }
  }

  private void losePower(Machine victim) {
    if (waitsForDisk) {
      stop(victim, Machine::losePower);
    } else {
      loseData(victim, Machine::losePower);
    }
  }

  /** With no replica left to count on it takes an operator, so the last one is only killed. */
  private void wipe(Machine victim) {
    controller.tick();
    victim.keepsAcknowledgedData();
    if (machines.stream()
        .anyMatch(other -> other.id != victim.id && other.keepsAcknowledgedData())) {
      loseData(victim, Machine::wipe);
    } else {
      stop(victim, Machine::kill);
    }
  }

  private void loseData(Machine victim, Consumer<Machine> loss) {
    if (victim.broker.alive) {
      silenced.add(victim.broker.incarnation);
      stop(victim, loss);
      oracle.onLoss(machines.stream().map(each -> each.log).toList());
    }
  }

  private void stop(Machine victim, Consumer<Machine> how) {
    stop(victim, how, 0);
  }

  private void stop(Machine victim, Consumer<Machine> how, long downMs) {
    if (victim.broker.alive) {
      long end = victim.log.end;
      how.accept(victim);
      note("broker " + victim.id + " stops, its log ending at " + victim.log.end + " of " + end);
      if (downMs > 0 || time.chance(0.5)) {
        controller.onGone(victim.id);
      }
      time.after(downMs, downMs + (time.chance(0.5) ? 100 : 1500), victim::start);
    }
  }

  private void isolate(Machine victim, long ms) {
    for (int other = 0; other <= BROKERS; other++) {
      cut(victim.id, other, ms);
    }
  }

  private void cut(int one, int other, long ms) {
    cutUntilNs[one][other] = time.nowNs() + ns(ms);
    cutUntilNs[other][one] = cutUntilNs[one][other];
  }

  private void onAnyBroker(Consumer<SimBroker> action) {
    SimBroker broker = machine(1 + time.below(BROKERS)).broker;
    broker.receive(() -> action.accept(broker));
  }

  /**
   * It takes an operator if the last candidate's disk has died, or if the newest epoch survives
   * only on a replica that is no candidate. Where that replica's tail is a dead end, the controller
   * was right to wait, and the run ends there.
   */
  private void electIfTheControllerCannotTell() {
    PartitionInfo partition = controller.partition();
    if (partition == null
        || partition.hasLeader()
        || !machines.stream()
            .allMatch(
                each ->
                    each.broker.alive
                        && each.broker.epoch == controller.image.broker(each.id).epoch()
                        && controller.image.isActive(each.id))) {
      return;
    }
    SimLog best =
        machines.stream()
            .map(each -> each.log)
            .max(Comparator.comparingInt(SimLog::lastEpoch).thenComparingLong(log -> log.end))
            .orElseThrow();
    if (partition.candidates().stream()
        .allMatch(id -> machine(id).log.lastEpoch() < best.lastEpoch())) {
      stalemate = !oracle.isCoveredBy(best);
      if (!stalemate) {
        controller.decide(new Command.ElectLeader(PARTITION, ElectionType.UNCLEAN));
      }
    }
  }

  private boolean hasConverged() {
    PartitionInfo partition = controller.partition();
    if (!partition.hasLeader() || partition.isr().size() < BROKERS) {
      return false;
    }
    long end = machine(partition.leader()).log.end;
    return machines.stream().allMatch(each -> each.log.end == end && each.log.watermark == end);
  }

  private void await(String what, BooleanSupplier condition) {
    long deadlineNs = time.nowNs() + ns(SETTLE_MS);
    while (!condition.getAsBoolean()) {
      if (time.nowNs() > deadlineNs) {
        throw new AssertionError("Waited in vain for " + what + "; " + controller.partition());
      }
      time.runFor(100);
      electIfTheControllerCannotTell();
    }
  }
}
