package io.penstock.rdma.linux;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.penstock.rdma.Access;
import io.penstock.rdma.SharedMemory;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledForJreRange;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;

/** Buffers that outlive their mapping, on a Java that can't revoke them. */
@EnabledOnOs(OS.LINUX)
@EnabledForJreRange(maxVersion = 21)
class TombstonesTest {
  private static final long GIB = 1 << 30;

  private @TempDir Path folder;

  @Test
  void aKeptSliceHoldsNoFileAndNeverShowsALaterMapping() throws IOException {
    byte[] ones = new byte[8192];
    Arrays.fill(ones, (byte) 1);
    Path path = Files.write(folder.resolve("0.segment"), ones);
    ByteBuffer kept = sliceOfClosedMapping(path, ones.length);

    assertThat(Files.readString(Path.of("/proc/self/maps"))).doesNotContain(path.toString());
    for (int round = 0; round < 5; round++) {
      System.gc();
      try (SharedMemory later = SharedMemory.allocate("later", ones.length, Access.READ_WRITE)) {
        later.buffer().put(ones);
        assertThat(kept).isEqualTo(ByteBuffer.allocate(kept.capacity()));
      }
    }
  }

  @Test
  void aLateWriteReachesNoPeer() throws IOException {
    Path path = Files.write(folder.resolve("0.segment"), new byte[1]);
    ByteBuffer kept;
    try (Descriptor file = Descriptor.openRange(path, Access.READ_WRITE, 0, 1);
        Mapping mapping = Mapping.of(file, 0, 1, Access.READ_WRITE)) {
      kept = mapping.view().put(0, (byte) 1);
    }

    kept.put(0, (byte) 2);

    assertThat(path).hasBinaryContent(new byte[] {1});
  }

  @Test
  void addressesComeBackThoughNothingElseStartsACollection() throws IOException {
    Path path = folder.resolve("0.segment");
    try (var file = new RandomAccessFile(path.toFile(), "rw")) {
      file.setLength(GIB);
    }
    System.gc();
    long beforeBytes = addressSpaceBytes();

    // Each weighs 5, so together they pass the limit once, and by less than 100.
    int count = Tombstones.MAX_WEIGHT / 5 + 100;
    for (int i = 0; i < count; i++) {
      sliceOfClosedMapping(path, (int) GIB);
    }

    await()
        .pollInterval(Duration.ofMillis(10))
        .until(() -> addressSpaceBytes() - beforeBytes < count * GIB / 2);
    await()
        .pollInterval(Duration.ofMillis(10))
        .untilAsserted(
            () -> {
              System.gc();
              assertThat(addressSpaceBytes() - beforeBytes).isLessThan(GIB / 2);
            });
  }

  private static ByteBuffer sliceOfClosedMapping(Path path, int length) {
    try (Descriptor file = Descriptor.openRange(path, Access.READ_ONLY, 0, length);
        Mapping mapping = Mapping.of(file, 0, length, Access.READ_ONLY)) {
      return mapping.view().asReadOnlyBuffer().slice(100, 5000).duplicate();
    }
  }

  private static long addressSpaceBytes() throws IOException {
    return Files.readAllLines(Path.of("/proc/self/status")).stream()
        .filter(line -> line.startsWith("VmSize:"))
        .mapToLong(line -> 1024 * Long.parseLong(line.replaceAll("\\D", "")))
        .sum();
  }
}
