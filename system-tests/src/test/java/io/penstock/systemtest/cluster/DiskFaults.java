package io.penstock.systemtest.cluster;

import io.penstock.protocol.record.Batch;
import io.penstock.systemtest.cluster.Fault.Harm;
import io.penstock.systemtest.harness.BrokerProcess;
import io.penstock.systemtest.harness.Cluster;
import io.penstock.systemtest.harness.Machine;
import io.penstock.systemtest.harness.Rig;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.apache.kafka.common.TopicPartition;

/** Puts each broker on a {@link LoopDisk}, which fills up, loses its page cache and flips bytes. */
final class DiskFaults {
  /** Less than what a broker keeps free for its metadata. */
  private static final int MOST_SPARE_BYTES = 12 << 20;

  /** Retention may have moved the log's start past older ones, and then nobody reads them. */
  private static final int NEWEST_SEGMENTS = 4;

  private final Random random = new Random(Saboteur.SEED);
  private final Cluster cluster;
  private final Map<BrokerProcess, LoopDisk> disks = new HashMap<>();
  private final List<Path> flipped = new ArrayList<>();

  /** For a cluster that has not started yet. */
  DiskFaults(Rig rig, Cluster cluster) {
    this.cluster = cluster;
    cluster.each(broker -> disks.put(broker, rig.own(new LoopDisk(rig, broker))));
  }

  /**
   * @param settled where bytes may flip: in these partitions, below offsets that every replica has
   *     and every client has passed. A client that meets damage rightly gets an error.
   */
  List<Fault> faults(Supplier<Map<TopicPartition, Long>> settled) {
    Set<Harm> both = Set.of(Harm.PROCESS, Harm.RECORDS);
    return List.of(
        new Fault("FULL_DISK", 1, Set.of(), victims -> fill(victims.getFirst())),
        new Fault("POWER_CUT", 1, both, this::cutPower),
        new Fault("POWER_CUT_TWO", 2, both, this::cutPower),
        new Fault(
            "FLIP", 1, Set.of(Harm.RECORDS), victims -> flip(victims.getFirst(), settled.get())),
        new Fault(
            "KILL_AND_FLIP",
            1,
            both,
            victims -> {
              Map<TopicPartition, Long> offsets = settled.get();
              victims.getFirst().kill();
              return flip(victims.getFirst(), offsets);
            }));
  }

  /** Every file in which a byte has been flipped. */
  List<Path> flipped() {
    return List.copyOf(flipped);
  }

  /** More than Penstock promises to survive, so the run must fail. */
  Fault blackout() {
    return new Fault("BLACKOUT", 3, Set.of(), this::cutPower);
  }

  private Runnable fill(BrokerProcess victim) {
    LoopDisk disk = disks.get(victim);
    disk.fill(random.nextBoolean() ? 0 : random.nextInt(MOST_SPARE_BYTES));
    return disk::free;
  }

  private Runnable cutPower(List<BrokerProcess> victims) {
    victims.forEach(BrokerProcess::kill);
    victims.forEach(victim -> disks.get(victim).cutPower());
    return cluster::start;
  }

  /** Its undoing is the broker's, whose repair replaces the file. */
  private Runnable flip(BrokerProcess victim, Map<TopicPartition, Long> settled) {
    List<TopicPartition> partitions =
        settled.keySet().stream().sorted(Comparator.comparing(TopicPartition::toString)).toList();
    Path segment =
        Machine.await("a batch to damage")
            .ignoreException(NoSuchFileException.class)
            .until(
                () -> {
                  TopicPartition partition = any(partitions);
                  return flipIn(anySegment(victim, partition), settled.get(partition));
                },
                Optional::isPresent)
            .orElseThrow();
    flipped.add(segment);
    return () -> {
      cluster.start();
      Machine.await("the repair of " + segment).until(() -> Files.notExists(segment));
    };
  }

  private Path anySegment(BrokerProcess broker, TopicPartition partition) throws IOException {
    Path folder =
        list(broker.dataFolder()).stream()
            .filter(each -> each.getFileName().toString().startsWith(partition + "."))
            .findAny()
            .orElseThrow();
    return any(
        list(folder).stream()
            .filter(each -> each.toString().endsWith(".log"))
            .limit(NEWEST_SEGMENTS)
            .toList());
  }

  private Optional<Path> flipIn(Path segment, long belowOffset) throws IOException {
    try (var file = FileChannel.open(segment, StandardOpenOption.READ, StandardOpenOption.WRITE)) {
      List<Integer> starts = new ArrayList<>();
      ByteBuffer header = ByteBuffer.allocate(Batch.HEADER_BYTES);
      for (int position = 0;
          file.read(header.clear(), position) == Batch.HEADER_BYTES
              && Batch.magic(header, 0) == Batch.MAGIC
              && Batch.baseOffset(header, 0) < belowOffset;
          position += Batch.sizeBytes(header, 0)) {
        starts.add(position);
      }
      // Never the last batch of a log, where damage can't be told from a torn write.
      if (starts.size() < 2) {
        return Optional.empty();
      }
      int batch = random.nextInt(starts.size() - 1);
      int sizeBytes = starts.get(batch + 1) - starts.get(batch);
      int within = random.nextInt(random.nextBoolean() ? Batch.HEADER_BYTES : sizeBytes);
      int position = starts.get(batch) + within;
      int mask = 1 + random.nextInt(255);
      if (movesWithinGap(file, starts, batch, within, mask)) {
        return Optional.empty();
      }
      ByteBuffer one = ByteBuffer.allocate(1);
      file.read(one, position);
      file.write(one.put(0, (byte) (one.get(0) ^ mask)).clear(), position);
      System.out.printf(
          ", byte %d of the batch at %d in %s/%s ^ 0x%02x",
          within,
          starts.get(batch),
          segment.getParent().getFileName().toString().replaceFirst("\\..*", ""),
          segment.getFileName().toString().replaceFirst("^0+(?=\\d)", ""),
          mask);
      return Optional.of(segment);
    }
  }

  /**
   * No CRC covers a base offset, so nothing shows that a batch has moved among the offsets that
   * compaction left free.
   */
  private static boolean movesWithinGap(
      FileChannel file, List<Integer> starts, int batch, int within, int mask) throws IOException {
    if (within >= Long.BYTES) {
      return false;
    }
    ByteBuffer moved = header(file, starts.get(batch));
    moved.put(within, (byte) (moved.get(within) ^ mask));
    long freeFrom = batch == 0 ? 0 : Batch.nextOffset(header(file, starts.get(batch - 1)), 0);
    return Batch.baseOffset(moved, 0) >= freeFrom
        && Batch.nextOffset(moved, 0) <= Batch.baseOffset(header(file, starts.get(batch + 1)), 0);
  }

  private static ByteBuffer header(FileChannel file, int position) throws IOException {
    ByteBuffer header = ByteBuffer.allocate(Batch.HEADER_BYTES);
    file.read(header, position);
    return header;
  }

  /** Last name first. */
  private static List<Path> list(Path folder) throws IOException {
    try (Stream<Path> entries = Files.list(folder)) {
      return entries.sorted(Comparator.reverseOrder()).toList();
    }
  }

  private <T> T any(List<T> choices) {
    return choices.get(random.nextInt(choices.size()));
  }
}
