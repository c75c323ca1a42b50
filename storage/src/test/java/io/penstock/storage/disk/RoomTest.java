package io.penstock.storage.disk;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Path;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A disk of 8 MiB, of which 1 MiB is kept for the metadata. */
class RoomTest {
  private static final int MIB = 1 << 20;

  @TempDir Path folder;
  private long usedBytes;
  private Room room;

  @BeforeEach
  void open() {
    room = new Room(folder, 8 * MIB, this::freeBytes);
    room.review();
  }

  @Test
  void recordsStopShortOfTheLastBytesHoweverFastTheyCome() {
    assertThatThrownBy(
            () -> {
              while (freeBytes() > 0) {
                room.take(1000);
                usedBytes += 1000;
              }
            })
        .hasMessageContainingAll(folder.toString(), "is full", "3 MiB");
    assertThat(freeBytes()).isBetween((long) MIB, MIB + 1000L);
  }

  @Test
  void whenAnotherProgramFillsTheDiskTheBallastMakesRoomThatRecordsCannotTake() throws IOException {
    usedBytes = freeBytes();
    room.review();
    room.review();
    assertThat(freeBytes()).isEqualTo(MIB);
    assertThatThrownBy(() -> room.take(1)).hasMessageContaining("is full");

    usedBytes -= 2 * MIB;
    room.take(0);
    room.review();
    assertThat(room.shortage()).isEmpty();
    assertThat(folder.resolve("ballast")).hasSize(MIB);
  }

  @Test
  void aRewriteThatDoesNotFitLeavesTheDiskToAppends() {
    assertThatThrownBy(() -> room.lend(6 * MIB)).isInstanceOf(IOException.class);
    room.review();
    assertThat(room.shortage()).isEmpty();
  }

  @Test
  void aQuotaCountsAsAFullDisk() {
    room.onRefused(new IOException("Disk quota exceeded"));
    assertThat(room.shortage().orElseThrow()).contains("Disk quota exceeded");
  }

  private long freeBytes() {
    return 8 * MIB - usedBytes - folder.resolve("ballast").toFile().length();
  }
}
