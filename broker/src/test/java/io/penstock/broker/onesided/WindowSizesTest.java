package io.penstock.broker.onesided;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

/** Each window costs a request and a registration, so a backlog must take few. */
class WindowSizesTest {
  private static final int KIB = 1 << 10;
  private static final int MIB = 1 << 20;

  @Test
  void windowsDoubleThroughABacklogAndHalveTowardsItsEnd() {
    assertThat(windowsKib(0, 127 * MIB + 1).stream().map(kib -> kib / KIB))
        .containsExactly(8, 8, 16, 32, 32, 16, 8, 4, 2, 1, 1);
  }

  @Test
  void aReaderNearTheEndPinsLittle() {
    assertThat(windowsKib(64 * MIB, 64 * MIB + 1000)).containsExactly(128);
    assertThat(windowsKib(64 * MIB, 64 * MIB + 100 * KIB)).containsExactly(256);
    assertThat(windowsKib(64 * MIB, 64 * MIB + 900 * KIB)).containsExactly(1024);
  }

  private static List<Integer> windowsKib(long from, int writtenBytes) {
    List<Integer> sizes = new ArrayList<>();
    for (long position = from; position < writtenBytes; position += sizes.getLast() * (long) KIB) {
      long wanted = WindowCache.wantedBytes(position, writtenBytes, position == from);
      int allowed = (int) Math.min(wanted, 32 * MIB);
      sizes.add(WindowCache.growingBytes(position, writtenBytes, allowed) / KIB);
    }
    return sizes;
  }
}
