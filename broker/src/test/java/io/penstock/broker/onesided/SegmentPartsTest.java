package io.penstock.broker.onesided;

import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.broker.BrokerSettings;
import io.penstock.protocol.record.BatchBuilder;
import io.penstock.rdma.LockedMemory;
import io.penstock.storage.disk.Disk;
import io.penstock.storage.disk.Room;
import io.penstock.storage.segment.Segment;
import io.penstock.storage.segment.SegmentName;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class SegmentPartsTest {
  @Test
  void aWorkerSizesAndReadsACopyAndKeepsItsSegmentUntilThen(@TempDir Path folder)
      throws IOException {
    var disk = new Disk(Runnable::run, true, new Room(folder));
    Segment segment = Segment.create(disk, new SegmentName(folder, 0, 0), 1 << 20);
    ByteBuffer batch = ByteBuffer.allocate(1 << 20);
    var builder = new BatchBuilder();
    builder.reset(batch, 0, batch.capacity());
    builder.append(0, null, new byte[100_000]);
    segment.file().write(batch, 0, builder.seal(), 0);
    segment.add(batch, 0, 0);
    Queue<Runnable> worker = new ArrayDeque<>();
    var budget = new PinnedBudget(BrokerSettings.of(Map.of()), LockedMemory.current());
    var parts = new SegmentParts(new WindowCache(budget, 1 << 20, worker::add), worker::add);
    var share = new AtomicInteger(1 << 20);

    var part = parts.copy(segment, 0, Integer.MAX_VALUE, share::get);
    assertThat(part).isNotDone();
    segment.delete();
    share.set(16 << 10);
    worker.remove().run();

    assertThat(part.join().grant().bytes()).isEqualTo(Arrays.copyOf(batch.array(), 16 << 10));
    assertThat(segment.retain()).as("once the copy has let go of it").isFalse();
  }
}
