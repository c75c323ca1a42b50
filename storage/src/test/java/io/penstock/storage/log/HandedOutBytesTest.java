package io.penstock.storage.log;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.penstock.storage.WriteRefusedException;
import io.penstock.storage.segment.Segment;
import io.penstock.storage.segment.SparseFile;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.lang.foreign.Arena;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;

/** A socket, a mapping and a registered window all refer to the pages of a segment's file. */
class HandedOutBytesTest extends LogFixture {
  private static final int PAGE_BYTES = 4096;

  @Test
  void retentionLeavesThemWhole() throws IOException {
    configure(SMALL.withRetention(-1, 1));
    assertMappingOutlives(this::maintain);
  }

  @Test
  void compactionLeavesThemWhole() throws IOException {
    configure(SMALL.withCompaction(0, 0));
    assertMappingOutlives(this::maintain);
  }

  @Test
  void truncationLeavesThemWhole() throws IOException {
    assertMappingOutlives(() -> log.truncateTo(1));
  }

  @Test
  void aResetLeavesThemWhole() throws IOException {
    assertMappingOutlives(() -> log.resetTo(100));
  }

  @Test
  void undoingAnAppendKeepsItsPagesInTheFile() throws IOException {
    configure(SMALL.withSegments(1 << 20, Long.MAX_VALUE));
    log.roll(nowMs);
    disk.freeBytes = 3 * PAGE_BYTES;

    assertThatThrownBy(() -> append("k=" + "v".repeat(4 * PAGE_BYTES)))
        .isInstanceOf(WriteRefusedException.class);

    assertZerosInPlace(fileOf(0), 3 * PAGE_BYTES);
  }

  @Test
  void cuttingATornTailKeepsItsPagesInTheFile() throws IOException {
    configure(SMALL.withSegments(1 << 20, Long.MAX_VALUE));
    log.roll(nowMs);
    append("k=" + "v".repeat(3 * PAGE_BYTES));
    Path file = fileOf(0);
    crash();
    try (var torn = new RandomAccessFile(file.toFile(), "rw")) {
      torn.seek(3 * PAGE_BYTES);
      torn.write(new byte[100]);
    }

    open();

    assertZerosInPlace(file, 3 * PAGE_BYTES);
  }

  /** A window that is registered on a page would not follow the file to another. */
  private static void assertZerosInPlace(Path file, int bytes) throws IOException {
    assertThat(Files.readAllBytes(file)).containsOnly(0);
    assertThat(SparseFile.dataEnd(file, 0, bytes)).isEqualTo(bytes);
  }

  private void assertMappingOutlives(Runnable removal) throws IOException {
    fill(7);
    Segment segment = log.retainSegment(0);
    ByteBuffer before = ByteBuffer.wrap(Files.readAllBytes(segment.path()));
    try (FileChannel channel = FileChannel.open(segment.path());
        Arena arena = Arena.ofConfined()) {
      ByteBuffer mapped =
          channel.map(FileChannel.MapMode.READ_ONLY, 0, before.limit(), arena).asByteBuffer();
      long generation = log.generation();

      removal.run();
      segment.release();

      assertThat(log.generation()).isGreaterThan(generation);
      assertThat(segment.path()).doesNotExist();
      assertThat(segment.retain()).isFalse();
      assertThat(mapped).isEqualTo(before);
    }
  }
}
