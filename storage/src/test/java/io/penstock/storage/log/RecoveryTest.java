package io.penstock.storage.log;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.penstock.storage.LogDamagedException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import org.junit.jupiter.api.Test;

class RecoveryTest extends LogFixture {
  @Test
  void aTailTornAtAnyByteIsZeroedAndTheFileKeepsItsSize() throws IOException {
    append("a=1");
    int goodBytes = log.endBytePosition();
    append("b=2", "c=3");
    int lastByte = log.endBytePosition() - 1;
    Path file = fileOf(0);
    byte[] whole = Files.readAllBytes(file);
    for (int tear = goodBytes; tear < lastByte; tear += 3) {
      Files.write(file, Arrays.copyOf(Arrays.copyOf(whole, tear), whole.length));
      crashAndReopen();
      assertThat(contents(log)).containsExactly("0:a=1");
      assertThat(file)
          .hasBinaryContent(Arrays.copyOf(Arrays.copyOf(whole, goodBytes), whole.length));
    }
  }

  @Test
  void damageBeforeGoodRecordsIsReportedWhereverItHits() throws IOException {
    fill(3);
    Path file = fileOf(1);
    int start = log.locate(1).position();
    crash();
    for (int field : new int[] {0, 7, 8, 10, 11, 16, 17, 26, 60, 100}) {
      flipBit(file, start + field);
      byte[] damaged = Files.readAllBytes(file);
      assertThatThrownBy(this::open)
          .isInstanceOf(LogDamagedException.class)
          .hasMessageContainingAll(file.toString(), "offset 1 ");
      assertThat(file).hasBinaryContent(damaged);
      flipBit(file, start + field);
    }
  }

  @Test
  void afterAPowerCutAHoleInTheUnflushedTailIsCut() throws IOException {
    fill(1);
    log.checkpoint();
    fill(7);
    flipBit(fileOf(4), log.locate(4).position() + 100);
    crash();
    log = LogRecovery.open(folder, disk, config, true, false);
    assertThat(log.endOffset()).isEqualTo(4);
  }

  @Test
  void flushedRecordsAreNotReadAtStartButVerifyFindsTheirDamage() throws IOException {
    for (int sequence = 0; sequence < 9; sequence++) {
      appendSequenced(0, sequence);
    }
    log.checkpoint();
    flipBit(fileOf(4), log.locate(4).position() + 100);
    crashAndReopen();
    assertThatThrownBy(this::verify)
        .isInstanceOfSatisfying(
            LogDamagedException.class, e -> assertThat(e.offset()).isEqualTo(4));

    crash();
    log = LogRecovery.open(folder, disk, config, false, true);
    crashAndReopen();
    verify();
    assertThat(appendSequenced(0, 3)).isEqualTo(3);
    assertThat(appendSequenced(0, 4)).isEqualTo(4);
    assertThat(log.endOffset()).isEqualTo(5);
  }

  @Test
  void aSegmentThatWasEditedWhileTheLogWasClosedIsReadAgain() throws IOException {
    fill(9);
    log.checkpoint();
    Path file = fileOf(4);
    flipBit(file, log.locate(4).position() + 100);
    Files.setLastModifiedTime(file, FileTime.fromMillis(System.currentTimeMillis() + 60_000));
    assertThatThrownBy(this::crashAndReopen)
        .isInstanceOf(LogDamagedException.class)
        .hasMessageContaining("offset 4 ");
  }

  @Test
  void aMissingSegmentIsDamage() throws IOException {
    fill(9);
    log.checkpoint();
    Files.delete(fileOf(4));
    assertThatThrownBy(this::crashAndReopen)
        .isInstanceOf(LogDamagedException.class)
        .hasMessageContaining("offset 3 ");
  }

  @Test
  void segmentsThatACrashLeftBesideTheirReplacementsAreDropped() throws IOException {
    configure(SMALL.withCompaction(0, 0));
    for (int i = 0; i < 4; i++) {
      append("k=" + i);
      log.roll(nowMs);
    }
    Map<Path, byte[]> before = new HashMap<>();
    for (int i = 0; i < 4; i++) {
      before.put(fileOf(i), Files.readAllBytes(fileOf(i)));
    }
    maintain();
    crash();
    for (var file : before.entrySet()) {
      Files.write(file.getKey(), file.getValue());
    }
    open();
    assertThat(contents(log)).containsExactly("3:k=3");
  }

  @Test
  void seededOperationsAndCrashesAgreeWithAModel() {
    Random random = new Random(7);
    TreeMap<Long, String> model = new TreeMap<>();
    for (int step = 0; step < 500; step++) {
      long offset = random.nextLong(log.startOffset(), log.endOffset() + 1);
      switch (random.nextInt(40)) {
        case 0, 1 -> {
          log.truncateTo(offset);
          model.tailMap(offset).clear();
        }
        case 2 -> {
          log.resetTo(offset + random.nextInt(20));
          model.clear();
        }
        case 3, 4 -> {
          log.advanceHighWatermark(offset);
          log.advanceStartOffset(offset);
          log.checkpoint();
          model.headMap(offset).clear();
        }
        case 5, 6 -> maintain();
        case 7, 8 -> log.roll(nowMs);
        case 9, 10, 11 -> crashAndReopen();
        default -> {
          String record = step + "=" + "v".repeat(random.nextInt(300));
          long assigned = append(record);
          model.put(assigned, assigned + ":" + record);
        }
      }
      assertThat(contents(log)).as("step %d", step).containsExactlyElementsOf(model.values());
      assertThat(log.highWatermarkPosition()).isEqualTo(log.locate(log.highWatermark()));
    }
  }
}
