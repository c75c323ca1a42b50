package io.penstock.storage.log;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.penstock.storage.LogDamagedException;
import io.penstock.storage.checkpoint.Checkpoint;
import io.penstock.storage.disk.CheckedFile;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HexFormat;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Files whose every CRC is right, and that are wrong all the same. */
class WrongBehindCrcTest extends LogFixture {
  /** The byte of a base offset whose lowest bit is worth 256. */
  private static final int SECOND_LOWEST_BYTE = Long.BYTES - 2;

  private static final String ZERO = "0000000000000000 ";
  private static final String ONE = "0000000000000001 ";

  /** Up to the producers, with neither epochs nor cleanings. */
  private static final String CHECKPOINT = ZERO + ZERO + ZERO + ZERO + ZERO + ZERO;

  private static final String INDEX = "00000046 " + ONE + ZERO + ZERO + ZERO;

  @Test
  void compactionDoesNotCarryAFlippedOffsetOverTheLaterSegments() throws IOException {
    twoSegments();
    Path file = fileOf(1);
    int lastBatch = log.locate(1).position();
    flipBit(file, lastBatch + SECOND_LOWEST_BYTE);

    assertThatThrownBy(this::maintain).isInstanceOf(LogDamagedException.class);

    assertThat(log.damage()).map(LogDamagedException::offset).containsExactly(1L);
    flipBit(file, lastBatch + SECOND_LOWEST_BYTE);
    crashAndReopen();
    assertThat(contents(log)).containsExactly("0:a=1", "1:a=2", "2:b=1");
  }

  @Test
  void compactionDoesNotEndASegmentShortOfTheNext() throws IOException {
    twoSegments();
    maintain();
    append("c=1");
    log.roll(nowMs);
    flipBit(fileOf(1), Long.BYTES - 1); // The batch at offset 1 moves into the gap before it.

    assertThatThrownBy(this::maintain).isInstanceOf(LogDamagedException.class);
  }

  @Test
  void recoveryDoesNotDeleteTheSegmentsThatAFlippedOffsetSeemsToCover() throws IOException {
    twoSegments();
    maintain();
    Path later = fileOf(2);
    flipBit(fileOf(1), SECOND_LOWEST_BYTE);
    Files.createFile(folder.resolve(Checkpoint.GAPS_FILE));

    assertThatThrownBy(this::crashAndReopen).isInstanceOf(LogDamagedException.class);

    assertThat(later).exists();
  }

  @ParameterizedTest
  @CsvSource({
    "cut short, checkpoint, 1, 00",
    "cut short, index, 1, 00",
    "cut short, producers, 1, 00",
    "cut short, scrub, 1, 00",
    "six batches, checkpoint, 1,"
        + CHECKPOINT
        + "00000001"
        + ONE
        + "0000"
        + ZERO
        + "06"
        + CHECKPOINT
        + CHECKPOINT
        + CHECKPOINT
        + CHECKPOINT,
    "a stranger's marker, checkpoint, 2," + CHECKPOINT + "00000000 00000001" + ONE,
    "a stranger's transaction, checkpoint, 2,"
        + CHECKPOINT
        + ZERO
        + "00000001"
        + ONE
        + "0000"
        + ZERO
        + "ffffffffffffffff",
    "gigabytes of aborts, index, 2," + INDEX + "7ffffff0",
    "an entry before the file, index, 1," + INDEX + ZERO + "00000000ffffff00" + ZERO
  })
  void anImpossibleFileIsRebuilt(String flaw, String kind, int version, String hex)
      throws IOException {
    append("a=1");
    log.roll(nowMs);
    appendSequenced(0, 0);
    appendSequenced(0, 1);
    List<String> records = contents(log);
    log.checkpoint();
    Path file =
        switch (kind) {
          case "index" -> Path.of(fileOf(0).toString().replace(".log", ".index"));
          case "producers" -> Path.of(fileOf(1).toString().replace(".log", ".producers"));
          default -> folder.resolve(kind);
        };
    byte[] body = HexFormat.of().parseHex(hex.replace(" ", ""));
    CheckedFile.write(file, CheckedFile.allocate(version, body.length).put(body), false);

    crashAndReopen();

    assertThat(contents(log)).as(flaw).isEqualTo(records);
    assertThat(log.producers()).hasSize(1);
    assertThat(log.isInTransaction(1, (short) 0)).isFalse();
    log.truncateTo(2);
    assertThat(appendSequenced(0, 0)).as("a duplicate").isEqualTo(1);
  }

  private void twoSegments() {
    configure(SMALL.withCompaction(0, 0));
    append("a=1");
    append("a=2");
    log.roll(nowMs);
    append("b=1");
    log.checkpoint();
  }
}
