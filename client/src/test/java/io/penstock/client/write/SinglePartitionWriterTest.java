package io.penstock.client.write;

import static io.penstock.client.script.ScriptedCluster.PARTITION;
import static io.penstock.client.script.ScriptedCluster.repeatUntil;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.sun.management.ThreadMXBean;
import io.penstock.client.PartitionWriter;
import io.penstock.client.Transport;
import io.penstock.client.script.ScriptedCluster;
import io.penstock.client.script.ScriptedLink;
import io.penstock.link.wire.ErrorCodes;
import java.lang.management.ManagementFactory;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.producer.BufferExhaustedException;
import org.apache.kafka.common.errors.RecordTooLargeException;
import org.apache.kafka.common.errors.TopicAuthorizationException;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class SinglePartitionWriterTest {
  private final ScriptedCluster cluster = new ScriptedCluster();

  @AfterEach
  void close() {
    cluster.close();
  }

  private PartitionWriter open(Map<String, ?> extra) {
    Map<String, Object> settings = new HashMap<>(extra);
    settings.put("bootstrap.servers", "b:1");
    WriteSettings parsed = WriteSettings.forPartitionWriter(settings);
    return new SinglePartitionWriter(
        wakeup -> new WriteEngine(parsed, cluster.metadata, cluster, cluster.links, wakeup),
        PARTITION,
        _ -> {});
  }

  @Test
  void blockingAppendsGoThroughALittleMemory() {
    cluster.shm.storing = true;
    List<Long> ends = new ArrayList<>();
    try (PartitionWriter writer = open(Map.of("batch.size", 500, "buffer.memory", 2000))) {
      writer.setListener((baseOffset, count) -> ends.add(baseOffset + count));
      for (int i = 0; i < 1000; i++) {
        writer.append(new byte[i]);
      }
      writer.sync();
      assertThat(writer.acknowledgedCount()).isEqualTo(1000);
      assertThat(writer.acknowledgedOffset()).isEqualTo(999);
      assertThat(writer.transport()).contains(Transport.SHM);
    }
    assertThat(ends).isSorted().endsWith(1000L);
  }

  @Test
  void aRecordThatCanNeverBeSentIsRefusedAndTheWriterGoesOn() {
    cluster.shm.storing = true;
    try (PartitionWriter writer = open(Map.of("max.request.size", 1000))) {
      assertThatThrownBy(() -> writer.append(new byte[1000]))
          .isInstanceOf(RecordTooLargeException.class)
          .hasMessageContaining("max.request.size");
      writer.append(new byte[900]);
      writer.sync();
      assertThat(writer.acknowledgedCount()).isEqualTo(1);
    }
  }

  @Test
  void fullMemoryRefusesOrTimesOutAndAFailureIsThrownOnceByClose() {
    PartitionWriter writer =
        open(Map.of("batch.size", 200, "buffer.memory", 200, "max.block.ms", 1));
    assertThat(writer.tryAppend(new byte[100], 0, 100)).isTrue();
    assertThat(writer.tryAppend(new byte[100], 0, 100)).isFalse();
    assertThatThrownBy(() -> writer.append(new byte[100]))
        .isInstanceOf(BufferExhaustedException.class);

    List<ScriptedLink> links = cluster.shm.opened;
    repeatUntil(writer::poll, () -> !links.isEmpty() && !links.getFirst().batches.isEmpty());
    links.getFirst().refuse(ErrorCodes.TOPIC_AUTHORIZATION_FAILED);
    assertThatThrownBy(writer::close).isInstanceOf(TopicAuthorizationException.class);
    writer.close();
    assertThatThrownBy(() -> writer.append(new byte[1])).isInstanceOf(IllegalStateException.class);
  }

  @Test
  void appendingAllocatesNothingPerRecord() {
    cluster.shm.storing = true;
    ThreadMXBean threads = (ThreadMXBean) ManagementFactory.getThreadMXBean();
    byte[] value = new byte[1];
    try (PartitionWriter writer = open(Map.of("linger.ms", 60_000, "batch.size", 1 << 20))) {
      writer.append(value);
      writer.sync();
      long before = threads.getCurrentThreadAllocatedBytes();
      for (int i = 0; i < 50_000; i++) {
        writer.append(value);
      }
      assertThat(threads.getCurrentThreadAllocatedBytes() - before).isLessThan(50_000);
    }
  }
}
