package io.penstock.storage.log;

import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.protocol.record.Marker;
import io.penstock.storage.Origin;
import io.penstock.storage.disk.Disk;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Random transactions, rolls, crashes, lost files, cuts and compactions, beside a plain list. */
class TransactionModelTest extends TransactionFixture {
  private static final int PRODUCERS = 4;

  /** A batch of one record, or with {@code commit} a marker. Each transaction has its own epoch. */
  private record Entry(long producerId, int epoch, int sequence, String record, Boolean commit) {}

  /** By offset. */
  private final List<Entry> model = new ArrayList<>();

  @ParameterizedTest
  @ValueSource(ints = {1, 2, 3, 4, 5, 6, 10, 34})
  void readersSeeWhatWasCommitted(int seed) throws IOException {
    var random = new Random(seed);
    boolean compacts = seed % 2 == 0;
    configure(compacts ? SMALL.withCompaction(50, 0) : SMALL);
    for (int step = 0; step < 250; step++) {
      nowMs += 5;
      int choice = random.nextInt(100);
      if (choice < 70) {
        writeOrEnd(random.nextInt(PRODUCERS), random);
      } else if (choice < 75) {
        model.add(new Entry(-1, -1, -1, record(random), null));
        append(model.getLast().record());
      } else if (choice < 85) {
        log.advanceHighWatermark(random.nextLong(log.highWatermark(), log.endOffset() + 1));
      } else if (choice < 89) {
        log.maintain(nowMs);
      } else if (choice < 92) {
        log.checkpoint();
      } else if (choice < 95) {
        long end = random.nextLong(log.highWatermark(), log.endOffset() + 1);
        log.truncateTo(end);
        model.subList((int) end, model.size()).clear();
      } else {
        restartWithout(
            List.of("none", ".index", ".producers", "checkpoint").get(random.nextInt(4)));
      }
      check(compacts, random);
    }
  }

  private void writeOrEnd(long producerId, Random random) {
    Entry last =
        model.reversed().stream()
            .filter(entry -> entry.producerId() == producerId)
            .findFirst()
            .orElse(new Entry(producerId, 0, -1, null, true));
    if (random.nextInt(3) == 0) {
      boolean commit = random.nextBoolean();
      model.add(new Entry(producerId, last.epoch() + 1, -1, null, commit));
      end(
          new Marker(producerId, (short) (last.epoch() + 1), 0, commit),
          Origin.BUMPING_COORDINATOR);
    } else {
      var next = new Entry(producerId, last.epoch(), last.sequence() + 1, record(random), null);
      model.add(next);
      log.appendAsLeader(
          transactional(producerId, next.epoch(), next.sequence(), next.record()), 0, epoch, nowMs);
    }
  }

  private String record(Random random) {
    return "k" + random.nextInt(12) + "=" + model.size();
  }

  /**
   * Files are spoilt, since a checkpoint that is missing altogether would say that there are no
   * gaps.
   */
  private void restartWithout(String suffix) throws IOException {
    long watermark = log.highWatermark();
    crash();
    for (Path file : Disk.list(folder)) {
      if (file.toString().endsWith(suffix)) {
        Files.write(file, new byte[0]);
      }
    }
    open();
    log.advanceHighWatermark(watermark);
  }

  private void check(boolean compacts, Random random) {
    long stable = log.highWatermark();
    List<String> expected = new ArrayList<>();
    for (int offset = 0; offset < stable; offset++) {
      Entry entry = model.get(offset);
      int marker = entry.producerId() < 0 || entry.commit() != null ? offset : markerAfter(offset);
      if (marker >= log.highWatermark()) {
        stable = offset;
      } else if (entry.commit() == null && (marker == offset || model.get(marker).commit())) {
        expected.add(offset + ":" + entry.record());
      }
    }
    assertThat(log.lastStableOffset()).isEqualTo(stable);
    List<String> read = committed(0, random.nextInt(1, 1000), random.nextBoolean());
    if (compacts) {
      assertThat(expected).containsAll(read);
      assertThat(latestByKey(read)).isEqualTo(latestByKey(expected));
    } else {
      assertThat(read).isEqualTo(expected);
    }
  }

  private int markerAfter(int offset) {
    long producerId = model.get(offset).producerId();
    return IntStream.range(offset, model.size())
        .filter(at -> model.get(at).producerId() == producerId && model.get(at).commit() != null)
        .findFirst()
        .orElse(Integer.MAX_VALUE);
  }

  private static Map<String, String> latestByKey(List<String> records) {
    Map<String, String> latest = new HashMap<>();
    records.forEach(record -> latest.put(record.replaceAll(".*:|=.*", ""), record));
    return latest;
  }
}
