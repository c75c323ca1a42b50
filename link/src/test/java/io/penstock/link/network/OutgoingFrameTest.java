package io.penstock.link.network;

import static org.assertj.core.api.Assertions.assertThat;

import java.lang.management.BufferPoolMXBean;
import java.lang.management.ManagementFactory;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class OutgoingFrameTest {
  /** What the buildpacks of Spring Boot and Cloud Foundry allow a whole application. */
  private static final long CONTAINER_DIRECT_BYTES = 10 << 20;

  @Test
  void aBacklogLeavesMostOfAContainersDirectMemoryToTheApplication() {
    ByteBuffer body = ByteBuffer.allocate(1 << 20);
    long beforeBytes = directBytes();

    List<OutgoingFrame> backlog =
        Stream.generate(() -> new OutgoingFrame(0, 0, new byte[0], false, body)).limit(20).toList();
    long takenBytes = directBytes() - beforeBytes;
    backlog.forEach(OutgoingFrame::release);

    assertThat(takenBytes).isLessThan(CONTAINER_DIRECT_BYTES / 2);
  }

  private static long directBytes() {
    return ManagementFactory.getPlatformMXBeans(BufferPoolMXBean.class).stream()
        .filter(pool -> pool.getName().equals("direct"))
        .mapToLong(BufferPoolMXBean::getTotalCapacity)
        .sum();
  }
}
